"""A sketch is the rough code at 16 × 16 places of a crop: 256 bytes."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from device.pipeline.arrays import Floats, Grey, Indices, Words
from device.pipeline.kernel import kernel, popcount
from device.pipeline.locate.crop import SIZE

GRID, SPACING = 16, 6.5  # samples a side, and pixels between them
WORDS = GRID * GRID // 8
SCANNED = 3  # sketches of a palm, so that a scan costs the same however many it has
CENTRE = (SIZE - 1) / 2
_AXIS = np.floor(CENTRE + SPACING * (np.arange(GRID) - (GRID - 1) / 2) + 0.5)
POINTS = np.dstack(np.meshgrid(_AXIS, _AXIS)).astype(np.float32)  # GRID × GRID × (x, y)

Places = NDArray[np.uint16]  # flat indices into a crop


@kernel("u2[::1](f4[:, :, :])")
def places(points: Floats) -> Places:
    """The pixel at each (x, y) of a table. Beyond the crop, an unrelated one."""
    found = np.empty(points.shape[:2], np.uint16)
    for row in range(len(found)):
        for column in range(points.shape[1]):
            x = int(np.floor(points[row, column, 0] + np.float32(0.5))) % SIZE
            y = int(np.floor(points[row, column, 1] + np.float32(0.5))) % SIZE
            found[row, column] = y * SIZE + x
    return found.reshape(found.size)


@kernel("u8[::1](u1[:, ::1], u2[::1])")
def gather(rough: Grey, at: Places) -> Words:
    pixels, gathered = rough.reshape(SIZE * SIZE), np.empty(len(at), np.uint8)
    for index in range(len(at)):
        gathered[index] = pixels[at[index]]
    return gathered.view(np.uint64)


_UPRIGHT = places(POINTS)


def sketch(rough: Grey) -> Words:
    """What a template keeps for the shortlist."""
    return gather(rough, _UPRIGHT)


def scanned(sketches: Words) -> Words:
    """Those of a palm's sketches that the scans read: the oldest, the middle one and the newest."""
    return sketches.take(_scanned_rows(len(sketches)), axis=0)


@cache
def _scanned_rows(count: int) -> Indices:
    return np.arange(SCANNED) * (count - 1) // (SCANNED - 1)


@kernel("f8(u8[::1], u8[::1])")
def distance(one: Words, other: Words) -> float:
    """The share of two sketches' bits that differ."""
    differing = 0
    for at in range(WORDS):
        differing += popcount(one[at] ^ other[at])
    return differing / (64 * WORDS)
