from hypothesis import given
from hypothesis import strategies as st

from device.daemon.access.refusals import Refusals


@given(st.lists(st.floats(0, 100), max_size=80))
def test_the_delay_is_at_most_ten_seconds_and_a_restart_keeps_it(pauses):
    refusals, now = Refusals((), 0), 0
    for pause in pauses:
        refusals.add(now := now + pause)
    assert 0 <= refusals.wait(now) <= 10
    assert abs(Refusals(refusals.ages(now), 7).wait(7) - refusals.wait(now)) < 0.01


def test_three_are_free_and_a_quiet_quarter_of_an_hour_forgives_the_rest():
    assert Refusals([2, 1, 0], 0).wait(0) == 0
    refusals = Refusals([0] * 20, 0)
    assert refusals.wait(0) == 10
    refusals.add(900)
    assert refusals.wait(900) == 0


def test_the_alarm_needs_thirty_within_an_hour():
    assert Refusals([3599] + [0] * 29, 0).alarming(0)
    assert not Refusals([3601] + [0] * 29, 0).alarming(0)
