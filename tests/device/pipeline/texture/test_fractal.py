import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from device.pipeline.locate.crop import Crop, whole
from device.pipeline.texture.fractal import BOXES, binarise, box_dimensions, fractal_grid


def creased():
    pixels = np.random.default_rng(0).normal(150, 1, (128, 128)).astype(np.uint8)
    cv2.line(pixels, (0, 64), (127, 64), 90, 3)
    return whole(pixels)


def test_a_point_a_line_and_a_plane_have_their_dimensions():
    marks = np.zeros((15, 60), bool)
    marks[4, 20] = marks[7, 30:45] = marks[:, 45:] = True
    assert box_dimensions(marks)[0] == pytest.approx([0, 0, 1, 2], abs=1e-6)


@given(st.integers(0, 2**32 - 1), st.floats(0.05, 1))
def test_the_dimension_is_the_least_squares_slope(seed, density):
    marks = np.random.default_rng(seed).random((15, 15)) < density
    marks[0, 0] = True
    counts = [marks.reshape(15 // box, box, -1, box).any(axis=(1, 3)).sum() for box in BOXES]
    slope = np.polyfit(-np.log(BOXES), np.log(counts), 1)[0]
    assert box_dimensions(marks)[0, 0] == pytest.approx(slope, abs=1e-5)


def test_we_mark_a_crease_and_the_paper_marks_its_edges():
    ours, theirs = binarise(creased()), binarise(creased(), as_published=True)
    assert ours[75].all()
    assert not theirs[75].any()
    assert theirs[68:75].any(axis=0).all()
    assert fractal_grid(creased()).shape == (10, 10)


def test_only_skin_is_marked():
    crop = creased()
    skin = crop.skin.copy()
    skin[:, :64] = False
    grid = fractal_grid(Crop(crop.pixels, skin, crop.corners))
    assert not grid[:, :4].any()
    assert grid[:, 5:].any()
