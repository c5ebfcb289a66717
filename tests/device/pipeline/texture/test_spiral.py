import numpy as np
import pytest
from scipy import stats

from device.pipeline.locate.crop import whole
from device.pipeline.texture.spiral import WEIGHTS, spiral_moments, spiral_order

PIXELS = (np.random.default_rng(0).random((128, 128)) ** 2 * 120).astype(np.uint8)


@pytest.mark.parametrize("side", [1, 3, 7])
def test_the_spiral_walks_from_the_centre_through_every_block(side):
    order = spiral_order(side)
    assert order[0] == (side // 2, side // 2)
    assert sorted(order) == list(np.ndindex(side, side))
    assert (np.abs(np.diff(order, axis=0)).sum(axis=1) == 1).all()


def test_the_moments_agree_with_scipy():
    moments = spiral_moments(whole(PIXELS), as_published=True)
    for (row, column), weight, found in zip(spiral_order(7), WEIGHTS, moments, strict=True):
        block = PIXELS[4 + 17 * row :, 4 + 17 * column :][:17, :17].ravel().astype(float)
        wanted = block.var(), block.mean(), stats.skew(block), stats.kurtosis(block, fisher=False)
        assert found / weight == pytest.approx(wanted, rel=1e-4)


def test_exposure_cancels():
    dim, bright = spiral_moments(whole(PIXELS)), spiral_moments(whole(2 * PIXELS + 9))
    assert dim == pytest.approx(bright, abs=1e-3)
