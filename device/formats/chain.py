"""The hash chain through the log's lines: sealing, checking and redacting a line. No I/O.

A line ends with the SHA-256 of its own bytes up to there, so it is checked without being rewritten.
"""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from device.formats.events import ERASED, FORMAT, PERSON_ID

LONGEST_TEXT = 300  # characters of a value: a line must fit one page of the log to be salvaged
PAGE, TAIL = 4096, len(',"hash":""}') + 64
LINE = re.compile(rb'\{"seq":(\d{1,18}),[ -~]*,"hash":"([0-9a-f]{64})"\}')
PERSON = re.compile(PERSON_ID)


@dataclass(frozen=True)
class Link:
    """The end of a chain."""

    seq: int = 0
    hash: str = ""


def write_line(seq: int, previous: str, door: str, fields: Mapping[str, Any]) -> tuple[Link, str]:
    event = {"seq": seq, "format": FORMAT, "id": f"{door}-{seq}", "door": door}
    event |= {k: v[:LONGEST_TEXT] if isinstance(v, str) else v for k, v in fields.items()}
    digest, line = _seal(event | {"previous": previous}, allow_nan=False)
    return Link(seq, digest), line


def _seal(event: Mapping[str, Any], *, allow_nan: bool = True) -> tuple[str, str]:
    """Return an event's hash, and its line, which ends with that hash."""
    body = json.dumps(event, separators=(",", ":"), allow_nan=allow_nan)[:-1]
    digest = hashlib.sha256(body.encode()).hexdigest()
    return digest, f'{body},"hash":"{digest}"}}'


def is_sealed(line: bytes) -> bool:
    """Whether a line ends with its own hash."""
    return hashlib.sha256(line[:-TAIL]).hexdigest().encode() == line[-66:-2]


def link_of(line: bytes) -> Link | None:
    """None if the line is damaged."""
    found = LINE.fullmatch(line.strip())
    if not found or not is_sealed(found[0]):
        return None
    return Link(int(found[1]), found[2].decode())


def intact_lines(wreck: bytes) -> dict[int, bytes]:
    """Every whole event in any bytes, by sequence number."""
    starts = (found.start() for found in re.finditer(rb'\{"seq":', wreck))
    lines = (wreck[at : wreck.find(b',"hash":"', at, at + PAGE) + TAIL] for at in starts)
    return {link.seq: line for line in lines if (link := link_of(line))}


def breaks(lines: Iterable[bytes], after: Link | None = None) -> Iterator[str]:
    """What is wrong with a run of lines, in words. `after` is the last event known before them."""
    for number, line in enumerate(lines, 1):
        link = link_of(line)
        if link is None:
            yield f"line {number} is damaged"
        elif after and (json.loads(line)["previous"] != after.hash or link.seq <= after.seq):
            yield f"event {link.seq} does not follow event {after.seq}"
        after = link


def hash_of(event: Mapping[str, Any]) -> str:
    """The hash that the door gave the event, which the next event names."""
    return str(event.get("redacted") or event["hash"])


def without(value: Any, hidden: Callable[[str], bool], stand_in: str) -> Any:
    """Copy a JSON value, replacing the hidden people's ids and dropping their palms' data."""
    if isinstance(value, list):
        return [without(item, hidden, stand_in) for item in value]
    if isinstance(value, dict):
        copy = {key: without(item, hidden, stand_in) for key, item in value.items()}
        if "palm" in copy and copy.get("person") == stand_in:
            copy["palm"] = None
            copy.pop("features", None)
        return copy
    if isinstance(value, str):
        return PERSON.sub(lambda found: stand_in if hidden(found[0]) else found[0], value)
    return value


def redact(event: Mapping[str, Any], hidden: Callable[[str], bool]) -> str:
    """Write the line without the hidden people. It keeps the door's hash as `redacted`."""
    kept = without(event, hidden, ERASED) | {"redacted": hash_of(event)}
    del kept["hash"]
    return _seal(kept)[1]
