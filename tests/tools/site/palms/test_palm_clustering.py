import pytest
from hypothesis import given
from hypothesis import strategies as st

from device.pipeline.locate.sides import Side
from tools.site.palms.palm_clustering import ALONE, NO_ROOM, UNCLEAR, group, judge, one_of_each


@given(st.lists(st.integers(0, 20), unique=True))
def test_groups_are_the_chains_of_matches_in_any_order(numbers):
    groups = group(numbers, lambda a, b: abs(a - b) == 1)
    assert sorted(number for one in groups for number in one) == sorted(numbers)
    for one in groups:
        assert sorted(one) == list(range(min(one), max(one) + 1))
        assert not {min(one) - 1, max(one) + 1} & set(numbers)


@pytest.mark.parametrize(
    ("sizes", "verdicts"),
    [
        ([1], [None]),
        ([1, 1], [None, None]),
        ([3, 3], [None, None]),
        ([1, 4], [ALONE, None]),
        ([2, 1], [None, ALONE]),
        ([3, 1, 3], [None, NO_ROOM, None]),
        ([1, 1, 1], [ALONE] * 3),
        ([2, 3, 2], [UNCLEAR, None, UNCLEAR]),
    ],
)
def test_a_new_person_gets_only_the_palms_that_are_clearly_theirs(sizes, verdicts):
    assert judge(sizes, room=2, offered=sum(sizes), usable=sum(sizes)) == verdicts


def test_a_stray_is_no_second_hand_when_the_rest_were_blurred_or_are_enrolled():
    assert judge([1, 1], room=2, offered=5, usable=2) == [ALONE, ALONE]
    assert judge([1], room=1, offered=4, usable=4) == [ALONE]
    assert judge([1], room=1, offered=2, usable=2) == [ALONE]
    assert judge([1], room=2, offered=6, usable=1) == [ALONE]


@given(st.lists(st.integers(1, 5), min_size=1), st.integers(0, 2))
def test_nobody_gets_more_palms_than_there_is_room_for(sizes, room):
    assert judge(sizes, room, sum(sizes), sum(sizes)).count(None) <= room


SIDES = st.sampled_from([*Side, None])


@given(st.lists(st.tuples(st.integers(1, 3), SIDES), min_size=1), st.lists(SIDES, max_size=2))
def test_nobody_gets_a_second_palm_of_one_side(groups, taken):
    sizes, sides = zip(*groups, strict=True)
    verdicts = one_of_each(sizes, sides, taken)
    kept = [side for side, verdict in zip(sides, verdicts, strict=True) if verdict is None]
    assert kept.count(None) == sides.count(None)
    for side in Side:
        assert kept.count(side) <= (side not in taken)
        assert side in kept or side in taken or sides.count(side) != 1
