"""Which stretches of one reader's log are held unbroken, and what lies between them. No I/O.

Events may come in any order and with any holes: a stick can fill the gap that a pull left.
"""

import json
from dataclasses import astuple, dataclass
from typing import Literal

from device.formats.chain import hash_of
from device.formats.events import Time
from tools.logs.lines import Event

Cause = Literal["missing", "broken", "restarted"]


@dataclass
class Stretch:
    first: int
    previous: str  # the hash that its first event follows
    began: float
    last: int
    hash: str
    latest: float  # of its times: a clock can be set back


@dataclass(frozen=True)
class Gap:
    """Between the events `after` and `before` of a reader, and their times."""

    reader: str
    cause: Cause
    after: int
    before: int
    since: Time | None  # None at the log's beginning
    until: Time

    @property
    def lost(self) -> int | None:
        """At most: a door skips numbers after damage."""
        return self.before - self.after - 1 if self.cause == "missing" else None

    def __str__(self) -> str:
        if self.cause == "broken":
            return f"event {self.before} does not follow event {self.after}: one has been changed"
        if self.cause == "restarted":
            return (
                f"the log went back from event {self.after} to {self.before}: "
                "the SD card was put back to an earlier state, or the log was rewritten"
            )
        if self.lost == 1:
            return f"event {self.after + 1} is missing"
        return f"events {self.after + 1} to {self.before - 1} are missing"


class Chain:
    def __init__(self, reader: str, saved: str = "[]") -> None:
        self.reader = reader
        stretches = [Stretch(*fields) for fields in json.loads(saved)]
        self._ends = {stretch.hash: stretch for stretch in stretches}
        self._starts = {stretch.previous: stretch for stretch in stretches}

    def to_json(self) -> str:
        return json.dumps([astuple(stretch) for stretch in self._ends.values()])

    def held(self, seq: int, time: float) -> bool:
        """Whether such an event has been added. A later one may have the same number."""
        return any(
            one.first <= seq <= one.last and time <= one.latest for one in self._ends.values()
        )

    def add(self, event: Event) -> None:
        """Each event once."""
        seq, time, previous, digest = event["seq"], event["time"], event["previous"], hash_of(event)
        stretch = self._ends.get(previous)
        if stretch and stretch.last < seq:
            del self._ends[previous]
            stretch.last, stretch.hash, stretch.latest = seq, digest, max(stretch.latest, time)
        else:
            stretch = self._starts[previous] = Stretch(seq, previous, time, seq, digest, time)
        if (rest := self._starts.get(digest)) and rest.first > seq:
            del self._starts[digest]
            stretch.last, stretch.hash = rest.last, rest.hash
            stretch.latest = max(stretch.latest, rest.latest)
        self._ends[stretch.hash] = stretch

    def gaps(self) -> list[Gap]:
        gaps: list[Gap] = []
        reached, since = 0, None
        for one in sorted(self._ends.values(), key=lambda one: (one.first, one.began)):
            if one.first > reached + 1 and (one.previous or reached):
                gaps.append(Gap(self.reader, "missing", reached, one.first, since, one.began))
            elif reached:
                cause: Cause = "broken" if one.first > reached else "restarted"
                gaps.append(Gap(self.reader, cause, reached, one.first, since, one.began))
            if one.last > reached:
                reached, since = one.last, one.latest
        return gaps
