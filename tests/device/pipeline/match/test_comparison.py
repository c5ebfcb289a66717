from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from device.models.load import load_extractor
from device.pipeline.locate.crop import SIZE, whole
from device.pipeline.match.alignment import BLOCKS, CENTRES, REACH
from device.pipeline.match.comparison import FEATURES, compare
from device.pipeline.match.gallery import Palm
from device.pipeline.match.shortlist import GLANCE, WORDS, glance, scan
from device.pipeline.match.still import still_warp


def describe(pixels):
    return load_extractor().describe(whole(pixels))


@given(arrays(np.uint64, (5, WORDS)), arrays(np.uint64, (3, WORDS)))
def test_the_scan_finds_the_least_hamming_distance(posed, sketches):
    expected = np.bitwise_count(sketches[:, None] ^ posed).sum(axis=2)
    distances, poses = scan(posed, sketches)
    assert distances.tolist() == expected.min(axis=1).tolist()
    assert poses.tolist() == expected.argmin(axis=1).tolist()
    halves = np.bitwise_count(sketches[:, None] ^ posed)[..., :GLANCE].sum(axis=2)
    assert glance(posed, sketches).tolist() == halves.min(axis=1).tolist()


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


def test_what_is_masked_gives_no_evidence(sample):
    left = np.indices((SIZE, SIZE))[1] < SIZE // 2
    one, other = (load_extractor().describe(replace(sample(1).crop, skin=s)) for s in (left, ~left))
    comparison = compare(one, Palm(0, 0, (other.template,)))
    assert comparison.evidence < 0.05
    assert np.isfinite(comparison.features).all()
    assert len(comparison.features) == len(FEATURES)
