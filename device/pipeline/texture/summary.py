"""The papers' three textures in one short vector, and the distances between two of them."""

import numpy as np
from numpy.typing import NDArray

from device.pipeline.arrays import Floats
from device.pipeline.locate.crop import Crop
from device.pipeline.texture import bsif, fractal, spiral

# The filters are smooth, so a code at every second pixel says as much for a third of the time.
BSIF_STEP = 2
# Each bit's balance in 8 × 8 regions is a third the size of the paper's one histogram, and has
# under a third of its equal-error rate.
BSIF_GRID = 8

_SIZES = (fractal.GRID**2, BSIF_GRID**2 * bsif.BITS, spiral.GRID**2 * spiral.MOMENTS)
_STARTS = np.cumsum((0, *_SIZES[:-1]))
LENGTH = sum(_SIZES)

Summary = NDArray[np.float16]


def summarise(crop: Crop, filters: Floats) -> Summary:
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
    alike = np.add.reduceat(np.multiply(a, b, dtype=np.float32), _STARTS)
    by_fractal, by_bsif, by_spiral = np.clip(1 - alike, 0, 2).tolist()
    return by_fractal, by_bsif, by_spiral


def _evened(moments: Floats) -> Floats:
    """Put the four moments on one scale. Variance and kurtosis have long tails, hence the logs."""
    weights = spiral.WEIGHTS[:, None]
    variance, mean, skewness, kurtosis = (moments / weights).T
    columns = (np.log(variance + 1e-3), mean, skewness, np.log(kurtosis + 0.1))
    return np.stack([_unit(column) for column in columns], axis=1) * weights


def _unit(values: Floats) -> Floats:
    centred = values - values.mean()
    length = np.linalg.norm(centred)
    return centred / length if length > 1e-4 else np.zeros_like(centred)
