"""The scans that rank a gallery: 128 sketches at once, each in one byte of a vector.

A sketch is cut in 4 × 4 parts, and each part is scored at many shifts by looking its signs up in
the probe's tables. A part may stray a step from its quarter of the sketch, and a quarter two steps
from the whole, each at a price. That follows a turned, tilted or cupped hand.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from device.pipeline.arrays import Grey, Indices, Words
from device.pipeline.kernel import kernel
from device.pipeline.lanes import (
    BYTES,
    CACHE_LINE,
    EVERY_BYTE,
    add_bytes,
    aligned,
    each,
    greater_bytes,
    load,
    look_up,
    prefetch,
    store,
    subtract_bytes,
)
from device.pipeline.shortlist.sketch import GRID
from device.pipeline.shortlist.tables import ENTRIES, NEUTRAL, POINT, SIDE

BLOCK = BYTES  # sketches that are scanned at once
SAMPLES, PARTS = GRID * GRID, 16
FLOOR = 8  # a part that scores this far below chance costs no more: it may be hidden

Columns = Grey  # blocks × SAMPLES × BLOCK: a byte of each of a block's sketches, side by side
Scores = NDArray[np.uint16]  # higher is more alike
Offsets = NDArray[np.uint32]


@dataclass(frozen=True)
class Scan:
    reads: Offsets  # parts × look-ups × (sample, 0 for the even orientations or 1, its table)
    shifts: Offsets  # how much further along the tables each lies
    beside: Offsets  # for each shift, those that are one step from it
    part_price: int  # of a step
    quarter_price: int

    def __call__(self, tables: Grey, columns: Columns) -> Scores:
        """A score for each column."""
        if tables.shape != (SIDE * SIDE * POINT,) or columns.shape[1:] != (SAMPLES, BLOCK):
            raise ValueError("not a probe's tables and sketches in columns")
        prices = self.part_price, self.quarter_price
        return _scan(tables, columns, self.reads, self.shifts, self.beside, *prices)


def _plan(one_in: int, reach: float, prices: tuple[int, int]) -> Scan:
    """A scan that reads one in so many of a sketch's nibbles, at shifts up to `reach` points.

    Unless it reads all, it also takes only every other shift, as on a chessboard.
    """
    far, sparse = int(reach), one_in > 1
    first = SIDE // 2 - (GRID - 1) - far  # the point under the first sample, at the first shift
    reads = []
    for down, across, top, left, y, x in product(*[(0, 8)] * 2, *[(0, 4)] * 2, *[range(4)] * 2):
        row, column = down + top + y, across + left + x
        point = (first + 2 * row) * SIDE + first + 2 * column
        even = (row + column) % 2 == 0
        halves = {1: [0, 1], 2: [int(not even)], 4: [row % 2] * even}[one_in]
        reads += [(row * GRID + column, half, point * POINT + half * ENTRIES) for half in halves]
    shifts = [
        (x, y)
        for y, x in product(range(-far, far + 1), repeat=2)
        if np.hypot(x, y) <= reach and not (sparse and (x + y) % 2)
    ]
    steps = [(x, y) for x, y in product((-1, 0, 1), repeat=2) if (x and y if sparse else x or y)]
    index = {shift: at for at, shift in enumerate(shifts)}
    shifts += shifts[-1:] * (len(shifts) % 2)  # they are scored in pairs
    return Scan(
        np.array(reads, np.uint32).reshape(PARTS, -1, 3),
        np.array([((y + far) * SIDE + x + far) * POINT for x, y in shifts], np.uint32),
        np.array(
            [[index.get((x + a, y + b), index[x, y]) for a, b in steps] for x, y in shifts],
            np.uint32,
        ),
        *prices,
    )


GLANCE = _plan(one_in=4, reach=4.0, prices=(3, 3))
QUICK = _plan(one_in=2, reach=4.5, prices=(4, 4))
FULL = _plan(one_in=1, reach=6.4, prices=(9, 6))


@kernel("u1[:, :, ::1](u8[:, ::1], i8[::1])")
def in_columns(sketches: Words, rows: Indices) -> Columns:
    """These rows of some sketches. The last block is filled up with zeros."""
    columns = np.zeros(((len(rows) + BLOCK - 1) // BLOCK, SAMPLES, BLOCK), np.uint8)
    for at in range(len(rows)):
        samples, block = sketches[rows[at]].view(np.uint8), columns[at // BLOCK]
        for sample in range(SAMPLES):
            block[sample, np.uint64(at % BLOCK)] = samples[sample]
    return columns


@kernel("void(u1[::1], u1[::1], u4[:, ::1], i8, b1)")
def _stray(source: Grey, target: Grey, beside: Offsets, price: int, add: bool) -> None:
    """At each shift, the better of its own score and that of a step away, less the price."""
    cost = each(price * EVERY_BYTE)
    for shift in range(len(beside)):
        near = load(source, beside[shift, 0] * BLOCK)
        for way in range(1, beside.shape[1]):
            near = greater_bytes(near, load(source, beside[shift, way] * BLOCK))
        best = greater_bytes(load(source, shift * BLOCK), subtract_bytes(near, cost))
        store(target, shift * BLOCK, add_bytes(load(target, shift * BLOCK), best) if add else best)


@kernel("u2[::1](u1[::1], u1[:, :, ::1], u4[:, :, ::1], u4[::1], u4[:, ::1], i8, i8)")
def _scan(
    tables: Grey,
    columns: Columns,
    reads: Offsets,
    shifts: Offsets,
    beside: Offsets,
    part_price: int,
    quarter_price: int,
) -> Scores:
    looks, length = reads.shape[1], len(shifts) * BLOCK
    nibbles, of_part, of_quarter = aligned(looks * BLOCK), aligned(length), aligned(length)
    of_whole = aligned(2 * length).view(np.uint16)
    scores, floor = np.zeros(len(columns) * BLOCK, np.uint16), looks * NEUTRAL - FLOOR
    for block in range(len(columns)):
        for part in range(PARTS):
            for look in range(looks):
                at = (block * SAMPLES + reads[part, look, 0]) * BLOCK
                signs = load(columns, at)
                for line in range(0, BLOCK, CACHE_LINE):  # the same, of the next block
                    prefetch(columns, at + SAMPLES * BLOCK + line)
                signs = (signs >> each(reads[part, look, 1])) & each(0x55 * EVERY_BYTE)
                store(nibbles, look * BLOCK, (signs ^ signs >> each(3)) & each(0x0F * EVERY_BYTE))
            for shift in range(0, len(shifts), 2):
                one = other = each(0)
                for look in range(looks):
                    signs, table = load(nibbles, look * BLOCK), reads[part, look, 2]
                    one = one + look_up(tables, table + shifts[shift], signs)
                    other = other + look_up(tables, table + shifts[shift + 1], signs)
                store(of_part, shift * BLOCK, subtract_bytes(one, each(floor * EVERY_BYTE)))
                store(of_part, (shift + 1) * BLOCK, subtract_bytes(other, each(floor * EVERY_BYTE)))
            _stray(of_part, of_quarter, beside, part_price, part % 4 > 0)
            if part % 4 == 3:
                _stray(of_quarter, of_part, beside, quarter_price, False)
                _stray(of_part, of_quarter, beside, quarter_price, False)
                if part == 3:
                    of_whole[:] = 0
                for at in range(length):
                    of_whole[at] += of_quarter[at]
        best = scores[block * BLOCK :]
        for shift in range(len(shifts)):
            row = of_whole[shift * BLOCK :]
            for lane in range(BLOCK):
                best[lane] = max(best[lane], row[lane])
    return scores
