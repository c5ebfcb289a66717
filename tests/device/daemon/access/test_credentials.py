"""The door's rules for cards and PINs, in simulated time, with a stand-in for the keypad's link."""

import json
from datetime import date, datetime

import pytest

from device.formats import control
from device.formats.members import DAY, Terms
from device.formats.revocations import Ledger, Revocation
from device.formats.rules import Mode, pin_verifier
from device.outputs.events import Signal
from device.outputs.keypad.entries import Card, Pin

ADA, BOB, WRONG = Pin("481516"), Pin("0234242"), Pin("777888")
MEMBERS = {
    1: Terms(card=101, pin=pin_verifier("salt", ADA.digits), unlock_seconds=20),
    2: Terms(card=102, pin=pin_verifier("salt", BOB.digits)),
}
AWAITING = "awaiting_second_factor"


class Link:
    failure, tampered = None, False

    def __init__(self):
        self.waiting, self.shown = [], []
        self.show = self.shown.append

    def entries(self):
        taken, self.waiting = self.waiting, []
        return taken

    def events(self):
        return []

    def rest(self, **light):
        self.light = light


class Office:
    def __init__(self, bench):
        self.bench = bench
        self.restart()

    def restart(self, **settings):
        self.bench.restart(**settings)
        self.keypad = self.bench.door.keypad = Link()

    def install(self, mode, members=MEMBERS, **rules):
        self.bench.install(members, mode=mode, pin_salt="salt", **rules)

    def show(self, *shown):
        """The reason or the decision for each of these entries, or palms by their owner."""
        return [self._show(one) for one in shown]

    def _show(self, one):
        bench, unlocks = self.bench, self.bench.unlocks
        if isinstance(one, int):
            bench.show(one)
        else:
            self.keypad.waiting.append(one)
            bench.run(0.1)
        event = bench.events("presentation" if isinstance(one, int) else "credential")[-1]
        opens = event["decision"] == "granted" and not event["observe_only"]
        assert bench.unlocks - unlocks == opens
        return event["reason"] or event["decision"]


@pytest.fixture
def office(bench):
    return Office(bench)


def test_by_default_no_card_or_pin_is_a_key(office):
    office.bench.install(MEMBERS, pin_salt="salt")
    assert office.show(Card(101), ADA, 1) == ["mode", "mode", "granted"]


def test_any_one_credential_opens_and_the_log_names_its_owner(office):
    office.install(Mode.ANY, MEMBERS | {3: Terms()})
    assert office.show(Card(102), ADA) == ["granted"] * 2
    assert office.bench.unlock_seconds == 20
    assert office.show(Card(7), Card(None, "parity"), WRONG) == ["no_match"] * 3
    logged = [(event["credential"], event["person"]) for event in office.bench.events("credential")]
    assert logged[:2] == [("card", "P-0000000002"), ("pin", "P-0000000001")]
    assert office.bench.events("presentation") == []
    assert office.keypad.shown == [Signal.GRANTED] * 2 + [Signal.REFUSED] * 3


def test_a_card_that_two_people_have_is_nobodys(office):
    office.install(Mode.ANY, {1: Terms(card=5), 2: Terms(card=5)})
    assert office.show(Card(5)) == ["ambiguous"]


def test_cards_and_pins_obey_holidays_validity_and_lockdown(office):
    members = {
        1: MEMBERS[1].model_copy(update={"last_day": datetime(2030, 6, 4, 14)}),
        2: MEMBERS[2].model_copy(update={"hours": ((0, 5 * DAY),)}),
    }
    office.install(Mode.ANY, members, holidays=(date(2030, 6, 4),))
    assert office.show(ADA, Card(102)) == ["expired", "holiday"]
    office.install(Mode.ANY)
    office.bench.ask(control.Lockdown(on=True))
    assert office.show(ADA, Card(102)) == ["lockdown"] * 2


def test_a_card_opens_while_the_camera_is_broken_and_never_while_observing(office):
    office.install(Mode.ANY)
    office.bench.camera.stage.break_camera("vanish")
    assert office.show(Card(101)) == ["granted"]
    office.restart(observe_only=True)
    assert (office.show(Card(101)), office.bench.unlocks) == (["granted"], 1)


