"""A real daemon, with libosdp's reader as its keypad on a pseudo-terminal."""

import tempfile
import time
from dataclasses import replace
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import cv2
import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from osdp import LEDColor

from device.formats import control
from device.formats.keys import parse_door_key, show_key
from device.formats.members import Terms
from device.formats.revocations import Ledger, Revocation
from device.formats.rules import DoorRules, Mode, pin_verifier
from device.outputs.keypad.simulated import SimulatedKeypad
from tests.support.galleries import sealed
from tests.support.rig import RELAY, Rig, until

ADA, BOB, GUEST = "481516", "0234242", "909091"
MEMBERS = {
    1: Terms(card=101, pin=pin_verifier("salt", ADA)),
    2: Terms(card=102, pin=pin_verifier("salt", BOB)),
    3: Terms(card=103),
    4: Terms(pin=pin_verifier("salt", GUEST), visitor=True),
}
SECOND_FACTOR_SECONDS = 5
AWAITING = "awaiting_second_factor"


class Entrance:
    def __init__(self, rig, keypad, contents):
        self.rig, self.keypad, self._contents = rig, keypad, contents
        self._site, self._numbers = Ed25519PrivateKey.generate(), count(1)
        self._door = parse_door_key(rig.start()["key"])
        rig.ask(control.Pair(site_key=show_key(self._site.public_key())))

    def set_mode(self, mode):
        contents = replace(self._contents, rules=DoorRules(mode=mode, pin_salt="salt"))
        gallery = sealed(contents, next(self._numbers), self._site, self._door)
        self.rig.ask(control.Install(), gallery)
        self.await_keypad()

    def await_keypad(self):
        until(lambda: "keypad" not in self.rig.status()["faults"])
        time.sleep(1)  # in case a busy machine has broken the polling just now

    def enter(self, what):
        """Show a card, a PIN or Ada's palm. The relay must follow the log."""
        rig = self.rig
        until(lambda: not rig.header.level(RELAY))
        before, pulses = rig.status()["last_event"], len(rig.pulses())
        if what == "palm":
            event = rig.present([rig.folder / "palm.png"])
        else:
            self.keypad.card(what) if isinstance(what, int) else self.keypad.type(what + "#")
            event = until(lambda: rig.events("credential", before))[0]
        assert len(rig.pulses()) - pulses == (event["decision"] == "granted")
        return event["reason"] or event["decision"]


@pytest.fixture(scope="module")
def entrance(contents_of, palm_crop):
    enrolled = contents_of({1: Terms(), 2: Terms()})
    contents = replace(enrolled, members=MEMBERS, made_at=datetime.now(UTC))
    with tempfile.TemporaryDirectory() as short, SimulatedKeypad() as keypad:
        config = f"""output = "relay"
            keypad.port = "{keypad.port}"
            keypad.second_factor_seconds = {SECOND_FACTOR_SECONDS}"""
        with Rig(Path(short), config, options=["--cropped"]) as rig:
            cv2.imwrite(str(rig.folder / "palm.png"), palm_crop(1, 2))
            entrance = Entrance(rig, keypad, contents)
            assert "not paired" in rig.status()["faults"]["keypad"]
            rig.command("pair-keypad")
            yield entrance
            kept = [path.read_bytes() for path in rig.state.iterdir() if path.is_file()]
            said = b"".join([*kept, rig.said().encode()])
            assert not any(pin.encode() in said for pin in (ADA, BOB, GUEST))


def test_a_card_or_a_pin_opens_and_a_revoked_card_does_not(entrance):
    entrance.set_mode(Mode.ANY)
    assert [entrance.enter(what) for what in (103, GUEST, 999)] == ["granted"] * 2 + ["no_match"]
    entrance.rig.ask(control.Revocations(), Ledger(frozenset({Revocation(3, 1)})).pack())
    assert entrance.enter(103) == "revoked"
    lights = [getattr(one, "temporary", None) for one in [*entrance.keypad.commands]]
    assert {light.on_color for light in lights if light} == {LEDColor.Green, LEDColor.Red}


def test_a_second_factor_opens_unless_it_is_anothers_or_late(entrance):
    entrance.set_mode(Mode.PALM_AND_CARD)
    assert [entrance.enter("palm"), entrance.enter(101)] == [AWAITING, "granted"]
    entrance.set_mode(Mode.PALM_AND_PIN)
    assert [entrance.enter("palm"), entrance.enter(ADA)] == [AWAITING, "granted"]
    assert [entrance.enter("palm"), entrance.enter(BOB)] == [AWAITING, "other_person"]
    assert entrance.enter("palm") == AWAITING
    time.sleep(SECOND_FACTOR_SECONDS)
    assert entrance.enter(ADA) == AWAITING


def test_an_unplugged_keypad_is_a_fault_and_what_it_kept_never_opens(entrance):
    rig, keypad = entrance.rig, entrance.keypad
    entrance.set_mode(Mode.ANY)
    before, pulses = rig.status()["last_event"], len(rig.pulses())
    keypad.cable.plugged_in = False
    keypad.card(101)
    keypad.type(ADA + "#")
    until(lambda: "keypad" in rig.status()["faults"])
    assert entrance.enter("palm") == "granted"
    keypad.cable.plugged_in = True
    entrance.await_keypad()
    assert entrance.enter(102) == "granted"
    assert (len(rig.events("credential", before)), len(rig.pulses()) - pulses) == (1, 2)
