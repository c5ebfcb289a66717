from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from device.models.load import load_extractor
from device.pipeline.locate.crop import SIZE, whole
from device.pipeline.match import comparison as module
from device.pipeline.match.alignment import (
    BLOCK_BITS,
    REACH,
    SIDE,
    WINDOW,
    cell_places,
    peak,
    similarities,
)
from device.pipeline.match.comparison import FEATURES, PURSUED, compare, pursue_close_calls
from device.pipeline.match.following import follow, recut, start
from device.pipeline.match.gallery import Palm
from device.pipeline.match.net import BLOCK_CELLS, BLOCKS, FLAT, net_of, smoothed
from device.pipeline.match.pattern import still_warp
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
    net = FLAT + np.float32(shift)
    expected = np.zeros((BLOCKS, BLOCKS, WINDOW, WINDOW))
    for row, column in np.ndindex(CELLS, CELLS):
        y, x = np.array(divmod(cell_places(net)[row, column], SIDE)) - REACH
        both = sure[y : y + WINDOW, x : x + WINDOW] & its_sure[row, column]
        differing = (signs[y : y + WINDOW, x : x + WINDOW] ^ its_signs[row, column]) & both
        lead = np.bitwise_count(both) - 2.0 * np.bitwise_count(differing)
        expected[row // BLOCK_CELLS, column // BLOCK_CELLS] += lead * 2 / BLOCK_BITS
    assert np.allclose(similarities(signs, sure, its_signs, its_sure, net), expected, atol=1e-6)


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
    found = compare(describe(moved), Palm(0, 0, (describe(pixels).template,))).pursued.alignment
    assert np.median(np.linalg.norm(found.places - net_of(np.float32(warp)), axis=2)) < 1


def test_the_net_follows_skin_that_no_affine_map_fits(sample):
    def bend(x, y):
        return x + 5 * np.cos(y / 25), y + 4 * np.sin(x / 20)

    pixels = sample(1).crop.pixels
    y, x = np.indices(pixels.shape, np.float32)
    template = describe(cv2.remap(pixels, *bend(x, y), cv2.INTER_CUBIC)).template
    first = start(describe(pixels), template)
    found = recut(follow(first))
    assert np.median(np.linalg.norm(found.net - np.dstack(bend(*FLAT.T.mT)), axis=2)) < 1
    assert found.evidence > first.evidence


@given(arrays(np.float32, (2, 3), elements=st.floats(-0.125, 0.125, width=32)), st.integers(0, 48))
def test_a_block_that_does_not_pull_is_put_where_the_others_say(change, block):
    net = net_of(np.float32(np.eye(2, 3) + change * [1, 1, 80]))
    places, weights = net.copy(), np.ones((BLOCKS, BLOCKS), np.float32)
    places[divmod(block, BLOCKS)] += 6
    weights[divmod(block, BLOCKS)] = 0
    assert np.abs(smoothed(places, weights, 1) - net).max() < 0.1


def test_cutting_again_uses_the_skin_beyond_the_crop(sample):
    crop = sample(1).crop
    template = describe(crop.surround[4 : 4 + SIZE, 24 : 24 + SIZE].copy()).template
    seen, unseen = (
        recut(follow(start(load_extractor().describe(one), template)))
        for one in (crop, replace(crop, surround=None))
    )
    assert unseen.blocks[0].mean() < 0.1 < seen.blocks[0].mean()


@given(arrays(np.float32, (2, 2, 3), elements=st.floats(-0.25, 0.25, width=32)))
def test_the_still_warp_keeps_a_point_of_the_frame_in_place(changes):
    template, probe = (changes * [1, 1, 400] + np.eye(2, 3)).astype(np.float32)
    point = np.array([30, 70, 1])
    in_probe = [*still_warp(template, probe) @ point, 1]
    assert probe @ in_probe == pytest.approx(template @ point, abs=0.01)


def test_the_best_of_a_palms_templates_is_used(sample):
    palm = Palm(0, 0, (sample(2).template, sample(1).template, sample(3).template))
    assert compare(sample(1, 1), palm).alignment.template is palm.templates[1]


def test_only_a_few_close_calls_are_pursued(sample, monkeypatch):
    quick = [compare(sample(1), Palm(n, n, (sample(n, 1).template,))) for n in range(1, 6)]
    for close_from, pursued in (0, PURSUED), (1, 0):
        monkeypatch.setattr(module, "FOLLOW_EVIDENCE", close_from)
        assert len(set(pursue_close_calls(quick)) - set(quick)) == pursued


def test_what_is_masked_gives_no_evidence(sample):
    left = np.indices((SIZE, SIZE))[1] < SIZE // 2
    one, other = (load_extractor().describe(replace(sample(1).crop, skin=s)) for s in (left, ~left))
    comparison = compare(one, Palm(0, 0, (other.template,)))
    assert comparison.evidence < 0.05
    assert np.isfinite(comparison.features).all()
    assert len(comparison.features) == len(FEATURES)
