from dataclasses import replace

import cv2
import numpy as np
import pytest

from device.pipeline.lines.compare import line_distances
from device.pipeline.lines.curve import LINES_SHAPE, present
from device.pipeline.lines.mean import mean_lines
from device.pipeline.lines.trace import trace_lines
from device.pipeline.locate.crop import SIZE, whole
from device.pipeline.locate.sides import Shown
from tools.research.datasets import TONGJI, list_palms


def off(line, curve):
    return np.linalg.norm(line[:, None, :2] - curve, axis=2).min(axis=1)


@pytest.mark.parametrize("shift", [(0, 0), (6, -5), (-5, 6)])
@pytest.mark.parametrize("seed", range(3))
def test_each_line_follows_its_own_crease(drawn, seed, shift):
    crop, curves = drawn(seed, shift)
    for line, curve in zip(trace_lines(crop), curves, strict=True):
        assert np.median(off(line, curve)) < 0.7
        assert np.linalg.norm(line[0, :2] - curve[0]) < np.linalg.norm(line[-1, :2] - curve[0])


def test_the_other_hand_gives_the_mirrored_lines(drawn):
    crop, _ = drawn()
    mirrored = trace_lines(whole(crop.pixels[:, ::-1].copy()))
    mirrored[..., 0] = SIZE - 1 - mirrored[..., 0]
    np.testing.assert_allclose(mirrored, trace_lines(crop), atol=0.02)


def test_only_the_side_that_the_locator_names_is_traced(drawn):
    crop = drawn()[0]
    left, right = (trace_lines(replace(crop, shown=Shown(-10, odds))) for odds in (10, -10))
    np.testing.assert_array_equal(left, trace_lines(crop))
    assert not np.array_equal(right, left, equal_nan=True)


def test_dim_light_moves_no_line(drawn):
    crop, _ = drawn()
    dim = whole((crop.pixels * np.linspace(0.3, 0.7, SIZE)).astype(np.uint8))
    assert np.abs(trace_lines(dim) - trace_lines(crop))[..., :2].mean() < 0.3


def test_a_crease_that_is_not_there_is_missing(drawn):
    assert [present(line) for line in trace_lines(drawn(creases=(1, 2))[0])] == [False, True, True]


@pytest.mark.parametrize("as_published", [False, True])
def test_nothing_is_traced_on_a_blank_or_off_the_skin(drawn, as_published):
    blanks = [whole(np.full((SIZE, SIZE), grey, np.uint8)) for grey in (0, 128, 255)]
    for crop in (*blanks, replace(drawn()[0], skin=np.zeros((SIZE, SIZE), bool))):
        lines = trace_lines(crop, as_published)
        assert (lines.shape, lines.dtype) == (LINES_SHAPE, np.float32)
        assert np.isnan(lines).all()


def test_a_line_stops_where_the_skin_does(drawn):
    crop, curves = drawn()
    crop.skin[:, 105:], crop.pixels[:, 105:] = False, 0
    heart = trace_lines(crop)[0]
    assert 95 < heart[:, 0].max() < 105
    assert np.median(off(heart, curves[0])) < 0.7


def test_as_published_takes_the_longest_chains_from_the_top_down():
    pixels = np.full((SIZE, SIZE), 160, np.uint8)
    for y, end in ((20, 100), (45, 40), (70, 120), (100, 80)):
        cv2.line(pixels, (10, y), (end, y), 100, 3)
    lines = trace_lines(whole(pixels), as_published=True)
    np.testing.assert_allclose(lines[..., 1].mean(axis=1), (20, 70, 100), atol=1)
    np.testing.assert_allclose(lines[:, [0, -1], 0], [(10, 100), (10, 120), (10, 80)], atol=5)


def test_real_palms_are_known_by_their_lines_two_months_later(data):
    def traced(paths):
        return [trace_lines(whole(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE))) for path in paths]

    palms = [palm for palm in list_palms(data, TONGJI) if palm.fold == 1][:60]
    means = np.array([mean_lines(traced(palm.enrolled)) for palm in palms])
    probes = np.array(traced(palm.probes[0] for palm in palms))
    nearest = line_distances(probes, means).sum(axis=1).argmin(axis=1)
    assert (nearest == np.arange(len(palms))).mean() >= 0.85
