"""The coarse scan: a quarter of a few sketches of every palm, at the best of many rigid poses."""

from itertools import product

import numpy as np

from device.pipeline.arrays import Floats, Grey, Indices, Words
from device.pipeline.kernel import kernel
from device.pipeline.lanes import WORD_LANES, byte_counts, byte_sums, each, least, lesser, load
from device.pipeline.shortlist.sketch import (
    CENTRE,
    GRID,
    POINTS,
    SCANNED,
    WORDS,
    Places,
    gather,
    places,
)

COARSE_WORDS = WORDS // 4  # every other sample, down and across
USUAL = (
    5 * WORD_LANES
)  # of the 273 poses: enough for nearly every hand on the camera it enrolled at


def _posed_points(degrees: float, scale: float, dx: float, dy: float) -> Floats:
    cos, sin = scale * np.cos(np.radians(degrees)), scale * np.sin(np.radians(degrees))
    turned = (POINTS[::2, ::2] - CENTRE) @ np.array([[cos, sin], [-sin, cos]])
    return np.asarray(turned + CENTRE + (dx, dy), np.float32)


def _poses() -> list[Floats]:
    """Shifts about a quarter of the rough wavelength apart; turned and scaled, a shorter way.

    The likeliest come first: those that move the middle and the rim of the sketch least.
    """
    poses = [
        (degrees, scale, dx, dy)
        for degrees, scale, reach in (
            (0, 1, 20),
            *((turn, 1, 12) for turn in (-8, 8)),
            *((0, scale, 12) for scale in (0.89, 1.12)),
            *((turn, 1, 6) for turn in (-16, 16)),
        )
        for dx, dy in product(range(-reach, reach + 1, 4), repeat=2)
        if np.hypot(dx, dy) <= 1.15 * reach
    ]
    poses.sort(key=lambda p: np.hypot(*p[2:]) + 50 * (np.radians(abs(p[0])) + abs(p[1] - 1)))
    return [_posed_points(*pose) for pose in poses]


def _columns(poses: list[Floats]) -> Places:
    """The first poses come again, to fill the last vector."""
    count = -(-len(poses) // WORD_LANES) * WORD_LANES
    return places(np.resize(poses, (count, COARSE_WORDS, 8, 2)).transpose(1, 0, 2, 3))


USUAL_POSES, RARE_POSES = _columns(_poses()[:USUAL]), _columns(_poses()[USUAL:])


def posed_sketches(rough: Grey, poses: Places) -> Words:
    """A probe at some poses: COARSE_WORDS × poses, so that one vector holds many of them."""
    return gather(rough, poses).reshape(COARSE_WORDS, -1)


def coarse_sketch(sketches: Words) -> Words:
    """The quarter of each that this scan reads."""
    samples = sketches.view(np.uint8).reshape(-1, GRID, GRID)[:, ::2, ::2]
    return samples.reshape(len(sketches), -1).view(np.uint64)


@kernel("i8[::1](u8[:, ::1], u8[:, :, ::1])")
def coarse_scan(posed: Words, coarse_sketches: Words) -> Indices:
    """The least distance to each palm's coarse sketch, in bits."""
    columns, wanted = posed.shape[1], (SCANNED, COARSE_WORDS)
    if len(posed) != COARSE_WORDS or columns % WORD_LANES or coarse_sketches.shape[1:] != wanted:
        raise ValueError("not a posed sketch and coarse sketches")
    distances = np.empty(len(coarse_sketches), np.int64)
    for palm in range(len(coarse_sketches)):
        best = each(64 * COARSE_WORDS)
        for template in range(SCANNED):
            for column in range(0, columns, WORD_LANES):
                counts = each(0)
                for word in range(COARSE_WORDS):
                    ours = load(posed, word * columns + column)
                    counts = counts + byte_counts(
                        ours ^ each(coarse_sketches[palm, template, word])
                    )
                best = lesser(best, byte_sums(counts))
        distances[palm] = least(best)
    return distances
