import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import correlate2d

from device.pipeline.filters import blurred, separable

seeds, sides, lengths = st.integers(0, 2**32), st.integers(25, 70), st.integers(1, 9)


@given(sides, sides, lengths, lengths, seeds)
def test_a_separable_filter_is_a_correlation(height, width, tall, wide, seed):
    normal = np.random.default_rng(seed).standard_normal
    image, down, across = (normal(shape, np.float32) for shape in [(height, width), tall, wide])
    wanted = correlate2d(image, np.outer(down, across), "valid")
    np.testing.assert_allclose(separable(image, down, across), wanted, atol=1e-4)


@given(sides, sides, st.floats(0.5, 4), seeds)
def test_a_blur_is_that_of_opencv(height, width, sigma, seed):
    image = np.random.default_rng(seed).random((height, width), np.float32)
    wanted = cv2.GaussianBlur(image, (0, 0), sigma)
    np.testing.assert_allclose(blurred(image, sigma), wanted, atol=1e-5)


@pytest.mark.parametrize("shape", [(3, 40), (40, 15)])
def test_an_image_smaller_than_the_vectors_is_refused(shape):
    with pytest.raises(ValueError, match="too small"):
        blurred(np.zeros(shape, np.float32), 1)
