import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from device.pipeline.locate.crop import SIZE
from device.pipeline.match.gallery import MAX_TEMPLATES
from device.pipeline.shortlist import parts
from device.pipeline.shortlist.coarse import (
    COARSE_WORDS,
    RARE_POSES,
    USUAL_POSES,
    coarse_scan,
    coarse_sketch,
)
from device.pipeline.shortlist.posed import Posed
from device.pipeline.shortlist.sketch import CENTRE, GRID, WORDS, scanned, sketch
from device.pipeline.texture.code import Spectrum, rough_code


def words(seed, *shape):
    return np.random.default_rng(seed).integers(0, 2**64, shape, np.uint64)


def skin(seed):
    return cv2.GaussianBlur(np.random.default_rng(seed).normal(size=(SIZE, SIZE)), (0, 0), 2)


def rough(pixels):
    return rough_code(Spectrum(pixels.astype(np.float32)))


@given(st.integers(0, 999), st.integers(1, MAX_TEMPLATES))
def test_the_coarse_scan_reads_a_quarter_of_the_oldest_middle_and_newest_sketch(seed, count):
    posed, sketches = words(seed, COARSE_WORDS, 48), words(seed + 1, count, WORDS)
    read = sketches[[0, (count - 1) // 2, -1]].view(np.uint8).reshape(3, GRID, GRID)[:, ::2, ::2]
    differing = read.reshape(3, 1, -1) ^ posed.T.copy().view(np.uint8)
    expected = np.bitwise_count(differing).sum(axis=2).min()
    assert coarse_scan(posed, coarse_sketch(scanned(sketches))[None]).tolist() == [expected]


@pytest.mark.parametrize(("shift", "poses"), [((8, -4), USUAL_POSES), ((8, -20), RARE_POSES)])
def test_the_coarse_scan_finds_a_shifted_copy_exactly(shift, poses):
    code = rough(skin(0))
    moved = Posed(np.roll(code, shift, (0, 1)))
    palm = coarse_sketch(scanned(sketch(code)[None]))
    assert coarse_scan(moved.coarse(poses), palm[None]).tolist() == [0]


@given(st.integers(0, 999))
def test_a_parts_distances_are_hamming_distances(seed):
    shifted = words(seed, GRID**2, parts.SHIFTS // 8).view(np.uint8)
    for one in words(seed + 1, WORDS), (~shifted[:, 0]).view(np.uint64):
        bits = np.bitwise_count(shifted ^ one.view(np.uint8)[:, None])
        expected = bits.reshape(4, 4, 4, 4, -1).sum(axis=(1, 3)).reshape(16, -1)
        found = parts.part_distances(shifted, one)
        pad = (found.shape[1] - parts.SHIFTS) // 2
        assert np.array_equal(found[:, pad:-pad], expected)


@given(st.integers(0, len(parts.BENDS) - 1), st.integers(-8, 8), st.integers(-8, 8))
def test_the_parts_follow_every_bend(bend, dx, dy):
    linear = np.eye(2) + parts.BENDS[bend]
    warp = np.c_[linear, CENTRE * (1 - linear.sum(axis=1)) + (dx, dy)]
    bent = Posed(rough(cv2.warpAffine(skin(0), warp, (SIZE, SIZE), borderMode=cv2.BORDER_WRAP)))
    sketches = np.array([sketch(rough(skin(seed))) for seed in (0, 1)])
    found, strays = parts.fit_parts(parts.part_distances(bent.shifted, sketches[0]))
    centres = np.c_[parts.CENTRES, np.ones(16)]
    assert np.median(np.linalg.norm(centres @ (found - warp).T + strays, axis=1)) < 2.5
    assert parts.elastic_scan(bent.shifted, sketches).argmin() == 0


def test_arrays_of_another_shape_are_refused_and_not_overrun():
    with pytest.raises(ValueError, match="not a shifted sketch"):
        parts.part_distances(np.zeros((16, parts.SHIFTS), np.uint8), words(0, WORDS))
    with pytest.raises(ValueError, match="not a posed sketch"):
        coarse_scan(words(0, COARSE_WORDS, 17), words(0, 1, 3, COARSE_WORDS))
