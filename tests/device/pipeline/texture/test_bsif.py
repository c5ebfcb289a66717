import numpy as np
import pytest
from scipy.ndimage import correlate

from device.models.bsif import load_bsif_filters
from device.pipeline.locate.crop import whole
from device.pipeline.texture.bsif import bit_balance, bsif_codes, bsif_histogram, factored
from device.pipeline.texture.summary import BSIF_RANK

FILTERS = load_bsif_filters()
CROP = whole(np.random.default_rng(0).integers(0, 200, (128, 128), np.uint8))


def test_each_bit_is_the_sign_of_its_filter():
    codes = bsif_codes(CROP, factored(FILTERS))
    for bit, taps in enumerate(FILTERS):
        response = correlate(CROP.pixels.astype(float), taps, mode="mirror")
        clear = np.abs(response) > 0.01
        assert np.array_equal((codes >> bit & 1)[clear], response[clear] > 0)


@pytest.mark.parametrize("step", [2, 3])
def test_a_step_samples_the_same_codes(step):
    filters = factored(FILTERS, BSIF_RANK)
    same = bsif_codes(CROP, filters, step) == bsif_codes(CROP, filters)[::step, ::step]
    assert same.mean() > 0.999


def test_a_few_profiles_hold_nearly_all_of_the_filters_and_still_ignore_brightness():
    down, across = factored(FILTERS, BSIF_RANK)
    kept = down.T @ across
    assert np.square(kept - FILTERS).sum() < 0.0004 * np.square(FILTERS).sum()
    assert np.abs(kept.sum(axis=(1, 2))).max() < 1e-5 * np.abs(FILTERS).sum(axis=(1, 2)).min()


def test_filters_of_another_shape_are_refused():
    with pytest.raises(ValueError, match="11 filters of 17 × 17"):
        factored(FILTERS[:8])


def test_the_histogram_holds_shares():
    histogram = bsif_histogram(np.array([[0, 2047], [5, 5]], np.uint16))
    assert histogram.shape == (2048,)
    assert histogram[[0, 5, 2047]].tolist() == [0.25, 0.5, 0.25]


def test_the_balance_counts_skin_only():
    codes, skin = np.ones((4, 4), np.uint16), np.ones((4, 4), bool)
    skin[:2, 2:] = False
    balance = bit_balance(codes, skin, 2)
    assert balance[0, 0].tolist() == [1] + [-1] * 10
    assert not balance[0, 1].any()
