"""The bench's clock starts at 14:00 in Berlin on Tuesday 4 June 2030."""

import time
from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest

from device.formats import control
from device.formats.members import DAY, Terms

WEEKDAYS = tuple((day * DAY + 9 * 60, day * DAY + 17 * 60) for day in range(5))
MEMBERS = {1: Terms(), 2: Terms(visitor=True)}


def state(bench):
    """What the status says, once the relay is seen to agree."""
    bench.run(0.2)
    said = bench.status()["schedule"]
    assert bench.pins.read(bench.door.config.pins.relay) == (said == "unlocked")
    return said


def at(bench, when):
    local = datetime.fromisoformat(when).replace(tzinfo=ZoneInfo("Europe/Berlin"))
    bench.ask(control.SetTime(to=local))
    return state(bench)


@pytest.fixture
def office(bench):
    bench.install(MEMBERS, schedule=WEEKDAYS, holidays=(date(2030, 6, 5),))
    assert state(bench) == "unlocked"
    return bench


def test_it_ends_on_time_skips_a_holiday_and_outlives_a_restart(office):
    office.restart()
    assert at(office, "2030-06-04 16:59:58") == "unlocked"
    office.run(2)
    assert state(office) == "outside_hours"
    assert at(office, "2030-06-05 12:00") == "holiday"
    assert at(office, "2030-06-06 09:00") == "unlocked"
    reasons = [event["reason"] for event in office.events("schedule")]
    assert reasons[-4:] == [None, "outside_hours", "holiday", None]


def test_the_relay_does_not_chatter_while_it_is_renewed(office):
    office.run(12)
    office.ask(control.HoldOpen(seconds=0))
    assert [change.high for change in office.pins.header.transitions(17)] == [False, True]


def test_first_in_waits_for_a_member_each_day(bench):
    bench.install(MEMBERS, schedule=WEEKDAYS, first_in=True)
    assert [bench.present(2), bench.present(3), state(bench)] == [None, "no_match", "first_in"]
    assert [bench.present(1), state(bench)] == [None, "unlocked"]
    bench.restart()
    assert state(bench) == "unlocked"
    at(bench, "2030-06-05 00:30")
    assert [bench.present(1), at(bench, "2030-06-05 09:00")] == [None, "first_in"]
    at(bench, "2030-06-06 08:00")
    assert [bench.present(1), state(bench)] == [None, "outside_hours"]
    assert at(bench, "2030-06-06 09:00") == "unlocked"


def test_a_member_who_was_refused_is_not_the_first_in(bench):
    bench.install({1: Terms(hours=())}, schedule=WEEKDAYS, first_in=True)
    assert [bench.present(1), state(bench)] == ["outside_hours", "first_in"]


def test_a_lockdown_locks_it_at_once(office):
    office.ask(control.Lockdown(on=True))
    assert not office.pins.read(17)
    assert state(office) == "lockdown"
    office.ask(control.Lockdown(on=False))
    assert state(office) == "unlocked"


def test_tampering_locks_it_until_the_alarm_is_cleared(office):
    for shut in (False, True):
        office.pins.header.set_contact(5, shut)
        assert state(office) == "tamper"


def test_an_untrusted_clock_locks_it(office, clocks):
    clocks.rtc_began = None
    office.run(6)
    assert state(office) == "clock_untrusted"


def test_a_door_that_observes_or_has_a_panel_is_never_unlocked(office):
    office.restart(observe_only=True)
    assert state(office) == "observe_only"
    office.restart(output="osdp")
    assert state(office) is None


def test_a_door_without_its_camera_is_locked(office):
    office.camera.stage.break_camera("vanish")
    office.run(1)
    assert state(office) == "out_of_service"


def test_a_hung_loop_locks_it_however_often_the_status_is_asked(office, monkeypatch):
    monkeypatch.setattr("device.outputs.wiring.LEASE_SECONDS", 0.3)
    office.run(1)
    for _ in range(10):
        office.status()
        time.sleep(0.1)
    assert not office.pins.read(17)
    office.clocks.sleep(6)
    assert office.status()["schedule"] == "out_of_service"


def test_an_order_locks_it_for_the_rest_of_today_across_a_restart(office):
    office.ask(control.HoldOpen(seconds=600))
    assert office.ask(control.LockToday())["locked_today"]
    office.restart()
    assert [state(office), office.present(1)] == ["locked_today", None]
    assert at(office, "2030-06-06 09:00") == "unlocked"
    office.ask(control.LockToday())
    assert state(office) == "locked_today"
    office.ask(control.LockToday(on=False))
    assert state(office) == "unlocked"


def test_an_order_that_is_given_at_an_unknown_time_holds_once_it_is_known(office, clocks):
    clocks.rtc_began = None
    office.restart()
    assert office.ask(control.LockToday())["locked_today"]
    assert at(office, "2030-06-06 12:00") == "locked_today"
    assert at(office, "2030-06-07 12:00") == "unlocked"
