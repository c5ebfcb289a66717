"""Rank every template by Hamming distance on a small, rough code, at the best of many poses."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from device.pipeline.arrays import Floats, Grey, Words
from device.pipeline.kernel import kernel, popcount
from device.pipeline.locate.crop import SIZE

GRID, SPACING = 16, 6.5  # samples a side, and pixels between them
WORDS = GRID * GRID // 8
GLANCE = WORDS // 2  # these first words hold every other sample, as on a chessboard
_CENTRE = (SIZE - 1) / 2
_AXIS = _CENTRE + SPACING * (np.arange(GRID) - (GRID - 1) / 2)
_SQUARES = sorted(product(range(GRID), repeat=2), key=lambda square: sum(square) % 2)
_POINTS = np.array([(_AXIS[column], _AXIS[row], 1) for row, column in _SQUARES]).T


def _pose(degrees: float, scale: float, dx: float, dy: float) -> Floats:
    """The affine map from a template's (x, y) to the probe's."""
    cos, sin = scale * np.cos(np.radians(degrees)), scale * np.sin(np.radians(degrees))
    linear = np.array([[cos, -sin], [sin, cos]])
    return np.c_[linear, _CENTRE - linear.sum(axis=1) * _CENTRE + (dx, dy)].astype(np.float32)


def _poses() -> Floats:
    """Shifts a quarter of the rough wavelength apart; turned and scaled, over a shorter reach."""
    poses = []
    for degrees, scale, reach in (
        (0, 1, 20),
        *((turn, 1, 12) for turn in (-8, 8)),
        *((0, scale, 12) for scale in (0.89, 1.12)),
        *((turn, 1, 6) for turn in (-16, 16)),
    ):
        for dx, dy in product(range(-reach, reach + 1, 4), repeat=2):
            if np.hypot(dx, dy) <= 1.15 * reach:
                poses.append(_pose(degrees, scale, dx, dy))
    return np.stack(poses)


def _samples(poses: Floats) -> NDArray[np.intp]:
    """For each pose, the flat index of each sample. Beyond the crop, an unrelated pixel's."""
    x, y = np.floor(poses @ _POINTS + 0.5).astype(np.intp).transpose(1, 0, 2)
    return np.ascontiguousarray(y % SIZE * SIZE + x % SIZE)


POSES = _poses()
_POSED, _UPRIGHT = _samples(POSES), _samples(_pose(0, 1, 0, 0)[None])[0]


def sketch(rough: Grey) -> Words:
    """What a template keeps for the shortlist."""
    return rough.take(_UPRIGHT).view(np.uint64)


def posed_sketches(rough: Grey) -> Words:
    """A probe's sketch at every pose."""
    return rough.take(_POSED).view(np.uint64)


def distance_at(rough: Grey, warp: Floats, its_sketch: Words) -> float:
    """The share of a template's sketch that differs from the probe under one given warp."""
    posed = rough.take(_samples(warp[None])[0]).view(np.uint64)
    return float(np.bitwise_count(posed ^ its_sketch).sum() / (64 * WORDS))


@kernel("Tuple((i8[::1], i8[::1]))(u8[:, ::1], u8[:, ::1])")
def scan(posed: Words, sketches: Words) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each template's least distance from the probe, in bits, and the pose that gave it."""
    distances, poses = np.empty(len(sketches), np.int64), np.empty(len(sketches), np.int64)
    for template in range(len(sketches)):
        least, where = 64 * WORDS + 1, 0
        for pose in range(len(posed)):
            bits = 0
            for word in range(WORDS):
                bits += popcount(posed[pose, word] ^ sketches[template, word])
            if bits < least:
                least, where = bits, pose
        distances[template], poses[template] = least, where
    return distances, poses


@kernel("i8[::1](u8[:, ::1], u8[:, ::1])")
def glance(posed: Words, sketches: Words) -> NDArray[np.int64]:
    """The distances of `scan` on half of each sketch, in half the time."""
    words = np.empty((GLANCE, len(posed)), np.uint64)  # turned over, so that poses vectorise
    for pose in range(len(posed)):
        for word in range(GLANCE):
            words[word, pose] = posed[pose, word]
    distances = np.empty(len(sketches), np.int64)
    for template in range(len(sketches)):
        least = 64 * GLANCE
        for pose in range(len(posed)):
            bits = 0
            for word in range(GLANCE):
                bits += popcount(words[word, pose] ^ sketches[template, word])
            least = min(least, bits)
        distances[template] = least
    return distances
