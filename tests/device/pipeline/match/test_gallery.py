from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from device.pipeline.match import gallery as module
from device.pipeline.match.gallery import MAX_TEMPLATES, WORTH_A_CORE, Gallery, spread
from device.pipeline.shortlist.posed import Posed
from device.pipeline.shortlist.scan import BLOCK
from device.pipeline.shortlist.sketch import WORDS, sketch
from device.pipeline.texture.code import Spectrum, rough_code


@dataclass
class Listed:
    id: int
    sketches: np.ndarray
    person: int = 0

    def open(self):
        return self.id


@cache
def posed(seed):
    pixels = cv2.GaussianBlur(np.random.default_rng(seed).normal(0, 50, (128, 128)), (0, 0), 2)
    spectrum = Spectrum(pixels.astype(np.float32))
    rough = rough_code(spectrum)
    return Posed(rough, spectrum, np.ones(pixels.shape, bool)), sketch(rough)


def listed(count, *sought, at=slice(None)):
    """Each sought palm has sketches of posed(its id): all, or the one `at`. The rest is noise."""
    rng = np.random.default_rng(0)
    palms = [
        Listed(n, rng.integers(0, 2**64, (1 + n % MAX_TEMPLATES, WORDS), np.uint64))
        for n in range(count)
    ]
    for n in sought:
        palms[n].sketches[at] = posed(n)[1]
    return palms


def first(gallery, seed, count):
    return next(gallery.shortlists(posed(seed)[0], count))


@given(st.lists(st.integers(0, 5) | st.integers(0, 2**16)), st.integers(0, 20))
def test_the_highest_scores_come_as_from_a_stable_sort(scores, count):
    scores = np.array(scores, np.int64)
    wanted = np.argsort(-scores, kind="stable")[:count]
    assert module._highest(scores, count).tolist() == wanted.tolist()


@pytest.mark.parametrize("count", [1, 20, 200, 2 * WORTH_A_CORE * BLOCK + 1])
def test_the_closest_palm_comes_first_however_the_gallery_was_filled(count, monkeypatch):
    monkeypatch.setattr(cv2, "getNumThreads", lambda: 4)
    palms, last = listed(count, count - 1), count - 1
    grown = Gallery([Listed(0, np.array([posed(last)[1]] * MAX_TEMPLATES))])  # to be replaced
    for palm in palms:
        grown.put(palm)
    assert len(grown) == count
    assert first(grown, last, 6) == first(Gallery(palms), last, 6)
    assert first(grown, last, 6)[0] == last
    assert first(Gallery(), last, 6) == []


def test_the_second_list_has_what_the_glance_ranked_too_low(monkeypatch):
    monkeypatch.setattr(module, "GLANCE", lambda _, columns: np.zeros(len(columns) * BLOCK))
    before, after = Gallery(listed(1000, 900)).shortlists(posed(900)[0], 6)
    assert after[0] == 900
    assert not set(before) & set(after)


@pytest.mark.parametrize(("count", "at"), [(100, 4), (1000, 0), (1000, -1)])
def test_one_good_sketch_is_enough_to_be_found(count, at):
    lists = Gallery(listed(count, 59, at=at)).shortlists(posed(59)[0], 6)
    assert [59] in (one[:1] for one in lists)


@pytest.mark.parametrize("dropped", [[0], [199], [198, 199, 5, 5], range(200)])
def test_a_dropped_palm_is_not_found_and_the_others_are(dropped):
    sought = 0, 1, 5, 128, 197, 198, 199
    gallery = Gallery(listed(200, *sought))
    for id in dropped:
        gallery.drop(id)
    assert sorted(first(gallery, 0, 200)) == [id for id in range(200) if id not in dropped]
    left = [id for id in sought if id not in dropped]
    assert [first(gallery, id, 1)[0] for id in left] == left


def test_a_palm_with_many_frames_is_searched_by_old_and_new_ones():
    assert spread(range(9), 3) == [0, 4, 8]
    assert spread(range(2), 3) == [0, 1]
