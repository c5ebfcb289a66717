from dataclasses import dataclass

import cv2
import numpy as np
import pytest

from device.pipeline.match import gallery as module
from device.pipeline.match.gallery import MAX_TEMPLATES, WORTH_A_CORE, Gallery, spread
from device.pipeline.shortlist.posed import Posed
from device.pipeline.shortlist.sketch import WORDS, sketch


@dataclass
class Listed:
    id: int
    sketches: np.ndarray
    person: int = 0

    def open(self):
        return self.id


def rough(seed):
    """Constant over 4 × 4 pixels, so that both scans have a shift that is close enough."""
    return np.kron(
        np.random.default_rng(seed).integers(0, 256, (32, 32), "u1"), np.ones((4, 4), "u1")
    )


def listed(count):
    """Palm n's newest sketch is of rough(n)."""
    rng, palms = np.random.default_rng(0), []
    for n in range(count):
        palms.append(Listed(n, rng.integers(0, 2**64, (1 + n % MAX_TEMPLATES, WORDS), np.uint64)))
        palms[-1].sketches[-1] = sketch(rough(n))
    return palms


def first(gallery, seed, count):
    return next(gallery.shortlists(Posed(rough(seed)), count))


@pytest.mark.parametrize("count", [1, 20, 200, 2 * WORTH_A_CORE + 1])
def test_the_closest_palm_comes_first_however_the_gallery_was_filled(count, monkeypatch):
    monkeypatch.setattr(cv2, "getNumThreads", lambda: 4)
    palms, last = listed(count), count - 1
    grown = Gallery([Listed(0, np.array([sketch(rough(last))] * MAX_TEMPLATES))])  # to be replaced
    for palm in palms:
        grown.put(palm)
    assert len(grown) == count
    assert first(grown, last, 6) == first(Gallery(palms), last, 6)
    assert first(grown, last, 6)[0] == last
    assert first(Gallery(), last, 6) == []


def test_the_second_list_has_what_the_coarse_scan_ranked_too_low(monkeypatch):
    monkeypatch.setattr(module, "coarse_scan", lambda _, sketches: np.arange(len(sketches)))
    before, after = Gallery(listed(100)).shortlists(Posed(rough(60)), 6)
    assert after[0] == 60
    assert not set(before) & set(after)


@pytest.mark.parametrize("dropped", [[0], [99], [98, 99, 5, 5], range(100)])
def test_a_dropped_palm_is_not_found_and_the_others_are(dropped):
    gallery = Gallery(listed(100))
    for id in dropped:
        gallery.drop(id)
    left = [id for id in range(100) if id not in dropped]
    assert sorted(first(gallery, 0, 100)) == left
    assert [first(gallery, id, 1)[0] for id in left] == left


def test_a_palm_with_many_frames_is_searched_by_old_and_new_ones():
    assert spread(range(9), 3) == [0, 4, 8]
    assert spread(range(2), 3) == [0, 1]
