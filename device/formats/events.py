"""An event as one line of JSON, and the chain of hashes through the lines. No I/O.

A line ends with the SHA-256 of its own bytes up to there, so it is checked without being rewritten.
"""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

FORMAT = 1
LONGEST_TEXT = 300  # characters of a value: a line must fit one page of the log to be salvaged
PAGE, TAIL = 4096, len(',"hash":""}') + 64
LINE = re.compile(rb'(\{"seq":(\d{1,18}),[ -~]*),"hash":"([0-9a-f]{64})"\}')


@dataclass(frozen=True)
class Link:
    """The end of a chain."""

    seq: int = 0
    hash: str = ""


def write_line(seq: int, previous: str, door: str, fields: Mapping[str, Any]) -> tuple[Link, str]:
    event = {"seq": seq, "format": FORMAT, "id": f"{door}-{seq}", "door": door}
    event |= {k: v[:LONGEST_TEXT] if isinstance(v, str) else v for k, v in fields.items()}
    body = json.dumps(event | {"previous": previous}, separators=(",", ":"), allow_nan=False)[:-1]
    digest = hashlib.sha256(body.encode()).hexdigest()
    return Link(seq, digest), f'{body},"hash":"{digest}"}}'


def link_of(line: bytes) -> Link | None:
    """None if the line is damaged."""
    found = LINE.fullmatch(line.strip())
    if not found or hashlib.sha256(found[1]).hexdigest().encode() != found[3]:
        return None
    return Link(int(found[2]), found[3].decode())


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
