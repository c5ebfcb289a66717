import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage.filters import apply_hysteresis_threshold

from device.pipeline.lines.ridges import SIDE, find_ridges, hysteresis, sample, template, to_crop
from device.pipeline.locate.crop import SIZE, whole


def stripe(degrees, depth):
    y, x = np.mgrid[:SIZE, :SIZE] - (SIZE - 1) / 2
    across = y * np.cos(np.radians(degrees)) - x * np.sin(np.radians(degrees))
    return whole(np.rint(150 - depth * np.exp(-(across**2) / 8)).astype(np.uint8))


@given(st.floats(0, 180))
def test_a_dark_line_is_kept_thin_and_in_place(degrees):
    y, x = np.nonzero(find_ridges(stripe(degrees, 60)).kept[15:-15, 15:-15])
    x, y = to_crop(np.array([x, y], np.float32) + 15) - (SIZE - 1) / 2
    assert 110 <= len(x) <= 250
    assert np.abs(y * np.cos(np.radians(degrees)) - x * np.sin(np.radians(degrees))).max() < 1.1


def test_a_dark_line_answers_three_times_as_strongly_as_a_bright_one():
    dark, bright = (find_ridges(stripe(0, depth), as_published=True) for depth in (60, -60))
    assert dark.strength[SIDE // 2] == pytest.approx(3 * bright.strength[SIDE // 2], rel=0.01)


def test_the_strength_is_the_best_of_the_steered_responses(drawn):
    ridges = find_ridges(drawn()[0])
    angles = np.linspace(0, np.pi, 180)
    steered = (
        np.dstack(ridges.hessian)
        @ template(np.dstack(np.float32([np.cos(angles), np.sin(angles)])))[0].T
    )
    np.testing.assert_allclose(steered.max(axis=2).clip(0), ridges.strength, atol=2e-3)


@given(st.integers(0, 1000))
def test_hysteresis_agrees_with_scipy(seed):
    image = np.random.default_rng(seed).random((20, 30), np.float32)
    labels, _ = ndimage.label(image > 0.65, np.ones((3, 3)))
    kept = hysteresis(image, 0.65, 0.97)
    assert (kept == np.isin(labels, labels[image > 0.97])).all()
    assert kept[apply_hysteresis_threshold(image, 0.65, 0.97)].all()  # which joins fewer


def test_sampling_agrees_with_scipy():
    random = np.random.default_rng(0)
    image = random.random((3, SIDE, SIDE), np.float32)
    points = random.uniform(-20, SIDE + 20, (5, 7, 2)).astype(np.float32)
    for plane, values in enumerate(sample(image, points, np.ones((SIDE, SIDE), bool))):
        expected = ndimage.map_coordinates(image[plane], points.T[::-1], order=1).T
        np.testing.assert_allclose(values, expected, atol=1e-5)