@pytest.mark.parametrize(
    ("mode", "own", "others", "useless"),
    [(Mode.PALM_AND_PIN, ADA, BOB, Card(101)), (Mode.PALM_AND_CARD, Card(101), Card(102), ADA)],
)
def test_a_second_factor_is_the_same_persons_in_time_and_serves_once(
    office, mode, own, others, useless
):
    office.install(mode)
    assert office.show(1, own, own, 1) == [AWAITING, "granted"] * 2
    assert office.show(1, others, own, own) == [AWAITING, "other_person", AWAITING, AWAITING]
    assert office.show(2, useless) == [AWAITING, "mode"]
    office.show(1)
    office.bench.run(10)
    assert office.show(own) == [AWAITING]


def test_a_revocation_between_two_factors_holds(office):
    office.install(Mode.PALM_AND_PIN)
    office.show(1)
    office.bench.door.blocklist.merge(Ledger(frozenset({Revocation(1, 1)})))
    assert office.show(ADA) == ["revoked"]


def test_with_an_untrusted_clock_the_strictest_mode_holds(office, clocks):
    office.install(Mode.ANY, timed_modes=[(((0, DAY),), Mode.PALM_AND_PIN)])
    assert office.show(Card(101)) == ["granted"]
    clocks.rtc_began = None
    assert office.show(Card(101), 1, ADA) == ["mode", AWAITING, "granted"]


def test_guessing_is_slowed_and_alarmed_across_a_restart_and_blocks_no_palm_or_card(office):
    bench = office.bench
    office.install(Mode.ANY)
    assert office.show(*[WRONG] * 5, ADA, WRONG) == ["no_match"] * 5 + ["granted", "no_match"]
    assert office.show(ADA, ADA, ADA) == ["too_many_tries"] * 3
    assert len(bench.events("credential")) == 8
    for wait in (5, 10, 20):
        bench.clocks.sleep(wait)
        assert office.show(WRONG) == ["no_match"]
    office.restart()
    assert office.show(ADA, 1, Card(102)) == ["too_many_tries", "granted", "granted"]
    assert bench.status()["alarms"] == ["guessing"]
    assert bench.pins.read(bench.door.config.pins.alarm)
    assert office.keypad.light["slowed"]
    assert bench.ask(control.ClearAlarms())["alarms"] == []
    assert office.show(ADA) == ["granted"]


def test_a_stranger_at_the_keypad_cannot_block_a_palm_and_its_pin(office):
    office.install(Mode.PALM_AND_PIN)
    office.show(*[WRONG] * 6)
    assert office.show(ADA, 1, ADA) == ["too_many_tries", AWAITING, "granted"]


def test_guessing_after_a_palm_is_slowed_for_that_person_alone(office):
    office.install(Mode.PALM_AND_PIN)
    office.show(*[1, WRONG] * 6)
    assert office.show(1, ADA, 2, BOB) == [AWAITING, "too_many_tries", AWAITING, "granted"]


def test_trying_card_numbers_is_slowed_and_showing_one_card_again_is_not(office):
    office.install(Mode.ANY)
    assert set(office.show(*[Card(7)] * 8)) == {"no_match"}
    assert office.show(*map(Card, range(96, 102)))[-1] == "too_many_tries"


def test_no_pin_is_kept_or_logged_even_after_a_fault(office, monkeypatch, caplog):
    caplog.set_level("DEBUG")
    office.install(Mode.ANY)
    office.show(ADA, WRONG)
    monkeypatch.setattr("device.daemon.access.credentials.pin_verifier", lambda _, pin: {}[pin])
    assert office.show(BOB) == ["fault"]
    files = [path.read_bytes() for path in office.bench.folder.iterdir() if path.is_file()]
    kept = b"".join([*files, caplog.text.encode(), json.dumps(office.bench.status()).encode()])
    assert not any(pin.digits.encode() in kept for pin in (ADA, BOB, WRONG))


def test_a_mode_that_needs_a_missing_keypad_is_a_fault_and_stays_locked(bench):
    bench.install(MEMBERS, mode=Mode.PALM_AND_PIN)
    bench.show(1)
    assert (bench.unlocks, list(bench.status()["faults"])) == (0, ["keypad"])


def test_a_forced_door_is_an_alarm_in_the_status_and_the_log(bench):
    bench.pins.header.set_contact(6, True)
    bench.restart(pins={"door_contact": 6, "exit_button": 7})
    bench.pins.header.set_contact(6, False)
    bench.run(0.5)
    assert bench.status()["alarms"] == [bench.events("alarm")[-1]["alarm"]] == ["forced_open"]
    assert bench.ask(control.ClearAlarms())["alarms"] == []
