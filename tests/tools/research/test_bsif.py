import numpy as np
import pytest
from skimage import data as photographs

from device.models.bsif import load_bsif_filters
from tools.research.bsif import learn_filters


def test_learnt_filters_ignore_brightness_and_respond_independently():
    image = photographs.gravel()
    filters = learn_filters([image], patches=5000)
    assert filters.shape == load_bsif_filters().shape
    assert filters.sum(axis=(1, 2)) == pytest.approx(0, abs=1e-4)
    patches = np.lib.stride_tricks.sliding_window_view(image, (17, 17))[::7, ::7]
    responses = patches.reshape(-1, 289) @ filters.reshape(11, 289).T
    assert np.corrcoef(responses.T) == pytest.approx(np.eye(11), abs=0.15)
