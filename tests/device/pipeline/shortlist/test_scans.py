import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from device.pipeline.locate.crop import SIZE
from device.pipeline.shortlist import parts, scan, tables
from device.pipeline.shortlist.sketch import CENTRE, GRID, WORDS, sketch
from device.pipeline.texture.code import Spectrum, rough_code


def words(seed, *shape):
    return np.random.default_rng(seed).integers(0, 2**64, shape, np.uint64)


def skin(seed):
    return cv2.GaussianBlur(np.random.default_rng(seed).normal(size=(SIZE, SIZE)), (0, 0), 2)


def rough(pixels):
    return rough_code(Spectrum(pixels.astype(np.float32)))


def tables_of(pixels, seen=None):
    seen = np.ones(pixels.shape, bool) if seen is None else seen
    return tables.tables_of(Spectrum(pixels.astype(np.float32)), seen)


def in_columns(sketches):
    return scan.in_columns(sketches, np.arange(len(sketches)))


def plain_score(plan, entries, one):
    """What a scan works out for one sketch, without vectors."""
    sample, half, table = plan.reads.astype(int).transpose(2, 0, 1)
    signs = one.view(np.uint8)[sample] >> half
    nibbles = sum((signs >> 2 * way & 1) << bit for way, bit in enumerate((0, 2, 1, 3)))
    found = entries[(table + nibbles)[..., None] + plan.shifts].sum(axis=1, dtype=int)
    found = np.maximum(found - (sample.shape[1] * tables.NEUTRAL - scan.FLOOR), 0)

    def strayed(scores, price):
        return np.maximum(scores, scores[:, plan.beside].max(axis=2) - price)

    quarters = np.minimum(strayed(found, plan.part_price).reshape(4, 4, -1).sum(axis=1), 255)
    return strayed(strayed(quarters, plan.quarter_price), plan.quarter_price).sum(axis=0).max()


@pytest.mark.parametrize(
    "plan", [scan.GLANCE, scan.QUICK, scan.FULL], ids=["glance", "quick", "full"]
)
@pytest.mark.parametrize("least", [0, tables.HIGHEST])
def test_a_scan_scores_each_sketch_as_plain_arithmetic_does(plan, least):
    shape = tables.SIDE**2 * tables.POINT
    entries = np.random.default_rng(0).integers(least, tables.HIGHEST + 1, shape, np.uint8)
    sketches = words(1, scan.BLOCK + 3, WORDS)
    expected = [plain_score(plan, entries, one) for one in sketches]
    assert plan(entries, in_columns(sketches))[: len(sketches)].tolist() == expected


def test_the_full_scan_finds_a_palm_under_every_bend():
    columns = in_columns(np.array([sketch(rough(skin(seed))) for seed in range(20)]))
    for turn, bend in enumerate(parts.BENDS):
        linear, shift = np.eye(2) + bend, 8 * np.array([np.cos(turn), np.sin(turn)])
        warp = np.c_[linear, CENTRE * (1 - linear.sum(axis=1)) + shift]
        bent = cv2.warpAffine(skin(7), warp, (SIZE, SIZE), borderMode=cv2.BORDER_WRAP)
        assert scan.FULL(tables_of(50 * bent), columns)[:20].argmax() == 7


def test_what_is_not_skin_says_nothing():
    seen = np.ones((SIZE, SIZE), bool)
    seen[:, : SIZE // 2] = False
    entries = tables_of(50 * skin(0), seen).reshape(tables.SIDE, tables.SIDE, -1)
    speaks = (entries != tables.NEUTRAL).any(axis=(0, 2))
    # Columns 25 and 45 lie exactly on the skin's edges, where processors round differently.
    assert set(np.flatnonzero(speaks).tolist()) - {25, 45} == set(range(26, 45))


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
    bent = rough(cv2.warpAffine(skin(0), warp, (SIZE, SIZE), borderMode=cv2.BORDER_WRAP))
    shifted = parts.shifted_sketches(bent)
    sketches = np.array([sketch(rough(skin(seed))) for seed in (0, 1)])
    found, strays = parts.fit_parts(parts.part_distances(shifted, sketches[0]))
    centres = np.c_[parts.CENTRES, np.ones(16)]
    assert np.median(np.linalg.norm(centres @ (found - warp).T + strays, axis=1)) < 2.5
    assert parts.elastic_scan(shifted, sketches).argmin() == 0


def test_arrays_of_another_shape_are_refused_and_not_overrun():
    with pytest.raises(ValueError, match="not a shifted sketch"):
        parts.part_distances(np.zeros((16, parts.SHIFTS), np.uint8), words(0, WORDS))
    with pytest.raises(ValueError, match="not a probe's tables"):
        scan.FULL(tables_of(skin(0))[1:], in_columns(words(0, 1, WORDS)))
