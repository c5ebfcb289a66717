"""The enrolled palms, laid out for searching."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import InitVar, dataclass, field
from functools import partial
from typing import Protocol, TypeVar

import cv2
import numpy as np

from device.pipeline.arrays import Indices, Words
from device.pipeline.kernel import kernel
from device.pipeline.lines.curve import Lines
from device.pipeline.lines.mean import mean_lines
from device.pipeline.shortlist.posed import Posed
from device.pipeline.shortlist.scan import (
    BLOCK,
    FULL,
    GLANCE,
    QUICK,
    SAMPLES,
    Columns,
    Scan,
    in_columns,
)
from device.pipeline.shortlist.sketch import SCANNED, WORDS, scanned
from device.pipeline.template import Template

MAX_TEMPLATES = 10  # per palm: each one costs search time
# The palms whose three sketches get a full scan, for the first shortlist and for the second.
FINALISTS = BLOCK // SCANNED, 2 * BLOCK // SCANNED
# Before the second, a share of the palms, and at least so many, get a full scan of one sketch.
RESCANNED, RESCANNED_SHARE = 2 * BLOCK, 0.035
WORTH_A_CORE = 8  # blocks: half a millisecond of a Pi's time, against a tenth to wake a thread

Item = TypeVar("Item")
_helpers = ThreadPoolExecutor(thread_name_prefix="scan")


def spread(items: Sequence[Item], most: int) -> list[Item]:
    """At most `most` items, evenly from the oldest to the newest, so that each sitting is heard."""
    if len(items) <= most:
        return list(items)
    return [items[round(step * (len(items) - 1) / (most - 1))] for step in range(most)]


class Entry(Protocol):
    """All that a search needs of a palm until it is on the shortlist."""

    @property
    def id(self) -> int: ...

    @property
    def person(self) -> int: ...

    @property
    def sketches(self) -> Words: ...  # one row a template

    def open(self) -> "Palm": ...


@dataclass(eq=False)
class Palm:
    id: int
    person: int
    templates: tuple[Template, ...]
    mean: InitVar[Lines | None] = None  # `lines`, if they were stored: they take 2 ms to find
    sketches: Words = field(init=False)
    lines: Lines = field(init=False)  # the Karcher mean of each

    def __post_init__(self, mean: Lines | None) -> None:
        if not 1 <= len(self.templates) <= MAX_TEMPLATES:
            raise ValueError(f"a palm has 1 to {MAX_TEMPLATES} templates: {len(self.templates)}")
        self.sketches = np.array([template.sketch for template in self.templates])
        self.lines = mean_lines([one.lines for one in self.templates]) if mean is None else mean

    def open(self) -> "Palm":
        return self


class Gallery:
    def __init__(self, palms: Iterable[Entry] = ()) -> None:
        self._entries = list({palm.id: palm for palm in palms}.values())
        self._rows = {palm.id: row for row, palm in enumerate(self._entries)}
        self._sketches = np.empty((len(self), SCANNED, WORDS), np.uint64)
        for row, palm in enumerate(self._entries):
            self._sketches[row] = scanned(palm.sketches)
        # Two of those again, in columns. Either may find a palm whose other one is poor.
        firsts, every = SCANNED * np.arange(len(self)), self._sketches.reshape(-1, WORDS)
        self._oldest = in_columns(every, firsts)
        self._newest = in_columns(every, firsts + SCANNED - 1)

    @property
    def palms(self) -> list[Palm]:
        return [palm.open() for palm in self._entries]

    def __len__(self) -> int:
        return len(self._entries)

    def put(self, palm: Entry) -> None:
        """Add a palm, or replace the one with its id."""
        row = self._rows.get(palm.id, len(self))
        if row == len(self._sketches):
            room = 2 * row + 1
            self._sketches = np.resize(self._sketches, (room, SCANNED, WORDS))
            self._oldest = np.resize(self._oldest, (_blocks(room), SAMPLES, BLOCK))
            self._newest = np.resize(self._newest, (_blocks(room), SAMPLES, BLOCK))
        self._sketches[row] = scanned(palm.sketches)
        column, samples = np.s_[row // BLOCK, :, row % BLOCK], self._sketches[row].view(np.uint8)
        self._oldest[column], self._newest[column] = samples[0], samples[-1]
        self._rows[palm.id] = row
        self._entries[row : row + 1] = [palm]

    def drop(self, id: int) -> None:
        """Take a palm out, if it is there. The last one takes its row."""
        if id in self._rows:
            row, last = self._rows.pop(id), self._entries.pop()
            if last.id != id:
                self._rows[last.id] = row
                self.put(last)

    def shortlists(self, posed: Posed, count: int) -> Iterator[list[Palm]]:
        """The palms whose sketches are closest to a probe's, closest first.

        If a second list is asked for, more palms are scanned in full. That list has those that the
        first should have had.
        """
        rows, scores = np.empty((2, 0), np.int64)  # the finalists so far
        for more in self._finalists(posed, count):
            each = (SCANNED * more[:, None] + np.arange(SCANNED)).ravel()
            found = self._scan_in_full(posed, each).reshape(-1, SCANNED)
            read, rows = len(rows), np.concatenate([rows, more])
            scores = np.concatenate([scores, found.max(axis=1)])
            yield [self._entries[rows[at]].open() for at in _highest(scores, count) if at >= read]

    def _finalists(self, posed: Posed, count: int) -> Iterator[Indices]:
        """For each shortlist, the rows of the palms that are worth scanning all sketches of."""
        first, second = max(FINALISTS[0], count), FINALISTS[1]
        if len(self) <= first + second:
            yield np.arange(len(self))
            return
        size, blocks = len(self), _blocks(len(self))
        glanced = _highest(_on_all_cores(GLANCE, posed, self._oldest[:blocks])[:size], first)
        yield glanced
        scores = _on_all_cores(QUICK, posed, self._newest[:blocks])[:size] + 1
        scores[glanced] = 0  # last of all
        rest = _highest(scores, min(max(RESCANNED, int(RESCANNED_SHARE * size)), size - first))
        yield rest[_highest(self._scan_in_full(posed, SCANNED * rest + SCANNED - 1), second)]

    def _scan_in_full(self, posed: Posed, sketches: Indices) -> Indices:
        columns = in_columns(self._sketches.reshape(-1, WORDS), sketches)
        return _on_all_cores(FULL, posed, columns)[: len(sketches)]


def _on_all_cores(scan: Scan, posed: Posed, columns: Columns) -> Indices:
    cores = min(len(columns) // WORTH_A_CORE, cv2.getNumThreads())  # those that we may use
    if cores < 2:
        return scan(posed.tables, columns).astype(np.int64)
    parts = _helpers.map(partial(scan, posed.tables), np.array_split(columns, cores))
    return np.concatenate(list(parts), dtype=np.int64)


def _blocks(palms: int) -> int:
    return -(-palms // BLOCK)


@kernel("i8[::1](i8[::1], i8)")
def _highest(scores: Indices, count: int) -> Indices:
    """The places of so many, highest first and the first of equals first. It is a counting sort."""
    top = 0
    for score in scores:
        top = max(top, score)
    ranks = np.zeros(top + 2, np.int64)  # by how far a score lies below the top
    for score in scores:
        ranks[top - score + 1] += 1
    for below in range(top):
        ranks[below + 1] += ranks[below]
    found = np.empty(min(count, len(scores)), np.int64)
    for at, score in enumerate(scores):
        below = top - score
        if ranks[below] < len(found):
            found[ranks[below]] = at
            ranks[below] += 1
    return found
