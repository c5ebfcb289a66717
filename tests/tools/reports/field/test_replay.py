from types import SimpleNamespace

from hypothesis import given, settings
from hypothesis import strategies as st

from device.pipeline.match.burst import Burst
from device.pipeline.match.decision import Candidate, Decision
from tools.reports.field.replay import UNKNOWN, Frame, replay

BURSTS = st.lists(
    st.tuples(st.sampled_from("aaab"), st.integers(0, 32).map(lambda n: n / 2 + 0.1)),
    min_size=2,
    max_size=5,
)


def door(burst, threshold):
    """The daemon's own verdict, and how many frames it took."""
    decided = Burst(5)
    for person, score in burst:
        if not decided.settled:
            best = Candidate(SimpleNamespace(person=person), score, 1, None, 0)
            decided.take(Decision((best,), threshold - 0.699))
    return decided, len(decided.decisions)


@settings(max_examples=400)
@given(BURSTS, st.integers(-4, 6))
def test_a_replay_is_what_the_door_would_have_done_or_says_that_it_cannot_tell(burst, offset):
    logged, taken = door(burst, 8.699)
    frames = [Frame(person, score, score) for person, score in burst[:taken]]
    whole = logged.person is None and not logged.ambiguous
    answer = replay(frames, -1.5, 8.699 + offset, whole=whole)
    assert answer in (UNKNOWN, door(burst, 8.699 + offset)[0].person)


def test_a_burst_that_stopped_early_says_nothing_of_a_threshold_above_its_scores():
    frames = [Frame("a", 10, 10), Frame("a", 12, 12)]
    assert replay(frames, -1, 9.5, whole=False) == "a"
    assert replay(frames, -1, 11, whole=False) == UNKNOWN
    assert replay(frames, -1, 11, whole=True) is None
    assert replay(frames, 9.4, 9.5, whole=False) == UNKNOWN
