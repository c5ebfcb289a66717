"""Exports a site's events as JSON Lines or CSV. Names, of people or doors, are only on request."""

import json
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, BinaryIO, Literal
from zoneinfo import ZoneInfo

from pydantic import BaseModel, Field

from tools.common.names import show_id
from tools.common.progress import Feedback
from tools.common.spreadsheets.write import beginning, write_csv
from tools.logs import search
from tools.logs.chain import Gap
from tools.logs.lines import Event
from tools.logs.search import Choice
from tools.logs.source import Members, Source, members_at, of_site
from tools.site.db.store import Store
from tools.site.people import people
from tools.site.privacy import merged
from tools.site.privacy.copies import exporting

FORMAT = 1
WRITING = "Writing events"
BEGINS = b'{"kind":"export",'

COMMON = {"seq", "format", "id", "door", "kind", "time", "time_trusted", "person"}


class Heading(BaseModel):
    """The first line of an export as JSON Lines."""

    kind: Literal["export"] = "export"
    format: Annotated[int, Field(ge=1, le=FORMAT)] = FORMAT
    events: int
    selective: bool
    time_zone: ZoneInfo
    doors: dict[str, str]
    removed: list[str]
    names: dict[str, str]
    gaps: list[Gap]
    members: Members = {}

    def line(self) -> bytes:
        """In ASCII, like the events."""
        return json.dumps(self.model_dump(mode="json"), separators=(",", ":")).encode()


def export(
    store: Store, choice: Choice, path: Path, *, as_csv: bool, named: bool
) -> tuple[int, list[str]]:
    """Returns the number of events chosen, and in words any that were left out."""
    begins = beginning(HEADER) if as_csv else BEGINS
    with exporting(store, kind_of(named), path, begins=begins) as out:
        return write(store, choice, out, Feedback(), as_csv=as_csv, named=named)


def kind_of(named: bool) -> str:
    """What the audit trail and the list of copies call an export."""
    return "log export with names" if named else "log export"


def write(
    store: Store, choice: Choice, out: BinaryIO, feedback: Feedback, *, as_csv: bool, named: bool
) -> tuple[int, list[str]]:
    """As `export`, but the caller records the copy."""
    rows = search.find(store, choice, by_time=as_csv)
    source = of_site(store, choice, rows)
    if not (as_csv or source.selective):
        source.members = members_at(store, source)
    if not named:
        source.drop_names()
    elif choice.person:
        source.names = {id: source.names[id] for id in search.every_shown_id(store, choice.person)}
    if as_csv:
        numbers = _staff_numbers(store) if named else {}
        events = feedback.count(source.events, len(rows), WRITING)
        write_csv(out, HEADER, (row(event, source, numbers) for event in events))
    else:
        out.write(_heading(source, len(rows)).line() + b"\n")
        lines = feedback.count(search.lines(store, rows), len(rows), WRITING)
        out.writelines(line + b"\n" for line in lines)
    return len(rows), source.flaws


def _staff_numbers(store: Store) -> dict[str, str | None]:
    """By id, those of merged records too."""
    numbers = {show_id(person.id): person.staff_number for person in people.everyone(store)}
    return numbers | {old: numbers[kept] for old, kept in merged.kept_ids(store).items()}


def _heading(source: Source, events: int) -> Heading:
    return Heading(
        events=events,
        selective=source.selective,
        time_zone=source.zone,
        doors=source.doors,
        removed=sorted(source.removed),
        names=source.names,
        gaps=source.gaps,
        members=source.members,
    )


COMMON |= {"previous", "hash", "redacted"}
HEADER = (
    *("event", "time", "time_trusted", "door", "kind", "decision", "reason", "person", "name"),
    *("candidate", "score", "threshold", "sharpness", "brightness", "ms", "observe_only"),
    *("model", "detail", "staff_number"),
)


def local(event: Event, source: Source) -> datetime:
    return datetime.fromtimestamp(event["time"], source.zone)


def _other_keys(event: Event) -> str:
    return " ".join(f"{k}={v}" for k, v in event.items() if k not in COMMON and v is not None)


def row(event: Event, source: Source, staff_numbers: dict[str, str | None]) -> tuple[Any, ...]:
    """An event's cells, in the order of HEADER."""
    best = (event.get("candidates") or [{}])[0]
    quality, person = event.get("quality") or {}, event.get("person")
    return (
        event["id"],
        local(event, source).isoformat(timespec="seconds"),
        event.get("time_trusted"),
        source.doors[event["door"]],
        event["kind"],
        event.get("decision"),
        event.get("reason"),
        person,
        source.names.get(person or ""),
        best.get("person"),
        best.get("score"),
        event.get("threshold"),
        quality.get("sharpness"),
        quality.get("brightness"),
        (event.get("ms") or {}).get("total"),
        event.get("observe_only"),
        event.get("model"),
        event.get("detail") if event["kind"] == "presentation" else _other_keys(event),
        staff_numbers.get(person or ""),
    )
