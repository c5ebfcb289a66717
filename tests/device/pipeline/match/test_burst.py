from types import SimpleNamespace

import numpy as np
import pytest

from device.models.load import default_model
from device.pipeline.match.burst import Burst
from device.pipeline.match.decision import Candidate, Decision
from tools.research.accuracy.matching import singly_and_in_bursts
from tools.research.datasets import TONGJI, list_palms


def verdict(frames, most=10, threshold=8):
    """Each frame is a list of (person, score), best first."""
    burst = Burst(most)
    for frame in frames:
        if not burst.settled:
            ranked = (Candidate(SimpleNamespace(person=p), s, 1, None, 0) for p, s in frame)
            burst.take(Decision(tuple(ranked), threshold))
    return burst.person


@pytest.mark.parametrize(
    ("frames", "person"),
    [
        ([[(0, 9)], [], [(2, 1)], [(0, 9)]], 0),
        ([[(1, 99)], [(1, 1)]], None),
        ([[(1, 8.9)]] * 10, None),
        ([[(1, 9)], [(2, 8)], [(1, 9)]], None),
        ([[(1, 20), (2, 8)], [(1, 20)]], None),
        ([[(1, 20), (1, 19)]], None),
        ([[(1, 0)]] * 10 + [[(1, 20)]] * 2, None),
    ],
    ids=["two agree", "one", "raised", "disagree", "rival", "two palms", "past the bound"],
)
def test_who_passes(frames, person):
    assert verdict(frames) == person


@pytest.mark.parametrize("most", [2, 5, 10])
@pytest.mark.parametrize("alike", [1, 2, 10])
def test_more_frames_give_a_stranger_no_more_chances(most, alike):
    """Scores on their true scale, repeated for `alike` frames. One search errs once in 20."""
    scores = -np.log10(np.random.default_rng(1).random((600, 10))).repeat(alike, axis=1)
    passed = [verdict(([(1, s)] for s in row), most, np.log10(20)) for row in scores]
    assert passed.count(1) <= 600 / 20


def test_tongjis_sittings_as_bursts(data):
    checks = singly_and_in_bursts(list_palms(data, TONGJI)[:12], lambda *_: default_model())
    assert all(check.holds and check.rate.share <= 0.1 for check in checks)
