"""Align a template with a probe block by block: skin stretches, so no single shift fits it all."""

import numpy as np
from numpy.typing import NDArray

from device.pipeline.arrays import Floats, Words
from device.pipeline.kernel import kernel, popcount
from device.pipeline.locate.crop import SIZE
from device.pipeline.texture.code import CELL, CELLS, MARGIN, STEP

BLOCK_CELLS = 3
BLOCKS = CELLS // BLOCK_CELLS  # a side: 7 blocks of 18 pixels
REACH = 6  # pixels that a block is tried either way
WINDOW = 2 * REACH + 1
BLOCK_BITS = 64 * BLOCK_CELLS**2
STIFFNESS = 0.002  # similarity that a block must gain, per squared pixel and neighbour, to stray
CENTRES = (1 + STEP / 2 + CELL * (BLOCK_CELLS * np.arange(BLOCKS) + 1)).astype(np.float32)

Shifts = NDArray[np.int64]  # BLOCKS × BLOCKS × (x, y), as indices into a block's window


@kernel("UniTuple(i8, 2)(f4[:, ::1], i8, i8)")
def window_corner(warp: Floats, row: int, column: int) -> tuple[int, int]:
    """Where in the probe's words the search for one of the template's cells begins."""
    x, y = 1 + CELL * column + STEP / 2, 1 + CELL * row + STEP / 2
    offset, last = MARGIN - REACH - STEP / 2 + 0.5, SIZE + 2 * MARGIN - WINDOW
    left = int(warp[0, 0] * x + warp[0, 1] * y + warp[0, 2] + offset)
    top = int(warp[1, 0] * x + warp[1, 1] * y + warp[1, 2] + offset)
    return min(max(left, 0), last), min(max(top, 0), last)


@kernel("f4[:, :, :, ::1](u8[:, ::1], u8[:, ::1], u8[:, ::1], u8[:, ::1], f4[:, ::1])")
def similarities(
    signs: Words, sure: Words, its_signs: Words, its_sure: Words, warp: Floats
) -> Floats:
    """For each block and shift about the warp: sure bits that agree less those that differ."""
    surfaces = np.empty((BLOCKS, BLOCKS, WINDOW, WINDOW), np.float32)
    cells = BLOCK_CELLS**2
    start = np.empty(cells, np.uint64)
    wanted, known = np.empty(cells, np.uint64), np.empty(cells, np.uint64)
    flat_signs, flat_sure, stride = signs.ravel(), sure.ravel(), signs.shape[1]
    for by in range(BLOCKS):
        for bx in range(BLOCKS):
            for cell in range(cells):
                row = by * BLOCK_CELLS + cell // BLOCK_CELLS
                column = bx * BLOCK_CELLS + cell % BLOCK_CELLS
                left, top = window_corner(warp, row, column)
                start[cell] = top * stride + left
                wanted[cell], known[cell] = its_signs[row, column], its_sure[row, column]
            for dy in range(WINDOW):
                for dx in range(WINDOW):
                    compared = differing = 0
                    for cell in range(cells):
                        at = start[cell] + np.uint64(dy * stride + dx)
                        both = flat_sure[at] & known[cell]
                        compared += popcount(both)
                        differing += popcount((flat_signs[at] ^ wanted[cell]) & both)
                    surfaces[by, bx, dy, dx] = (compared - 2 * differing) * (2 / BLOCK_BITS)
    return surfaces


@kernel("UniTuple(i8, 2)(f4[:, ::1], f8, f8, f8)", fastmath=True)
def peak(surface: Floats, x: float, y: float, pull: float) -> tuple[int, int]:
    """The best shift, at a cost of `pull` per squared pixel away from (x, y)."""
    best, where = -1e9, (REACH, REACH)
    for dy in range(WINDOW):
        row_cost = pull * (dy - y) ** 2
        for dx in range(WINDOW):
            value = surface[dy, dx] - row_cost - pull * (dx - x) ** 2
            if value > best:
                best, where = value, (dx, dy)
    return where


@kernel("i8[:, :, ::1](f4[:, :, :, ::1])", fastmath=True)
def smooth_shifts(surfaces: Floats) -> Shifts:
    """Each block's shift: first what its neighbourhood prefers, then its own, held by springs."""
    shifts = np.empty((BLOCKS, BLOCKS, 2), np.int64)
    pooled = np.empty(WINDOW * WINDOW, np.float32)
    flat = surfaces.reshape(BLOCKS, BLOCKS, WINDOW * WINDOW)
    for by in range(BLOCKS):
        for bx in range(BLOCKS):
            pooled[:] = 0
            for ny in range(max(by - 1, 0), min(by + 2, BLOCKS)):
                for nx in range(max(bx - 1, 0), min(bx + 2, BLOCKS)):
                    for at in range(WINDOW * WINDOW):
                        pooled[at] += flat[ny, nx, at]
            square = pooled.reshape(WINDOW, WINDOW)
            shifts[by, bx, 0], shifts[by, bx, 1] = peak(square, REACH, REACH, 6 * STIFFNESS)
    for _ in range(2):
        for by in range(BLOCKS):
            for bx in range(BLOCKS):
                x = y = count = 0.0
                for ny, nx in ((by - 1, bx), (by + 1, bx), (by, bx - 1), (by, bx + 1)):
                    if 0 <= ny < BLOCKS and 0 <= nx < BLOCKS:
                        x, y, count = x + shifts[ny, nx, 0], y + shifts[ny, nx, 1], count + 1
                where = peak(surfaces[by, bx], x / count, y / count, 8 * count * STIFFNESS)
                shifts[by, bx, 0], shifts[by, bx, 1] = where
    return shifts


@kernel("f4[:, ::1](f4[:, :, :, ::1], i8[:, :, ::1], f4[:, ::1])")
def refit(surfaces: Floats, shifts: Shifts, warp: Floats) -> Floats:
    """The warp plus the affine part of the shifts, by least squares that favours good blocks."""
    refined, middle = warp.copy(), CENTRES[BLOCKS // 2]
    for axis in range(2):
        mean = by_x = by_y = 0.0
        for _ in range(4):  # coordinate descent: the three terms are nearly orthogonal
            for term in range(3):
                moment, weights = 0.0, 1e-3
                for by in range(BLOCKS):
                    for bx in range(BLOCKS):
                        x, y = CENTRES[bx] - middle, CENTRES[by] - middle
                        miss = shifts[by, bx, axis] - REACH - mean - by_x * x - by_y * y
                        good = max(surfaces[by, bx, shifts[by, bx, 1], shifts[by, bx, 0]], 0) ** 2
                        basis = (1.0, np.float64(x), np.float64(y))[term]
                        moment += good * basis * miss
                        weights += good * basis**2
                mean += (term == 0) * moment / weights
                by_x += (term == 1) * moment / weights
                by_y += (term == 2) * moment / weights
        refined[axis, 0] += by_x
        refined[axis, 1] += by_y
        refined[axis, 2] += mean - (by_x + by_y) * middle
    return refined
