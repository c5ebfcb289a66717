"""Align a template with a probe block by block: skin stretches, so no single shift fits it all."""

import numpy as np
from numpy.typing import NDArray

from device.pipeline.arrays import Floats, Indices, Words
from device.pipeline.kernel import kernel
from device.pipeline.lanes import LANES, byte_counts, byte_sums, each, load, store
from device.pipeline.locate.crop import SIZE
from device.pipeline.match.net import (
    BLOCK_CELLS,
    BLOCKS,
    CELL_CENTRES,
    Net,
    interpolation,
    spread_over,
)
from device.pipeline.texture.code import CELLS, MARGIN, STEP

REACH = 6  # pixels that a block is tried either way
WINDOW = 2 * REACH + 1
BLOCK_BITS = 64 * BLOCK_CELLS**2
SIDE = SIZE + 2 * MARGIN  # of a probe's words
STIFFNESS = 0.002  # similarity that a block must gain, per squared pixel and neighbour, to stray
# The x and the y of each shift in a window, row after row.
SHIFT_Y, SHIFT_X = np.indices((WINDOW, WINDOW), np.float32).reshape(2, -1)
_BIAS = 0x0101_0101_0101_0101 * BLOCK_BITS // 8  # keeps each byte's sum from going below zero
_TO_CELLS = interpolation(CELL_CENTRES)
_TO_WORDS = np.float32(MARGIN - STEP / 2 + 0.5)  # from a cell's centre to its word, with rounding

Shifts = NDArray[np.int64]  # BLOCKS × BLOCKS × (x, y), as indices into a block's window


@kernel("i8[:, ::1](f4[:, :, ::1])", fastmath=True)
def cell_places(net: Net) -> Indices:
    """For each of the template's cells, the flat index of the probe's word that it lies on."""
    planes, found = spread_over(net, _TO_CELLS.copy()), np.empty((CELLS, CELLS), np.int64)
    first, last = REACH, SIDE - LANES + REACH  # so that no window runs off the words
    for row in range(CELLS):
        for column in range(CELLS):
            left = min(max(int(planes[0, row, column] + _TO_WORDS), first), last)
            top = min(max(int(planes[1, row, column] + _TO_WORDS), first), last)
            found[row, column] = top * SIDE + left
    return found


@kernel("f4[:, :, :, ::1](u8[:, ::1], u8[:, ::1], u8[:, ::1], u8[:, ::1], f4[:, :, ::1])")
def similarities(signs: Words, sure: Words, its_signs: Words, its_sure: Words, net: Net) -> Floats:
    """For each block and shift about the net: sure bits that agree less those that differ."""
    if not signs.shape == sure.shape == (SIDE, SIDE):
        raise ValueError("not a probe's code")
    surfaces = np.empty((BLOCKS, BLOCKS, WINDOW, WINDOW), np.float32)
    cells, places = BLOCK_CELLS**2, cell_places(net)
    start, sums = np.empty(cells, np.int64), np.empty((WINDOW, LANES), np.uint64)
    wanted, known = np.empty(cells, np.uint64), np.empty(cells, np.uint64)
    for by in range(BLOCKS):
        for bx in range(BLOCKS):
            for cell in range(cells):
                row = by * BLOCK_CELLS + cell // BLOCK_CELLS
                column = bx * BLOCK_CELLS + cell % BLOCK_CELLS
                start[cell] = places[row, column] - REACH * (SIDE + 1)
                wanted[cell], known[cell] = its_signs[row, column], its_sure[row, column]
            for dy in range(WINDOW):  # a row of the window fits one vector
                lead = each(_BIAS)
                for cell in range(cells):
                    both = load(sure, start[cell] + dy * SIDE) & each(known[cell])
                    differing = (load(signs, start[cell] + dy * SIDE) ^ each(wanted[cell])) & both
                    lead = lead + byte_counts(both ^ differing) - byte_counts(differing)
                store(sums, dy * LANES, byte_sums(lead))
            for dy in range(WINDOW):
                for dx in range(WINDOW):
                    total = np.float32(np.int32(sums[dy, dx]) - BLOCK_BITS)
                    surfaces[by, bx, dy, dx] = total * np.float32(2 / BLOCK_BITS)
    return surfaces


