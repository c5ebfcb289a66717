from dataclasses import dataclass

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from device.pipeline.match.gallery import MAX_TEMPLATES, WORTH_A_CORE, Gallery, spread
from device.pipeline.shortlist import (
    COARSE_WORDS,
    COLUMNS,
    POSES,
    WORDS,
    closest_pose,
    coarse_scan,
    coarse_sketch,
    distance_at,
    posed_sketches,
    sketch,
)


@dataclass
class Listed:
    id: int
    sketches: np.ndarray
    person: int = 0

    def open(self):
        return self.id


def words(seed, *shape):
    return np.random.default_rng(seed).integers(0, 2**64, shape, np.uint64)


@given(arrays(np.uint64, (WORDS, COLUMNS)), arrays(np.uint64, WORDS))
def test_the_closest_pose_has_the_least_hamming_distance(posed, one):
    for its_sketch in one, ~posed[:, 0]:
        bits = np.bitwise_count(posed.T ^ its_sketch).sum(axis=1)
        assert closest_pose(posed, its_sketch) == (bits.min(), bits.argmin())


@given(st.integers(0, 999), st.integers(1, MAX_TEMPLATES))
def test_a_glance_reads_a_quarter_of_the_oldest_middle_and_newest_sketch(seed, count):
    posed, sketches = words(seed, WORDS, COLUMNS), words(seed + 1, count, WORDS)
    differing = sketches[[0, (count - 1) // 2, -1], None] ^ posed.T
    expected = np.bitwise_count(differing[..., : 2 * COARSE_WORDS : 2]).sum(axis=2).min()
    assert coarse_scan(posed, np.ascontiguousarray(coarse_sketch(sketches)[None])).tolist() == [
        expected
    ]


@given(st.integers(0, len(POSES) - 1))
def test_a_column_is_the_sketch_at_its_pose(pose):
    rough = np.random.default_rng(0).integers(0, 256, (128, 128), np.uint8)
    posed = posed_sketches(rough)
    assert distance_at(rough, POSES[pose], posed[:, pose].copy()) == 0
    assert closest_pose(posed, posed[:, pose].copy())[1] < len(POSES)
    assert np.array_equal(POSES[closest_pose(posed, sketch(rough))[1]], np.eye(2, 3))


def test_arrays_of_another_shape_are_refused_and_not_overrun():
    with pytest.raises(ValueError, match="not a posed sketch"):
        closest_pose(words(0, COLUMNS, WORDS), words(0, WORDS))
    with pytest.raises(ValueError, match="not a posed sketch"):
        coarse_scan(words(0, WORDS, 16), words(0, 1, 3, COARSE_WORDS))


@pytest.mark.parametrize("palms", [1, 20, 200, 2 * WORTH_A_CORE + 1])
def test_the_closest_palm_comes_first_however_the_gallery_was_filled(palms, monkeypatch):
    monkeypatch.setattr(cv2, "getNumThreads", lambda: 4)
    posed = words(0, WORDS, COLUMNS)
    listed = [Listed(7 * n, words(n + 1, 1 + n % MAX_TEMPLATES, WORDS)) for n in range(palms)]
    listed[-1].sketches[-1] = posed[:, 100]
    grown = Gallery([Listed(listed[0].id, posed.T[:MAX_TEMPLATES])])  # to be replaced, by fewer
    for palm in listed:
        grown.put(palm)
    assert len(grown) == palms
    assert grown.nearest(posed, 6) == Gallery(listed).nearest(posed, 6)
    assert grown.nearest(posed, 6)[0] == listed[-1].id
    assert Gallery().nearest(posed, 6) == []


@pytest.mark.parametrize("dropped", [[0], [99], [98, 99, 5, 5], range(100)])
def test_a_dropped_palm_is_not_found_and_the_others_are(dropped):
    posed = words(0, WORDS, COLUMNS)
    listed = [Listed(n, words(n + 1, 1 + n % MAX_TEMPLATES, WORDS)) for n in range(100)]
    gallery = Gallery(listed)
    for id in dropped:
        gallery.drop(id)
    left = [palm for palm in listed if palm.id not in dropped]
    assert sorted(gallery.nearest(posed, 100)) == [palm.id for palm in left]
    for palm in left:
        posed[:, 7] = palm.sketches[-1]
        assert gallery.nearest(posed, 1) == [palm.id]


def test_a_palm_with_many_frames_is_searched_by_old_and_new_ones():
    assert spread(range(9), 3) == [0, 4, 8]
    assert spread(range(2), 3) == [0, 1]
