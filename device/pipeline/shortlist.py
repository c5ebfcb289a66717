"""Rank every template by Hamming distance on a small, rough code, at the best of many poses."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from device.pipeline.arrays import Floats, Grey, Indices, Words
from device.pipeline.kernel import kernel, popcount
from device.pipeline.lanes import WORD_LANES, byte_counts, byte_sums, each, least, lesser, load
from device.pipeline.locate.crop import SIZE

GRID, SPACING = 16, 6.5  # samples a side, and pixels between them
WORDS = GRID * GRID // 8
# The first half of the words holds every other sample, as on a chessboard. A coarse scan reads
# every other one of those: a quarter of the samples, from all over the palm.
COARSE_WORDS = WORDS // 4
COARSE_TEMPLATES = (
    3  # templates of a palm, so that a coarse scan costs the same however many it has
)
_CENTRE = (SIZE - 1) / 2
_AXIS = _CENTRE + SPACING * (np.arange(GRID) - (GRID - 1) / 2)
_SQUARES = sorted(product(range(GRID), repeat=2), key=lambda square: sum(square) % 2)
_POINTS = np.array([(_AXIS[column], _AXIS[row], 1) for row, column in _SQUARES])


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


@kernel("u2[::1](f4[:, ::1])")
def _samples(pose: Floats) -> NDArray[np.uint16]:
    """The flat index of each sample. Beyond the crop, an unrelated pixel's."""
    samples = np.empty(len(_POINTS), np.uint16)
    for at in range(len(_POINTS)):
        x, y = _POINTS[at, 0], _POINTS[at, 1]
        column = int(np.floor(pose[0, 0] * x + pose[0, 1] * y + pose[0, 2] + 0.5))
        row = int(np.floor(pose[1, 0] * x + pose[1, 1] * y + pose[1, 2] + 0.5))
        samples[at] = row % SIZE * SIZE + column % SIZE
    return samples


@kernel("u8[::1](u1[:, ::1], u2[::1])")
def _gather(rough: Grey, samples: NDArray[np.uint16]) -> Words:
    pixels, gathered = rough.reshape(SIZE * SIZE), np.empty(len(samples), np.uint8)
    for at in range(len(samples)):
        gathered[at] = pixels[samples[at]]
    return gathered.view(np.uint64)


def _posed_samples() -> NDArray[np.uint16]:
    by_pose = np.array([_samples(pose) for pose in np.resize(POSES, (COLUMNS, 2, 3))])
    return by_pose.reshape(COLUMNS, WORDS, 8).transpose(1, 0, 2).ravel()


POSES = _poses()
COLUMNS = -(-len(POSES) // WORD_LANES) * WORD_LANES  # the first poses come again, to fill the lanes
_POSE_BITS = 16
_NUMBERS = np.arange(COLUMNS, dtype=np.uint64)
_POSED, _UPRIGHT = _posed_samples(), _samples(_pose(0, 1, 0, 0))


def sketch(rough: Grey) -> Words:
    """What a template keeps for the shortlist."""
    return _gather(rough, _UPRIGHT)


def posed_sketches(rough: Grey) -> Words:
    """A probe's sketch at every pose: WORDS × COLUMNS, so that one vector holds many poses."""
    return _gather(rough, _POSED).reshape(WORDS, COLUMNS)


@kernel("f8(u1[:, ::1], f4[:, ::1], u8[::1])")
def distance_at(rough: Grey, warp: Floats, its_sketch: Words) -> float:
    """The share of a template's sketch that differs from the probe under one given warp."""
    posed, bits = _gather(rough, _samples(warp)), 0
    for word in range(WORDS):
        bits += popcount(posed[word] ^ its_sketch[word])
    return bits / (64 * WORDS)


@kernel("UniTuple(i8, 2)(u8[:, ::1], u8[::1])")
def closest_pose(posed: Words, its_sketch: Words) -> tuple[int, int]:
    """A template's least distance from the probe, in bits, and the first pose that gave it."""
    if posed.shape != (WORDS, COLUMNS) or len(its_sketch) != WORDS:
        raise ValueError("not a posed sketch and a sketch")
    best = each(0xFFFF_FFFF)
    for column in range(0, COLUMNS, WORD_LANES):
        bits = each(0)
        for first in range(0, WORDS, WORDS // 2):  # a byte cannot count the bits of all
            counts = each(0)
            for word in range(first, first + WORDS // 2):
                differing = load(posed, word * COLUMNS + column) ^ each(its_sketch[word])
                counts = counts + byte_counts(differing)
            bits = bits + byte_sums(counts)
        best = lesser(best, (bits << each(_POSE_BITS)) + load(_NUMBERS, column))
    return divmod(least(best), 1 << _POSE_BITS)


@kernel("i8[::1](u8[:, ::1], u8[:, :, ::1], i8[::1], i8[::1])")
def scan(posed: Words, sketches: Words, counts: Indices, palms: Indices) -> Indices:
    """The least distance to each of some palms, of which each has `counts` rows of `sketches`."""
    distances = np.full(len(palms), 64 * WORDS, np.int64)
    for at, palm in enumerate(palms):
        for template in range(counts[palm]):
            distances[at] = min(distances[at], closest_pose(posed, sketches[palm, template])[0])
    return distances


def coarse_sketch(sketches: Words) -> Words:
    """The words of a palm that a coarse scan reads, from its oldest template to its newest."""
    last = len(sketches) - 1
    return sketches[
        [turn * last // (COARSE_TEMPLATES - 1) for turn in range(COARSE_TEMPLATES)],
        : 2 * COARSE_WORDS : 2,
    ]


@kernel("i8[::1](u8[:, ::1], u8[:, :, ::1])")
def coarse_scan(posed: Words, coarse_sketches: Words) -> Indices:
    """The least distance to each palm's coarse sketch."""
    if posed.shape != (WORDS, COLUMNS) or coarse_sketches.shape[1:] != (
        COARSE_TEMPLATES,
        COARSE_WORDS,
    ):
        raise ValueError("not a posed sketch and coarse sketches")
    distances = np.empty(len(coarse_sketches), np.int64)
    for palm in range(len(coarse_sketches)):
        best = each(64 * COARSE_WORDS)
        for template in range(COARSE_TEMPLATES):
            for column in range(0, COLUMNS, WORD_LANES):
                counts = each(0)
                for word in range(COARSE_WORDS):
                    ours = load(posed, 2 * word * COLUMNS + column)
                    counts = counts + byte_counts(
                        ours ^ each(coarse_sketches[palm, template, word])
                    )
                best = lesser(best, byte_sums(counts))
        distances[palm] = least(best)
    return distances