@kernel("UniTuple(i8, 2)(f4[:, ::1], i8, f4, f4, f4)", fastmath=True)
def peak(surfaces: Floats, block: int, x: float, y: float, pull: float) -> tuple[int, int]:
    """A block's best shift, at a cost of `pull` per squared pixel away from (x, y)."""
    best = np.int32(-(2**31))
    for at in range(WINDOW**2):
        dx, dy = SHIFT_X[at] - x, SHIFT_Y[at] - y
        value = max(surfaces[block, at] - pull * (dx * dx + dy * dy), np.float32(-63))
        # Value and place in one integer, whose maximum vectorises. The first of equals wins.
        best = max(best, np.int32(np.int32(value * np.float32(2**17)) << 8 | 255 - at))
    row, column = divmod(255 - int(best & 255), WINDOW)
    return column, row


@kernel("i8[:, :, ::1](f4[:, :, :, ::1])", fastmath=True)
def smooth_shifts(surfaces: Floats) -> Shifts:
    """Each block's shift: first what its neighbourhood prefers, then its own, held by springs."""
    shifts = np.empty((BLOCKS, BLOCKS, 2), np.int64)
    flat = surfaces.reshape(BLOCKS**2, WINDOW**2)
    pooled = np.zeros_like(flat)
    for by in range(BLOCKS):
        for bx in range(BLOCKS):
            block = by * BLOCKS + bx
            for ny in range(max(by - 1, 0), min(by + 2, BLOCKS)):
                for nx in range(max(bx - 1, 0), min(bx + 2, BLOCKS)):
                    for at in range(WINDOW**2):
                        pooled[block, at] += flat[ny * BLOCKS + nx, at]
            shifts[by, bx, 0], shifts[by, bx, 1] = peak(pooled, block, REACH, REACH, 6 * STIFFNESS)
    for _ in range(2):
        for by in range(BLOCKS):
            for bx in range(BLOCKS):
                x = y = count = 0.0
                for ny, nx in ((by - 1, bx), (by + 1, bx), (by, bx - 1), (by, bx + 1)):
                    if 0 <= ny < BLOCKS and 0 <= nx < BLOCKS:
                        x, y, count = x + shifts[ny, nx, 0], y + shifts[ny, nx, 1], count + 1
                where = peak(flat, by * BLOCKS + bx, x / count, y / count, 8 * count * STIFFNESS)
                shifts[by, bx, 0], shifts[by, bx, 1] = where
    return shifts


@kernel("Tuple((f4[:, :, ::1], f4[:, ::1]))(f4[:, :, :, ::1], i8[:, :, ::1])")
def summits(surfaces: Floats, shifts: Shifts) -> tuple[Floats, Floats]:
    """Each block's displacement to a fraction of a pixel, and its similarity there."""
    moves = np.empty((BLOCKS, BLOCKS, 2), np.float32)
    heights = np.empty((BLOCKS, BLOCKS), np.float32)
    for by in range(BLOCKS):
        for bx in range(BLOCKS):
            x, y = shifts[by, bx, 0], shifts[by, bx, 1]
            heights[by, bx] = surfaces[by, bx, y, x]
            for axis in range(2):
                moves[by, bx, axis] = shifts[by, bx, axis] - REACH
                if 0 < shifts[by, bx, axis] < WINDOW - 1:  # the top of a parabola through three
                    before = surfaces[by, bx, y - axis, x - 1 + axis]
                    after = surfaces[by, bx, y + axis, x + 1 - axis]
                    bulge = 2 * heights[by, bx] - before - after
                    if bulge > 1e-3:
                        moves[by, bx, axis] += min(max((after - before) / (2 * bulge), -0.7), 0.7)
    return moves, heights
