import threading
from dataclasses import replace
from datetime import UTC, date, datetime

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from device.daemon.access.reading import Reading
from device.formats import control
from device.formats.control import ControlError
from device.formats.keys import show_key
from device.formats.members import DAY, Terms
from device.pipeline.match.model import Model

STRANGER = 3


def test_a_member_opens_and_a_stranger_does_not(bench):
    assert [bench.present(1), bench.present(STRANGER)] == [None, "no_match"]
    granted, refused = bench.events("presentation")
    assert [one["person"] for one in granted["candidates"]] == ["P-0000000001", "P-0000000002"]
    assert granted["candidates"][0]["score"] >= granted["threshold"]
    assert (len(granted["frames"]), len(refused["frames"]), refused["person"]) == (2, 5, None)
    assert granted["gallery"] == 1
    assert all(granted[key] for key in ("id", "model", "quality", "ms"))


def test_a_hand_that_stays_is_decided_once(bench):
    bench.show(1, stay=20)
    assert bench.unlocks == len(bench.events("presentation")) == 1


def test_a_palm_that_passes_as_two_people_is_nobodys(bench):
    contents = bench._contents
    twin = replace(contents({1: Terms()}).palms[0], id=12, person=2)
    bench._contents = lambda members: replace(
        contents(members), palms=[contents(members).palms[0], twin]
    )
    bench.install({1: Terms(), 2: Terms()})
    assert bench.present(1) == "ambiguous"


def test_hours_are_in_the_sites_time_zone(bench):
    noon, two = (Terms(hours=((DAY + 60 * h, DAY + 60 * h + 60),)) for h in (12, 14))
    bench.install({1: noon, 2: two})
    assert [bench.present(1), bench.present(2)] == ["outside_hours", None]


def test_hours_follow_the_wall_clock_into_winter(bench):
    one, two = (Terms(hours=((DAY + 60 * h, DAY + 60 * h + 60),)) for h in (13, 14))
    bench.install({1: one, 2: two})
    assert [bench.present(1), bench.present(2)] == ["outside_hours", None]
    bench.ask(control.SetTime(to=datetime(2030, 10, 29, 12, tzinfo=UTC)))
    assert [bench.present(1), bench.present(2)] == [None, "outside_hours"]


def test_a_clock_set_back_does_not_revive_a_pass(bench, clocks):
    bench.install({1: Terms(last_day=date(2030, 6, 3)), 2: Terms()})
    assert bench.present(1) == "expired"
    bench.run(61)
    clocks.rtc_began -= 2 * 86400
    bench.restart()
    assert "backwards" in bench.status()["faults"]["clock"]
    assert [bench.present(1), bench.present(2)] == ["clock_untrusted", None]
    assert not bench.ask(control.SetTime(to=datetime(2030, 6, 2, tzinfo=UTC)))["faults"]
    assert bench.present(1) is None


def test_someone_revoked_in_mid_presentation_is_refused(bench, monkeypatch):
    take = Reading.take
    monkeypatch.setattr(Reading, "take", lambda *a: (take(*a), bench.install({2: Terms()})))
    assert bench.present(1) == "removed"


def test_a_fault_in_deciding_leaves_the_door_locked_and_running(bench, monkeypatch):
    with monkeypatch.context() as broken:
        broken.setattr(Model, "votes", lambda *_: 1 / 0)
        assert bench.present(1) == "fault"
    assert bench.present(1) is None


def test_observe_only_logs_and_never_opens(bench):
    bench.restart(observe_only=True)
    assert bench.present(1) is None
    with pytest.raises(ControlError, match="only observes"):
        bench.ask(control.Unlock())
    assert bench.unlocks == 0


@pytest.mark.parametrize(("card", "reason"), [(None, "no_card"), (65536, "card_too_large")])
def test_a_card_that_a_panel_cannot_be_sent(bench, card, reason):
    bench.restart(output="osdp", observe_only=True)
    bench.install({1: Terms(card=card)})
    assert bench.present(1) == reason


