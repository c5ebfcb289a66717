"""The papers' three textures in one short vector, and the distances between two of them."""

import numpy as np
from numpy.typing import NDArray

from device.pipeline.arrays import Floats
from device.pipeline.kernel import kernel
from device.pipeline.locate.crop import Crop
from device.pipeline.texture import bsif, fractal, spiral

# The filters are smooth, so a code at every second pixel says as much for a third of the time.
BSIF_STEP = 2
BSIF_RANK = 5  # profiles down a filter. They hold 99.97% of its energy, for a third of the work.
# Each bit's balance in 8 × 8 regions is a third the size of the paper's one histogram, and has
# under a third of its equal-error rate.
BSIF_GRID = 8

_SIZES = (fractal.GRID**2, BSIF_GRID**2 * bsif.BITS, spiral.GRID**2 * spiral.MOMENTS)
_EDGES = np.cumsum((0, *_SIZES))
LENGTH = sum(_SIZES)

Summary = NDArray[np.float16]


def summarise(crop: Crop, filters: bsif.Factored) -> Summary:
    """LENGTH values: fractal, BSIF, spiral. Each part has length 1, or 0 if it shows nothing."""
    codes = bsif.bsif_codes(crop, filters, BSIF_STEP)
    parts = (
        fractal.fractal_grid(crop),
        bsif.bit_balance(codes, crop.skin[::BSIF_STEP, ::BSIF_STEP], BSIF_GRID),
        _evened(spiral.spiral_moments(crop)),
    )
    return np.concatenate([_unit(part.ravel()) for part in parts]).astype(np.float16)


def texture_distances(a: Summary, b: Summary) -> tuple[float, float, float]:
    """One minus the correlation of each part: 0 for the same crop, 1 for unrelated, at most 2."""
    return _distances(a.astype(np.float32), b.astype(np.float32))


@kernel("UniTuple(f8, 3)(f4[::1], f4[::1])")
def _distances(a: Floats, b: Floats) -> tuple[float, float, float]:
    distances = np.ones(3)
    for part in range(3):
        for at in range(_EDGES[part], _EDGES[part + 1]):
            distances[part] -= a[at] * b[at]
        distances[part] = min(max(distances[part], 0), 2)
    return distances[0], distances[1], distances[2]


@kernel("f4[::1](f4[::1])", fastmath=True)
def _unit(values: Floats) -> Floats:
    unit, mean, length = np.zeros(len(values), np.float32), 0.0, 0.0
    for value in values:
        mean += value / len(values)
    for value in values:
        length += (value - mean) ** 2
    if length > 1e-8:
        for at in range(len(values)):
            unit[at] = (values[at] - mean) / np.sqrt(length)
    return unit


@kernel("f4[:, ::1](f4[:, ::1])", fastmath=True)
def _evened(moments: Floats) -> Floats:
    """Put the four moments on one scale. Variance and kurtosis have long tails, hence the logs."""
    evened, column = np.empty_like(moments), np.empty(len(moments), np.float32)
    for moment, offset in enumerate((1e-3, 0.0, 0.0, 0.1)):  # those with an offset get a logarithm
        for block in range(len(moments)):
            value = moments[block, moment] / spiral.WEIGHTS[block]
            column[block] = np.log(value + np.float32(offset)) if offset else value
        for block, value in enumerate(_unit(column)):
            evened[block, moment] = value * spiral.WEIGHTS[block]
    return evened
