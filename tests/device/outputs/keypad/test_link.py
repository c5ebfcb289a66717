"""Against libosdp's reader on a pseudo-terminal, in real time."""

import os
import time
from contextlib import closing

import pytest
from osdp import commands

from device.outputs.events import Event, Signal
from device.outputs.keypad.entries import Card, Pin
from device.outputs.keypad.feedback import ONCE_MORE
from device.outputs.keypad.link import OFFLINE, UNPAIRED, Keypad
from device.outputs.keypad.settings import KeypadSettings
from device.outputs.keypad.simulated import SimulatedKeypad
from device.outputs.osdp_bus.packets import START, Packet
from device.outputs.osdp_key import is_usable, store_key
from tests.support.rig import until

KEY = bytes(range(1, 17))
BUSY = 0x79


@pytest.fixture
def key_path(tmp_path):
    return tmp_path / "keypad.key"


def link(device, key_path):
    return closing(Keypad(KeypadSettings(port=device.port), key_path))


@pytest.fixture
def paired(key_path):
    store_key(key_path, KEY)
    with SimulatedKeypad(KEY) as device, link(device, key_path) as keypad:
        until(lambda: keypad.online)
        yield device, keypad


def entries_up_to_a_fresh_card(device, keypad):
    """All that comes through before a card that is shown now, and again until it is taken."""
    taken, deadline = [], time.monotonic() + 60
    while Card(9) not in taken:
        assert time.monotonic() < deadline, "the keypad did not come back"
        device.card(9)
        for _ in range(30):
            time.sleep(0.05)
            if Card(9) in (taken := taken + keypad.entries()):
                break
    return [entry for entry in taken if entry != Card(9)]


def await_once_more(device, keypad):
    """The log is told of a dropped entry, and so is the person at the keypad."""
    until(lambda: Event.ENTRY_DROPPED in keypad.events(), 20)
    until(lambda: ONCE_MORE[1] in [*device.commands])


def test_a_new_keypad_takes_a_key_only_in_pairing_and_keeps_it_over_a_restart(key_path):
    with SimulatedKeypad() as device:
        with link(device, key_path) as keypad:
            time.sleep(0.3)
            assert (keypad.failure, device.key) == (UNPAIRED, None)
            keypad.pair(60)
            device.card(7)
            until(lambda: keypad.online)
            assert keypad.events()[:2] == [Event.KEYPAD_PAIRED, Event.KEYPAD_ONLINE]
            assert keypad.entries() == []
        assert is_usable(device.key)
        assert (key_path.read_bytes(), key_path.stat().st_mode & 0o777) == (device.key, 0o600)
        with link(device, key_path) as keypad:
            until(lambda: keypad.online)


@pytest.mark.parametrize(
    "impostor", [{"key": bytes(range(2, 18))}, {}, {"secure": False}], ids=["other", "new", "plain"]
)
def test_a_keypad_without_the_doors_key_is_not_heard_and_is_not_given_it(key_path, impostor):
    store_key(key_path, KEY)
    with SimulatedKeypad(**impostor) as device, link(device, key_path) as keypad:
        for _ in range(4):
            device.card(7)
            time.sleep(0.4)
        assert (keypad.entries(), keypad.failure) == ([], OFFLINE)
        assert device.key != KEY


def test_a_keypad_that_speaks_only_plain_text_does_not_pair_and_the_old_key_stays(key_path):
    store_key(key_path, KEY)
    with SimulatedKeypad(secure=False) as device, link(device, key_path) as keypad:
        keypad.pair(1.5)
        device.card(7)
        assert until(keypad.events) == [Event.PAIRING_EXPIRED]
        assert (keypad.entries(), key_path.read_bytes()) == ([], KEY)


def test_cards_pins_and_tampering_come_in_and_lights_and_beeps_go_out(paired):
    device, keypad = paired
    device.type("99*0123456#")
    assert until(keypad.entries) == [Pin("0123456")]
    device.card(1234)
    assert until(keypad.entries) == [Card(1234)]
    device.tamper(True)
    until(lambda: keypad.tampered)
    for signal in (Signal.GRANTED, Signal.REFUSED, Signal.SECOND_FACTOR):
        device.commands.clear()
        keypad.show(signal)
        until(lambda: {type(one) for one in [*device.commands]} == {commands.LED, commands.Buzzer})


@pytest.mark.parametrize("seconds", [0.4, 3])
def test_what_was_read_while_it_was_unplugged_is_dropped(paired, seconds):
    device, keypad = paired
    device.cable.plugged_in = False
    device.card(7)
    device.type("123456#")
    device.card(8)
    time.sleep(seconds)
    device.cable.plugged_in = True
    await_once_more(device, keypad)
    assert entries_up_to_a_fresh_card(device, keypad) == []


def test_a_break_that_loses_no_key_spoils_neither_a_pin_nor_its_answer(paired, monkeypatch):
    device, keypad = paired
    device.type("123")
    until(lambda: keypad._digits._digits == "123")
    read, lost = device.cable.read, []

    def lose_one_poll(most):
        if (data := read(most)) and not lost:
            lost.append(data)
            return b""
        return data

    monkeypatch.setattr("device.outputs.keypad.entries.PAUSE_SECONDS", 60)
    monkeypatch.setattr("device.outputs.keypad.session.SILENT_SECONDS", 60)
    monkeypatch.setattr(device.cable, "read", lose_one_poll)
    until(lambda: not keypad._session.live)
    keypad.show(Signal.SECOND_FACTOR)
    until(lambda: commands.Buzzer in map(type, [*device.commands]), 15)
    device.type("456#")
    assert until(keypad.entries) == [Pin("123456")]


def test_what_was_read_while_the_line_said_busy_is_dropped(paired, monkeypatch):
    """That reply needs no key, so it shows nothing about the keypad."""
    device, keypad = paired
    read = device.cable.read

    def say_busy(most):
        if (data := read(most)) and (poll := Packet.parse(data, data.index(START))):
            busy = Packet(poll.address | 0x80, poll.control & 0b100, b"", BUSY, b"")
            os.write(device._master, busy.encode())
        return b""

    with monkeypatch.context() as patch:
        patch.setattr(device.cable, "read", say_busy)
        device.card(7)
        time.sleep(1.5)
    assert entries_up_to_a_fresh_card(device, keypad) == []


def test_a_keypad_that_lost_its_power_comes_back(paired):
    device, keypad = paired
    device.restart()
    until(lambda: not keypad.online)
    assert entries_up_to_a_fresh_card(device, keypad) == []


def test_a_keypad_that_is_reset_in_the_middle_of_pairing_is_paired(key_path):
    with SimulatedKeypad(KEY) as device, link(device, key_path) as keypad:
        keypad.pair(60)
        time.sleep(1)
        device.key = None
        device.restart()
        until(lambda: keypad.online)
        assert key_path.read_bytes() == device.key


def test_an_entry_that_the_door_was_too_busy_to_take_is_dropped(paired, monkeypatch):
    device, keypad = paired
    monkeypatch.setattr("device.outputs.keypad.link.STALE_SECONDS", 0.01)
    device.card(7)
    until(lambda: keypad._entries)
    time.sleep(0.02)
    assert keypad.entries() == []
    await_once_more(device, keypad)


def test_a_missing_port_and_a_damaged_key_are_named(key_path):
    settings = KeypadSettings(port=str(key_path.with_name("ttyUSB9")))
    key_path.write_bytes(b"short")
    with closing(Keypad(settings, key_path)) as keypad:
        assert "pair the keypad again" in keypad.failure
        keypad.pair(60)
        until(lambda: "cannot use" in keypad.failure)
