import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from device.pipeline.locate.pose import (
    TO_HALVED,
    chain,
    corners,
    halved,
    side,
    tilt,
    untilted,
    upright,
    view,
    window,
)
from tools.research.scenes.compose import tilt as tip

angles = st.floats(0, 2 * np.pi)


def facing(angle, size, centre=(200, 200)):
    return upright(np.array(centre), size * np.array([np.sin(angle), np.cos(angle)]))


def test_corners_run_clockwise_from_the_top_left():
    assert corners(facing(0, 100)).tolist() == [[150, 150], [250, 150], [250, 250], [150, 250]]


@given(angles, st.floats(20, 400), st.floats(5, 70), angles)
def test_tilt_is_recovered_and_removed(angle, size, degrees, axis):
    pose = facing(angle, size)
    tilted, shrink = chain(pose, tip(np.radians(degrees), axis)[:2]), np.cos(np.radians(degrees))
    assert tilt(tilted) == pytest.approx(degrees)
    assert side(tilted) == pytest.approx(size * np.sqrt(shrink))
    assert untilted(tilted) == pytest.approx(facing(angle, size * (1 + shrink) / 2))


@given(angles, st.floats(20, 170))
def test_a_view_shows_the_pixels_that_its_map_names(angle, size):
    ramp = np.tile(np.arange(256, dtype=np.uint8), (256, 1))
    to_image = chain(facing(angle, size, (128, 128)), window(32))
    rows, columns = np.indices((32, 32))
    expected = to_image[0, 0] * columns + to_image[0, 1] * rows + to_image[0, 2]
    assert np.abs(view(ramp, to_image, 32) - expected).max() < 1


def test_a_halved_image_shows_the_same_places():
    ramp = np.tile(np.arange(0, 256, 4, dtype=np.uint8), (64, 1))
    to_image = chain(facing(0.3, 30, (32, 32)), window(16))
    small = view(halved(ramp), chain(TO_HALVED, to_image), 16)
    assert abs(small.mean() - view(ramp, to_image, 16).mean()) < 0.5


@pytest.mark.parametrize("size", [250, 380, 600])
def test_detail_too_fine_for_a_view_does_not_alias(size):
    stripes = np.tile(np.array([0, 255], np.uint8), (1024, 512))
    assert view(stripes, chain(facing(0.3, size, (512, 512)), window(128)), 128).std() < 20
