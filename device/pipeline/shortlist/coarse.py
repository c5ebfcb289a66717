"""The coarse scan: a quarter of a few sketches of every palm, at the best of many rigid poses."""

from itertools import product

import numpy as np

from device.pipeline.arrays import Floats, Grey, Indices, Words
from device.pipeline.kernel import kernel
from device.pipeline.lanes import WORD_LANES, byte_counts, byte_sums, each, least, lesser, load
from device.pipeline.shortlist.sketch import CENTRE, GRID, POINTS, WORDS, gather, places

COARSE_WORDS = WORDS // 4  # every other sample, down and across
COARSE_TEMPLATES = 3  # of a palm, so that the scan costs the same however many it has


def _posed_points(degrees: float, scale: float, dx: float, dy: float) -> Floats:
    cos, sin = scale * np.cos(np.radians(degrees)), scale * np.sin(np.radians(degrees))
    turned = (POINTS[::2, ::2] - CENTRE) @ np.array([[cos, sin], [-sin, cos]])
    return np.asarray(turned + CENTRE + (dx, dy), np.float32)


def _poses() -> list[Floats]:
    """Shifts about a quarter of the rough wavelength apart; turned and scaled, a shorter way."""
    return [
        _posed_points(degrees, scale, dx, dy)
        for degrees, scale, reach in (
            (0, 1, 20),
            *((turn, 1, 12) for turn in (-8, 8)),
            *((0, scale, 12) for scale in (0.89, 1.12)),
            *((turn, 1, 6) for turn in (-16, 16)),
        )
        for dx, dy in product(range(-reach, reach + 1, 4), repeat=2)
        if np.hypot(dx, dy) <= 1.15 * reach
    ]


_POSES = _poses()
COLUMNS = -(-len(_POSES) // WORD_LANES) * WORD_LANES  # the first poses repeat, to fill the lanes
_POSED = places(np.resize(_POSES, (COLUMNS, COARSE_WORDS, 8, 2)).transpose(1, 0, 2, 3))


def posed_sketches(rough: Grey) -> Words:
    """A probe at every pose: COARSE_WORDS × COLUMNS, so that one vector holds many poses."""
    return gather(rough, _POSED).reshape(COARSE_WORDS, COLUMNS)


def coarse_sketch(sketches: Words) -> Words:
    """The words of a palm that the scan reads, from its oldest template to its newest."""
    last = len(sketches) - 1
    chosen = sketches[[turn * last // (COARSE_TEMPLATES - 1) for turn in range(COARSE_TEMPLATES)]]
    samples = chosen.view(np.uint8).reshape(COARSE_TEMPLATES, GRID, GRID)[:, ::2, ::2]
    return samples.reshape(COARSE_TEMPLATES, -1).view(np.uint64)


@kernel("i8[::1](u8[:, ::1], u8[:, :, ::1])")
def coarse_scan(posed: Words, coarse_sketches: Words) -> Indices:
    """The least distance to each palm's coarse sketch, in bits."""
    wanted = COARSE_TEMPLATES, COARSE_WORDS
    if posed.shape != (COARSE_WORDS, COLUMNS) or coarse_sketches.shape[1:] != wanted:
        raise ValueError("not a posed sketch and coarse sketches")
    distances = np.empty(len(coarse_sketches), np.int64)
    for palm in range(len(coarse_sketches)):
        best = each(64 * COARSE_WORDS)
        for template in range(COARSE_TEMPLATES):
            for column in range(0, COLUMNS, WORD_LANES):
                counts = each(0)
                for word in range(COARSE_WORDS):
                    ours = load(posed, word * COLUMNS + column)
                    counts = counts + byte_counts(
                        ours ^ each(coarse_sketches[palm, template, word])
                    )
                best = lesser(best, byte_sums(counts))
        distances[palm] = least(best)
    return distances
