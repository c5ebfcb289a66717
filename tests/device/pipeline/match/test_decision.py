from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from device.pipeline.match.calibration import Calibration, threshold
from device.pipeline.match.decision import VOTED_EVIDENCE, decide, weigh

SCALE = Calibration(origin=0.04, decade=0.02, usual=0.06)  # a score of 8 is evidence of 0.2


def decision(*entries, palms=10):
    """Each entry is (person, evidence, vote)."""
    judged = [
        (SimpleNamespace(person=person), SimpleNamespace(evidence=evidence), vote)
        for person, evidence, vote in entries
    ]
    return decide(judged, SCALE, palms)


def test_the_floor_holds_in_a_gallery_of_one():
    assert decision((1, 0.21, 1), palms=1).matched
    assert not decision((1, 0.19, 1), palms=1).matched


def test_a_large_gallery_asks_for_more():
    assert threshold(1) == threshold(1000) == pytest.approx(8)
    assert not decision((1, 0.21, 1), palms=10_000).matched


def test_the_forest_can_refuse_strong_evidence():
    assert not decision((1, 0.6, 0)).matched


def test_a_mere_majority_lets_nobody_in():
    """A stranger behind a sensor's pattern can have one, and the evidence of a member."""
    assert not decision((1, 0.7, 0.75)).matched


def test_weak_evidence_needs_a_surer_vote_than_strong_evidence():
    assert decision((1, 0.5, 0.85)).matched
    assert not decision((1, 0.21, 0.85)).matched
    assert decision((1, 0.21, 0.95)).matched


@given(st.floats(0, 1), st.floats(0, 1))
def test_no_vote_adds_evidence(evidence, vote):
    assert 0 <= weigh(evidence, vote) <= evidence


def test_no_vote_counts_for_evidence_that_is_not_put_to_the_forest():
    """So a logged frame scores the same with its features as without."""
    assert weigh(0.99 * VOTED_EVIDENCE, 1) == weigh(0.99 * VOTED_EVIDENCE, 0)


def test_passing_as_two_people_is_no_match_but_as_two_palms_of_one_is():
    assert not decision((1, 0.5, 1), (2, 0.3, 1)).matched
    assert decision((1, 0.5, 1), (1, 0.3, 1)).matched


def test_what_the_runners_up_share_does_not_count():
    assert decision((1, 0.25, 1), *((person, 0.05, 0) for person in (2, 3, 4))).matched
    assert not decision((1, 0.25, 1), *((person, 0.15, 0) for person in (2, 3, 4))).matched


def test_an_empty_gallery_has_no_candidate():
    assert (decision().matched, decision().best, decision().score) == (False, None, None)


def test_evidence_that_is_not_a_number_never_matches():
    assert not decision((1, float("nan"), 1)).matched
