from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from device.models.load import load_extractor
from device.pipeline.locate.crop import SIZE, whole
from device.pipeline.match.alignment import (
    BLOCK_BITS,
    BLOCK_CELLS,
    BLOCKS,
    CENTRES,
    REACH,
    SIDE,
    WINDOW,
    peak,
    similarities,
    window_corner,
)
from device.pipeline.match.comparison import FEATURES, compare
from device.pipeline.match.gallery import Palm
from device.pipeline.match.still import still_warp
from device.pipeline.texture.code import CELLS


def describe(pixels):
    return load_extractor().describe(whole(pixels))


@pytest.mark.parametrize("shift", [(0, 0), (7, -11), (500, 500), (-500, -500)])
@pytest.mark.parametrize("fill", [None, 0, 2**64 - 1])
def test_similarity_is_the_sure_bits_that_agree_less_those_that_differ(shift, fill):
    rng = np.random.default_rng(0)
    signs, sure = rng.integers(0, 2**64, (2, SIDE, SIDE), np.uint64)
    its_signs, its_sure = rng.integers(0, 2**64, (2, CELLS, CELLS), np.uint64)
    if fill is not None:  # every bit agrees, or none: the most that a byte must count
        signs[:], sure[:], its_signs[:], its_sure[:] = fill, 2**64 - 1, 0, 2**64 - 1
    warp = np.c_[np.eye(2), shift].astype(np.float32)
    expected = np.zeros((BLOCKS, BLOCKS, WINDOW, WINDOW))
    for row, column in np.ndindex(CELLS, CELLS):
        x, y = window_corner(warp, row, column)
        both = sure[y : y + WINDOW, x : x + WINDOW] & its_sure[row, column]
        differing = (signs[y : y + WINDOW, x : x + WINDOW] ^ its_signs[row, column]) & both
        net = np.bitwise_count(both) - 2.0 * np.bitwise_count(differing)
        expected[row // BLOCK_CELLS, column // BLOCK_CELLS] += net * 2 / BLOCK_BITS
    assert np.allclose(similarities(signs, sure, its_signs, its_sure, warp), expected, atol=1e-6)


@given(st.integers(0, 999), st.floats(0, 12), st.floats(0, 12), st.floats(0, 0.07))
def test_the_peak_is_the_best_shift_after_the_pull(seed, x, y, pull):
    surface = np.random.default_rng(seed).uniform(-18, 18, (WINDOW, WINDOW)).astype(np.float32)
    rows, columns = np.indices(surface.shape)
    values = surface - pull * ((columns - x) ** 2 + (rows - y) ** 2)
    column, row = peak(surface.reshape(1, -1), 0, x, y, pull)
    assert values[row, column] == pytest.approx(values.max(), abs=1e-4)


@given(st.floats(-12, 12), st.floats(0.92, 1.08), st.integers(3, 10), st.integers(-10, 10))
def test_alignment_recovers_a_known_warp(sample, degrees, scale, dx, dy):
    pixels = sample(1).crop.pixels
    warp = cv2.getRotationMatrix2D((SIZE / 2, SIZE / 2), degrees, scale)
    warp[:, 2] += dx, dy
    moved = cv2.warpAffine(pixels, warp, (SIZE, SIZE), borderMode=cv2.BORDER_REPLICATE)
    found = compare(describe(moved), Palm(0, 0, (describe(pixels).template,))).alignment
    centres = np.dstack([*np.meshgrid(CENTRES, CENTRES), np.ones((BLOCKS, BLOCKS))])
    error = centres @ (found.warp - warp).T + found.shifts - REACH
    assert np.median(np.linalg.norm(error, axis=2)) < 1


@given(arrays(np.float32, (2, 2, 3), elements=st.floats(-0.25, 0.25, width=32)))
def test_the_still_warp_keeps_a_point_of_the_frame_in_place(changes):
    template, probe = (changes * [1, 1, 400] + np.eye(2, 3)).astype(np.float32)
    point = np.array([30, 70, 1])
    in_probe = [*still_warp(template, probe) @ point, 1]
    assert probe @ in_probe == pytest.approx(template @ point, abs=0.01)


def test_the_best_of_a_palms_templates_is_used(sample):
    palm = Palm(0, 0, (sample(2).template, sample(1).template, sample(3).template))
    assert compare(sample(1, 1), palm).alignment.template is palm.templates[1]


def test_only_a_thorough_comparison_goes_on_when_it_is_hopeless(sample, monkeypatch):
    probe, palm = sample(1), Palm(0, 0, (sample(1, 1).template,))
    whole_way = compare(probe, palm).features
    monkeypatch.setattr("device.pipeline.match.comparison.EARLY_REJECT_EVIDENCE", 1.0)
    assert not np.array_equal(compare(probe, palm).features, whole_way)
    assert np.array_equal(compare(probe, palm, thorough=True).features, whole_way)


def test_what_is_masked_gives_no_evidence(sample):
    left = np.indices((SIZE, SIZE))[1] < SIZE // 2
    one, other = (load_extractor().describe(replace(sample(1).crop, skin=s)) for s in (left, ~left))
    comparison = compare(one, Palm(0, 0, (other.template,)))
    assert comparison.evidence < 0.05
    assert np.isfinite(comparison.features).all()
    assert len(comparison.features) == len(FEATURES)
