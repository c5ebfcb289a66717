from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from device.pipeline.locate.crop import SIZE, whole
from device.pipeline.texture import code as module
from device.pipeline.texture.code import MARGIN, ORIENTATIONS

INSIDE = (slice(MARGIN, MARGIN + SIZE),) * 2


def encode(crop):
    return module.encode(module.Spectrum(crop.filled()), crop.skin)


def texture(seed, size=SIZE):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=(size, size)), (0, 0), 1.5)
    return np.clip(60 + 12 * noise / noise.std(), 0, 110).astype(np.uint8)


def differing(a, b, sure):
    return np.bitwise_count((a ^ b) & sure).sum() / np.bitwise_count(sure).sum()


@given(st.integers(0, 999), st.integers(0, 30))
def test_exposure_does_not_change_the_code(seed, offset):
    dim, bright = encode(whole(texture(seed))), encode(whole(texture(seed) * 2 + offset))
    assert differing(dim.signs, bright.signs, dim.sure) == 0


@given(st.integers(0, 999), st.integers(0, 9), st.integers(0, 9))
def test_a_shifted_crop_has_the_shifted_code(seed, dx, dy):
    large = texture(seed, SIZE + 9)
    here, there = (encode(whole(large[y : y + SIZE, x : x + SIZE])) for x, y in ((0, 0), (dx, dy)))
    moved = np.roll(there.signs, (dy, dx), (0, 1))
    middle = (slice(MARGIN + 30, MARGIN + 100),) * 2
    sure = here.sure & np.roll(there.sure, (dy, dx), (0, 1))
    assert differing(here.signs[middle], moved[middle], sure[middle]) < 0.001


@pytest.mark.parametrize(("across", "orientation"), [(1, 0), (0, ORIENTATIONS // 2)])
def test_a_dark_line_sets_the_bits_of_its_orientation(across, orientation):
    pixels = np.where(abs(np.indices((SIZE, SIZE))[across] - 64) <= 1, 100, 140).astype(np.uint8)
    code = encode(whole(pixels))
    word = int((code.signs & code.sure)[INSIDE][64, 64]) & 0xFFFF
    wanted = (1 | 1 << ORIENTATIONS) << orientation
    assert word & wanted == wanted
    assert not word & (1 | 1 << ORIENTATIONS) << (ORIENTATIONS // 2 - orientation)


def test_nothing_is_sure_where_there_is_no_skin_or_no_texture():
    skin = np.indices((SIZE, SIZE))[1] >= 50
    sure = encode(replace(whole(texture(0)), skin=skin)).sure[INSIDE]
    assert not sure[:, :48].any()
    assert sure[:, 55:].all()
    assert not encode(whole(np.full((SIZE, SIZE), 90, np.uint8))).sure.any()


def test_only_the_deepest_crease_is_deep():
    pixels = texture(0) // 4 + 100
    pixels[63:66] -= 30
    deep = encode(whole(pixels)).deep[INSIDE]
    assert deep[64].all()
    assert (deep[10:45] > 0).mean() < 0.02
