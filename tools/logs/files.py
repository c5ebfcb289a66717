"""Events from files: exports, and what `palmgate-door log` printed."""

import codecs
import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from zoneinfo import ZoneInfo

from pydantic import ValidationError

from device.formats.chain import hash_of
from tools.common.errors import InvalidError, Remedy
from tools.logs.chain import Chain
from tools.logs.export import BEGINS, Heading
from tools.logs.lines import Event, parse, refuse_newer
from tools.logs.search import Choice
from tools.logs.source import Source

EVENT_BEGINS = b'{"seq":'
FIRST_EVENT_WITHIN = 2**16  # bytes: a login's banner may stand above it


def of_files(paths: Sequence[Path], choice: Choice, zone: ZoneInfo) -> Source:
    """Read events from files, which may overlap, and check their chains again."""
    source = Source(zone)
    headings = {path: heading for path in paths if (heading := _heading(path))}
    for heading in headings.values():
        source.doors |= heading.doors
        source.names |= heading.names
        source.members |= heading.members
        source.removed |= set(heading.removed)
        source.selective |= heading.selective
    exported = set(source.doors)
    chains: dict[str, Chain] = {}

    def events() -> Iterator[Event]:
        seen: set[int] = set()
        wanted = {source.doors.get(door, door) for door in choice.doors}
        for path in paths:
            for event in _events(path, headings.get(path), source.flaws):
                if (digest := hash(hash_of(event))) in seen:
                    continue
                seen.add(digest)
                if (reader := event["door"]) not in chains:
                    chains[reader] = Chain(reader)
                    source.doors.setdefault(reader, reader)
                chains[reader].add(event)
                if choice.since <= event["time"] < choice.until and (
                    not wanted or source.doors[reader] in wanted
                ):
                    yield event
        # An export's holes may be a purge's or a filter's, so it says itself which are gaps.
        found = [gap for chain in chains.values() for gap in chain.gaps()]
        found = [gap for gap in found if not (gap.lost and gap.reader in exported)]
        found += [gap for heading in headings.values() for gap in heading.gaps]
        source.doors = choice.readers(source.doors)
        distinct = {(gap.reader, gap.cause, gap.before): gap for gap in found}
        source.choose_gaps(distinct.values(), choice)

    source.events = events()
    return source


def zone_of(paths: Sequence[Path]) -> ZoneInfo:
    """The time zone that an export names, or UTC: a door's own log names none."""
    headings = filter(None, map(_heading, paths))
    return next((heading.time_zone for heading in headings), ZoneInfo("UTC"))


def read_lines(path: Path) -> Iterator[bytes]:
    """Every line. An export's heading comes as an empty one."""
    return (b"" if line.startswith(BEGINS) else line for line in _lines(path))


def _lines(path: Path) -> Iterator[bytes]:
    with path.open("rb", buffering=2**20) as file:
        start = file.read(FIRST_EVENT_WITHIN)
        file.seek(0)
        lines: Iterator[bytes] = file
        if start.startswith(codecs.BOM_UTF16_LE):  # as Windows PowerShell redirects output
            start = start.decode("utf-16", "replace").encode()
            lines = map(str.encode, io.TextIOWrapper(file, "utf-16", "replace"))
        if EVENT_BEGINS not in start and BEGINS not in start:
            raise InvalidError(f"{path} holds no events", Remedy.EXPORT_LOGS)
        yield next(lines).removeprefix(codecs.BOM_UTF8)
        yield from lines


def _heading(path: Path) -> Heading | None:
    first = next((line for line in _lines(path) if line.startswith((BEGINS, EVENT_BEGINS))), b"")
    if not first.startswith(BEGINS):
        return None
    try:
        return Heading.model_validate_json(first)
    except ValidationError as error:
        refuse_newer(error, str(path))
        raise InvalidError(f"the first line of {path} is damaged: export it again") from None


def _events(path: Path, heading: Heading | None, flaws: list[str]) -> Iterator[Event]:
    whole = redacted = damaged = first = 0
    for number, line in enumerate(read_lines(path), 1):
        if event := parse(line):
            whole += 1
            redacted += "redacted" in event
            yield event
        elif line.strip():
            damaged, first = damaged + 1, first or number
    if damaged:
        flaws.append(f"Damaged lines of {path.name}, left out: {damaged:,}, from line {first}.")
    if redacted:
        flaws.append(
            f"Events of {path.name} marked as having had a person erased, "
            f"for which the doors' chains cannot vouch: {redacted:,}."
        )
    if heading and whole < heading.events:
        flaws.append(f"{path.name} holds {whole:,} of the {heading.events:,} events exported.")
