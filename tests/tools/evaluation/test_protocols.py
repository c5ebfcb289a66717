from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tools.evaluation.folder import EvaluationError, PalmImage
from tools.evaluation.protocols import Protocol, halves, split


def images(*palms):
    """Each palm is given as its number of images in each capture session."""
    return [
        PalmImage(Path(), f"{palm}/{session}_{number}", str(palm), str(palm), str(session))
        for palm, sessions in enumerate(palms)
        for session, count in enumerate(sessions, 9)
        for number in range(count)
    ]


def sizes(drawn):
    return [(len(palm.enrolled), len(palm.probes)) for palm in drawn.palms]


@pytest.mark.parametrize(
    ("sessions", "options", "wanted"),
    [
        ((10, 10), {}, (10, 5)),
        ((10, 10), {"protocol": Protocol.WITHIN}, (7, 3)),
        ((10, 10), {"enroll": 5, "all_probes": True}, (5, 10)),
        ((20,), {}, (7, 3)),
        ((20,), {"all_probes": True}, (7, 13)),
        ((8,), {}, (5, 3)),
        ((5,), {}, (3, 2)),
        ((2,), {}, (1, 1)),
        ((1, 1), {}, (1, 1)),
    ],
)
def test_moknis_protocols_are_followed_as_far_as_the_folder_allows(sessions, options, wanted):
    assert sizes(split(images(sessions, sessions), **options)) == [wanted] * 2


@given(
    st.lists(st.tuples(st.integers(2, 12), st.integers(1, 6)), min_size=2, max_size=5),
    st.sampled_from(Protocol),
    st.integers(0, 99),
)
def test_no_probe_is_enrolled_and_sessions_are_respected(palms, protocol, seed):
    drawn = split(images(*palms), protocol, seed=seed)
    assert len(drawn.palms) == len(palms)
    for palm in drawn.palms:
        assert not set(palm.enrolled) & set(palm.probes)
        before, after = ({image.session for image in part} for part in (palm.enrolled, palm.probes))
        if protocol == Protocol.WITHIN:
            assert len(before | after) == 1
        else:
            assert (before, after) == ({"9"}, {"10"})


def test_the_draw_follows_the_seed_and_not_the_other_palms():
    few, more = images((10,), (10,)), images((10,), (10,), (10,))
    assert split(few).palms == split(more).palms[:2]
    assert split(few).palms != split(few, seed=1).palms


def test_a_short_palm_enrols_fewer_unless_a_number_was_asked_for():
    uneven = images((10,), (10,), (3,), (1,))
    assert sizes(split(uneven)) == [(7, 3), (7, 3), (2, 1)]
    assert split(uneven, enroll=3).too_few == ["2", "3"]


def test_across_needs_two_capture_sessions():
    with pytest.raises(EvaluationError, match="two capture sessions"):
        split(images((4,), (4,)), Protocol.ACROSS)


def test_enrolling_everything_is_refused():
    with pytest.raises(EvaluationError, match="only 0 of 2 "):
        split(images((4,), (4,)), enroll=4)


@given(st.lists(st.sampled_from("abcdef")), st.integers(0, 99))
def test_a_persons_hands_stay_in_one_half(people, seed):
    people += ["x", "y"]
    one, other = halves(people, seed)
    assert sorted(one + other) == list(range(len(people)))
    assert one
    assert other
    assert not {people[palm] for palm in one} & {people[palm] for palm in other}