def test_tampering_stops_unlocks_until_it_is_cleared(bench):
    header, alarm = bench.pins.header, bench.door.config.pins.alarm
    header.set_contact(5, False)
    bench.run(0.5)
    assert bench.present(1) == "tamper"
    with pytest.raises(ControlError, match="still open"):
        bench.ask(control.ClearAlarms())
    header.set_contact(5, True)
    bench.restart()
    assert bench.present(1) == "tamper"
    assert header.level(alarm)
    bench.ask(control.ClearAlarms())
    assert bench.present(1) is None
    assert not header.level(alarm)
    assert bench.events("input")[0]["event"] == "tamper"


def test_a_lockdown_outlives_a_restart(bench):
    bench.ask(control.Lockdown(on=True))
    bench.restart()
    assert bench.present(1) == "lockdown"
    with pytest.raises(ControlError, match="lockdown"):
        bench.ask(control.Unlock())
    bench.ask(control.Lockdown(on=False))
    bench.ask(control.Unlock())
    assert bench.unlocks == 1


def test_refusals_delay_then_alarm_across_a_restart(bench):
    bench.restart(presentation={"frames": 2})
    for _ in range(29):
        bench.show(STRANGER)
    bench.restart(presentation={"frames": 2})
    assert 8 < bench.status()["delay"] <= 10
    assert not bench.status()["alarms"]
    bench.show(STRANGER)
    assert bench.status()["alarms"] == ["refusals"]
    assert bench.present(1) is None  # late, but a stranger cannot lock members out
    *_, refused, granted = bench.events("presentation")
    assert 10 <= granted["time"] - refused["time"] < 11
    assert [event["alarm"] for event in bench.events("alarm")] == ["refusals"]


def test_a_retry_never_counts(bench):
    for _ in range(3):
        assert bench.present(1, screen=True) == "unanswered"
        assert bench.present(1, daylight=6) == "daylight"
    assert {event["decision"] for event in bench.events("presentation")} == {"retry"}
    assert bench.door.refusals.ages(0) == ()


def test_capture_returns_an_image_and_never_unlocks(bench):
    replies = []
    asking = threading.Thread(target=lambda: replies.append(bench.ask(control.Capture(count=2))))
    asking.start()
    while not bench.door.enrolment:
        bench.run(0.1)
    bench.show(1)
    bench.show(1, stay=5)
    asking.join()
    assert len(replies[0]["sizes"]) == 2
    assert (bench.unlocks, bench.events("presentation")) == (0, [])
    assert bench.present(1) is None


@pytest.mark.parametrize("fault", ["hang", "vanish", "repeat"])
def test_the_watchdog_is_fed_only_while_frames_come(bench, fault):
    bench.camera.stage.break_camera(fault)
    pings = bench.pings
    bench.run(5)
    assert (bench.pings, bench.status()["serving"]) == (pings, False)
    bench.camera.stage.break_camera(None)
    bench.run(2)
    assert bench.pings > pings
    assert bench.present(1) is None
    assert [e["raised"] for e in bench.events("fault") if e["fault"] == "camera"] == [True, False]


def test_a_camera_missing_from_the_start_is_not_restarted_every_few_seconds(bench):
    bench.camera.stage.break_camera("vanish")
    bench.restart()
    pings = bench.pings
    bench.run(30)
    assert bench.pings > pings
    bench.clocks.sleep(600)
    pings = bench.pings
    bench.run(5)
    assert bench.pings == pings


@pytest.mark.parametrize("end", ["order", "lockdown", "tamper", "another site", "restart"])
def test_what_ends_a_hold(bench, end):
    other = show_key(Ed25519PrivateKey.generate().public_key())
    relay = bench.door.config.pins.relay
    assert bench.ask(control.HoldOpen(seconds=3600))["held_open"] == 3600
    assert bench.pins.header.level(relay)
    {
        "order": lambda: bench.ask(control.HoldOpen(seconds=0)),
        "lockdown": lambda: bench.ask(control.Lockdown(on=True)),
        "tamper": lambda: bench.pins.header.set_contact(5, False),
        "another site": lambda: bench.ask(control.Pair(site_key=other, replace=True)),
        "restart": bench.restart,
    }[end]()
    bench.run(0.5)
    bench.pins.header.set_contact(5, True)
    bench.run(0.5)
    assert (bench.pins.header.level(relay), bench.status()["held_open"]) == (False, 0)
    assert len(bench.events("hold_ended")) == (end != "restart")
