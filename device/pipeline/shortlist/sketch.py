"""A sketch is the rough code at 16 × 16 places of a crop: 256 bytes."""

import numpy as np
from numpy.typing import NDArray

from device.pipeline.arrays import Floats, Grey, Words
from device.pipeline.kernel import kernel
from device.pipeline.locate.crop import SIZE

GRID, SPACING = 16, 6.5  # samples a side, and pixels between them
WORDS = GRID * GRID // 8
SCANNED = 3  # sketches of a palm, so that a scan costs the same however many it has
CENTRE = (SIZE - 1) / 2
_AXIS = np.floor(CENTRE + SPACING * (np.arange(GRID) - (GRID - 1) / 2) + 0.5)
POINTS = np.dstack(np.meshgrid(_AXIS, _AXIS)).astype(np.float32)  # GRID × GRID × (x, y)

Places = NDArray[np.uint16]  # flat indices into a crop


def places(points: np.ndarray) -> Places:
    """The pixel at each (x, y). Beyond the crop, an unrelated one."""
    x, y = np.floor(points.reshape(-1, 2).T + 0.5).astype(np.int64) % SIZE
    return (y * SIZE + x).astype(np.uint16)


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


def sketch_at(rough: Grey, points: Floats) -> Words:
    """From other places than POINTS."""
    return gather(rough, places(points))


def scanned(sketches: Words) -> Words:
    """Those of a palm's sketches that the scans read: the oldest, the middle one and the newest."""
    return sketches[[turn * (len(sketches) - 1) // (SCANNED - 1) for turn in range(SCANNED)]]


def distance(one: Words, other: Words) -> float:
    """The share of two sketches' bits that differ."""
    return int(np.bitwise_count(one ^ other).sum()) / (64 * WORDS)
