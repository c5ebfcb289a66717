"""How well an aligned template agrees with the probe.

The *evidence* rests on geometry, not on a distance, since distances move with camera and focus. A
block counts only by how far its aligned similarity exceeds that at every other displacement: a
stranger's similar crease, a blur or a stripe agrees just as well a few pixels along, and counts for
nothing.
"""

from typing import NamedTuple

import numpy as np

from device.pipeline.arrays import Floats, Words
from device.pipeline.kernel import kernel, popcount
from device.pipeline.match.alignment import SHIFT_X, SHIFT_Y, SIDE, WINDOW, Shifts, cell_places
from device.pipeline.match.net import BLOCKS, Net
from device.pipeline.texture.code import CELLS, FINE_BITS, Bands, word_at

ELSEWHERE = 3  # pixels from a block's shift, where its own peak has died away

GEOMETRY = ("similarity", "spread", "distinct_blocks", "weakest_half", "roughness")


class Bits(NamedTuple):
    fine_agreement: float  # the share of the sure bits that agree
    coarse_agreement: float
    overlap: float  # the share of the bits that are sure on both sides
    # How much of the probe's deepest creases is dark in the template, less how much is bright.
    fine_creases: float
    coarse_creases: float


@kernel("Tuple((f4[:, ::1], f8))(f4[:, :, :, ::1], i8[:, :, ::1])", fastmath=True)
def block_evidence(surfaces: Floats, shifts: Shifts) -> tuple[Floats, float]:
    """Each block's lead over its best rival, and their mean.

    They are square roots, so that no few blocks can carry all.
    """
    evidence, total = np.empty((BLOCKS, BLOCKS), np.float32), 0.0
    flat = surfaces.reshape(BLOCKS, BLOCKS, WINDOW**2)
    for by in range(BLOCKS):
        for bx in range(BLOCKS):
            x, y, rival = shifts[by, bx, 0], shifts[by, bx, 1], np.float32(0)
            for at in range(WINDOW**2):
                dx, dy = SHIFT_X[at] - np.float32(x), SHIFT_Y[at] - np.float32(y)
                elsewhere = np.float32(dx * dx + dy * dy >= np.float32(ELSEWHERE**2))
                rival = max(rival, flat[by, bx, at] * elsewhere)
            evidence[by, bx] = np.sqrt(max(surfaces[by, bx, y, x] - rival, 0))
            total += evidence[by, bx]
    return evidence, total / BLOCKS**2


@kernel("UniTuple(f8, 5)(f4[:, :, :, ::1], i8[:, :, ::1], f4[:, ::1])", fastmath=True)
def geometry(surfaces: Floats, shifts: Shifts, evidence: Floats) -> tuple[float, ...]:
    """The values that GEOMETRY names."""
    similarity = distinct = roughness = power = top = bottom = left = right = 0.0
    for value in surfaces.ravel():
        power += float(value * value)
    for by in range(BLOCKS):
        for bx in range(BLOCKS):
            similarity += surfaces[by, bx, shifts[by, bx, 1], shifts[by, bx, 0]]
            distinct += evidence[by, bx] > 0
            top += evidence[by, bx] * (by < BLOCKS // 2)
            bottom += evidence[by, bx] * (by > BLOCKS // 2)
            left += evidence[by, bx] * (bx < BLOCKS // 2)
            right += evidence[by, bx] * (bx > BLOCKS // 2)
            for axis in range(2):
                roughness += (shifts[by, bx, axis] - shifts[max(by - 1, 0), bx, axis]) ** 2
                roughness += (shifts[by, bx, axis] - shifts[by, max(bx - 1, 0), axis]) ** 2
    blocks, weakest = BLOCKS**2, min(top, bottom, left, right) / (BLOCKS // 2 * BLOCKS)
    spread = np.sqrt(power / surfaces.size)
    return similarity / blocks, spread, distinct / blocks, weakest, roughness / blocks


@kernel(
    "UniTuple(f8, 5)(u8[:, ::1], u8[:, ::1], u2[:, ::1], u8[:, ::1], u8[:, ::1], f4[:, :, ::1])"
)
def bits(
    signs: Words, sure: Words, deep: Bands, its_signs: Words, its_sure: Words, net: Net
) -> tuple[float, ...]:
    """The fields of `Bits`."""
    places, masks = cell_places(net), (np.uint64(FINE_BITS), ~np.uint64(FINE_BITS))
    compared, agreeing, creases, found = np.zeros(2), np.zeros(2), np.zeros(2), np.zeros(2)
    for row in range(CELLS):
        for column in range(CELLS):
            y, x = divmod(places[row, column], SIDE)
            theirs, known = its_signs[row, column], its_sure[row, column]
            for band, mask in enumerate(masks):
                both, crease = sure[y, x] & known & mask, word_at(deep, y, x) & mask
                compared[band] += popcount(both)
                agreeing[band] += popcount(both & ~(signs[y, x] ^ theirs))
                if known:
                    creases[band] += popcount(crease)
                    found[band] += popcount(crease & known & theirs)
                    found[band] -= popcount(crease & known & ~theirs)
    return (
        agreeing[0] / max(compared[0], 1),
        agreeing[1] / max(compared[1], 1),
        (compared[0] + compared[1]) / (64 * CELLS**2),
        found[0] / max(creases[0], 1),
        found[1] / max(creases[1], 1),
    )
