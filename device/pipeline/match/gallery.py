"""The enrolled palms, laid out for searching."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import InitVar, dataclass, field
from functools import partial
from typing import Protocol, TypeVar

import cv2
import numpy as np

from device.pipeline.arrays import Indices, Words
from device.pipeline.lines.curve import Lines
from device.pipeline.lines.mean import mean_lines
from device.pipeline.shortlist.coarse import (
    COARSE_WORDS,
    RARE_POSES,
    USUAL_POSES,
    coarse_scan,
    coarse_sketch,
)
from device.pipeline.shortlist.parts import elastic_scan
from device.pipeline.shortlist.posed import Posed
from device.pipeline.shortlist.sketch import SCANNED, WORDS, scanned
from device.pipeline.template import Template

MAX_TEMPLATES = 10  # per palm: each one costs search time
# For each shortlist: the coarse scan's poses, how many more palms than the list holds it passes on,
# and what share of the gallery besides. Only a bent hand ranks below the first hundredth.
ROUNDS = (USUAL_POSES, 10, 0.01), (RARE_POSES, 74, 0.03)
WORTH_A_CORE = 1000  # palms: about a millisecond, against a tenth of one to wake a thread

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
        self.sketches = np.stack([template.sketch for template in self.templates])
        self.lines = mean_lines([one.lines for one in self.templates]) if mean is None else mean

    def open(self) -> "Palm":
        return self


class Gallery:
    def __init__(self, palms: Iterable[Entry] = ()) -> None:
        given = list(palms)
        self._entries: list[Entry] = []
        self._rows: dict[int, int] = {}  # by a palm's id
        self._sketches = np.zeros((len(given), SCANNED, WORDS), np.uint64)
        self._coarse_sketches = np.zeros((len(given), SCANNED, COARSE_WORDS), np.uint64)
        for palm in given:
            self.put(palm)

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
            self._coarse_sketches = np.resize(self._coarse_sketches, (room, SCANNED, COARSE_WORDS))
        self._sketches[row] = scanned(palm.sketches)
        self._coarse_sketches[row] = coarse_sketch(self._sketches[row])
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

        If a second list is asked for, the coarse scan tries the rarer poses too, and the elastic
        scan reads further down its order. That list has the palms that the first should have had.
        """
        coarse = np.full(len(self), 64 * COARSE_WORDS)
        rows, bits = np.empty(
            (2, 0), np.int64
        )  # that the elastic scan has read, and their distance
        for poses, spare, share in ROUNDS:
            read, wanted = len(rows), count + spare + int(share * len(self))
            if wanted < len(self):
                coarse = np.minimum(coarse, self._coarse_scan(posed.coarse(poses)))
            coarse[rows] = 64 * COARSE_WORDS + 1  # last of all
            more = _lowest(coarse, min(wanted, len(self)) - read)
            each = elastic_scan(posed.shifted, self._sketches[more].reshape(-1, WORDS))
            rows = np.concatenate([rows, more])
            bits = np.concatenate([bits, each.reshape(-1, SCANNED).min(axis=1)])
            yield [self._entries[rows[at]].open() for at in _lowest(bits, count) if at >= read]

    def _coarse_scan(self, posed: Words) -> Indices:
        coarse_sketches = self._coarse_sketches[: len(self)]
        cores = min(len(self) // WORTH_A_CORE, cv2.getNumThreads())  # those that we may use
        if cores < 2:
            return coarse_scan(posed, coarse_sketches)
        parts = _helpers.map(partial(coarse_scan, posed), np.array_split(coarse_sketches, cores))
        return np.concatenate(list(parts))


def _lowest(bits: Indices, count: int) -> Indices:
    return np.argsort(bits.astype(np.uint16), kind="stable")[:count]  # 16 bits get a radix sort
