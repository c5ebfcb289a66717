"""Against a panel written from the wire format, on a bus with seven other readers."""

import struct
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from device.outputs import osdp_reader
from device.outputs.cards import FORMATS
from device.outputs.events import Event
from device.outputs.osdp_key import store_key
from device.outputs.osdp_reader import OsdpReader
from device.outputs.settings import OsdpSettings, PinSettings
from tests.support import wire_panel as wire
from tests.support.rig import until
from tests.support.wire_panel import WirePanel

PINS = PinSettings(tamper=16)
ACKED = wire.ACK, b""
RED, GREEN = 1, 2


def led(temporary=(0,) * 6, permanent=(0,) * 5):
    """Each part is a control code, on and off times, on and off colours, and perhaps a timer."""
    return struct.pack("<2B5BH5B", 0, 0, *temporary, *permanent)


def card(number):
    return wire.RAW, bytes([0, 1, 26, 0]) + FORMATS[26].encode(1, number)


def read_card(reader, panel, number):
    """What the panel hears of it."""
    with ThreadPoolExecutor() as pool:
        sending, heard = pool.submit(reader.send, number), []
        while not sending.done():
            heard.append(panel.ask(wire.POLL))
    assert sending.result()
    return [reply for reply in heard if reply[0] == wire.RAW]


@pytest.fixture
def panel():
    with WirePanel(others=7) as panel:
        yield panel


@pytest.fixture
def start(panel, panel_wiring, tmp_path):
    """Starting a reader stops the one before it."""
    readers = []

    def start(door_id="", **settings):
        if readers:
            readers.pop().close()
        settings = OsdpSettings(**{"port": panel.port, "collect_seconds": 3, **settings})
        readers.append(OsdpReader(settings, tmp_path / "osdp.key", panel_wiring, door_id))
        return readers[0]

    yield start
    readers.pop().close()


@pytest.fixture
def reader(start, panel, tmp_path):
    store_key(tmp_path / "osdp.key", panel.key)
    reader = start()
    panel.connect()
    assert panel.ask(wire.POLL) == (wire.LSTATR, b"\0\0")
    return reader


@pytest.fixture
def repaired(reader, panel):
    """A reader whose session has had a command repaired, and so is signed twice from now on."""
    assert panel.ask(wire.LED, led(permanent=(1, 0, 0, RED, 0))) == ACKED
    return reader


@pytest.mark.parametrize("checksum", [False, True])
def test_a_card_goes_out_once_and_encrypted(reader, panel, checksum):
    panel.checksum = checksum
    assert read_card(reader, panel, 4660) == [card(4660)]


def test_the_session_outlasts_a_flood_of_other_readers_packets_and_noise(reader, panel):
    for _ in range(60):  # 12 kB, which is twelve seconds of a bus at 9600 baud
        panel.poll_others()
    for address in (0, 1):
        panel.write(wire.frame(address, 1, b"\x60")[:-1] + b"?")  # damaged
        panel.write(wire.frame(address, 1, bytes(100))[:20])  # cut short
    panel.write(b"\xff" + panel.received)  # some adapters echo
    assert read_card(reader, panel, 7) == [card(7)]
    assert reader.events() == [Event.PANEL_ONLINE]


def test_a_command_may_come_a_byte_at_a_time(reader, panel):
    for byte in panel.command(wire.POLL):
        panel.write(bytes([byte]))
        time.sleep(0.002)
    assert panel.reply() == ACKED


def test_a_reader_that_was_held_up_does_not_talk_over_the_others(reader, panel):
    with reader._lock:
        panel.write(panel.command(wire.POLL))
        time.sleep(0.25)
        panel.poll_others()
        time.sleep(0.05)
    assert panel.hear(0.3) is None
    panel.write(panel.sent)
    assert panel.reply() == ACKED


def test_status_is_encrypted_also_straight_after_the_handshake(reader, panel, header, panel_wiring):
    header.set_contact(PINS.tamper, False)
    until(lambda: panel_wiring.tampered)
    panel.connect()
    assert panel.ask(wire.LSTAT) == (wire.LSTATR, b"\1\0")
    assert panel.received[5:7] == b"\x02\x18"
    assert panel.ask(wire.RSTAT) == (wire.RSTATR, b"\2")


def test_status_is_answered_while_a_card_waits(reader, panel):
    with ThreadPoolExecutor() as pool:
        sending = pool.submit(reader.send, 9)
        until(lambda: reader._read)
        assert panel.ask(wire.LSTAT) == (wire.LSTATR, b"\0\0")
        assert [panel.ask(wire.POLL), panel.ask(wire.POLL)] == [card(9), ACKED]
    assert sending.result()


def test_no_ordinary_command_costs_the_session(reader, panel):
    assert panel.ask(wire.RSTAT) == (wire.RSTATR, b"\0")
    assert panel.ask(wire.MFG, b"\x0a\x00\x17 of its own") == ACKED
    assert panel.set_bus(9, 38400) == (0, 9600)  # outside pairing
    assert panel.reader_baud == 9600
    assert read_card(reader, panel, 1) == [card(1)]


def test_doors_differ_in_their_serial_numbers_and_keep_them(reader, start, panel):
    seen = []
    for door_id in ("abcdefgh", "abcdefgi", "abcdefgh"):
        start(door_id)
        serial_number = panel.find()[5:9]
        panel.connect()
        seen.append((serial_number, panel.uid))
    assert seen[0] == seen[2]
    assert all(one != other for one, other in zip(seen[0], seen[1], strict=True))


@pytest.mark.parametrize("secure", [False, True])
def test_a_new_address_and_speed_are_obeyed_in_pairing_and_kept(start, panel, secure):
    reader = start()
    reader.pair(30)
    panel.connect(wire.DEFAULT_KEY) if secure else panel.find()
    assert panel.set_bus(9, 1234) == (0, 9600)  # no such speed
    assert panel.set_bus(9, 38400) == (9, 38400)
    assert panel.ask(wire.POLL) == ACKED
    assert panel.reader_baud == 38400
    panel.connect(wire.DEFAULT_KEY)
    panel.set_key(panel.key)
    for _ in range(2):
        panel.connect()
        assert panel.ask(wire.POLL)[0] == wire.LSTATR
        assert read_card(reader, panel, 5) == [card(5)]
        assert panel.reader_baud == 38400
        reader = start()

    assert start(address=3).bus.address == 3  # a change of the config ends the panel's choice
    assert start().bus == OsdpSettings().bus


def test_an_address_that_cannot_be_kept_is_not_taken(start, panel, monkeypatch):
    def full_disk(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(osdp_reader, "store_bus", full_disk)
    start().pair(30)
    panel.find()
    assert panel.set_bus(9, 9600) == (0, 9600)
    assert panel.ask(wire.POLL) == ACKED


@pytest.mark.parametrize("text", ["", '{"format": 2}'])
def test_a_damaged_address_asks_for_pairing_which_mends_it(start, panel, tmp_path, text):
    store_key(tmp_path / "osdp.key", panel.key)
    (tmp_path / "osdp.json").write_text(text)
    reader = start()
    assert "pair with the panel again" in reader.problem
    reader.pair(30)
    panel.connect(wire.DEFAULT_KEY)
    panel.set_key(panel.key)
    assert start().paired


def test_a_light_with_no_times_is_steady(repaired, panel, header):
    until(lambda: header.level(PINS.red))
    assert panel.ask(wire.LED, led() + led(temporary=(2, 0, 0, GREEN, 0, 600))) == ACKED
    until(lambda: header.level(PINS.green) and not header.level(PINS.red))
    assert panel.ask(wire.LED, led()) == ACKED
    assert read_card(repaired, panel, 3) == [card(3)]
    assert [change.high for change in header.transitions(PINS.green)] == [False, True]


def test_a_tone_with_no_length_is_silence(reader, panel, header):
    assert panel.ask(wire.BUZ, bytes([0, 2, 10, 0, 0])) == ACKED
    until(lambda: header.level(PINS.buzzer))
    assert panel.ask(wire.BUZ, bytes(5)) == ACKED
    until(lambda: not header.level(PINS.buzzer))


def test_a_repaired_session_repeats_a_lost_reply(repaired, panel):
    with ThreadPoolExecutor() as pool:
        sending = pool.submit(repaired.send, 9)
        until(lambda: repaired._read)
        panel.write(panel.command(wire.POLL))
        lost = panel.hear()
        panel.write(panel.sent)
        assert panel.reply() == card(9)
        assert panel.received == lost
        assert panel.ask(wire.POLL) == ACKED
    assert sending.result()


def test_a_repaired_session_ends_at_a_command_with_a_wrong_mac(repaired, panel, header):
    panel.session.mac1 = bytes(16)
    assert panel.ask(wire.LED, led(permanent=(1, 0, 0, GREEN, 0))) == (wire.NAK, b"\x06")
    until(lambda: not repaired.online)
    assert not any(change.high for change in header.transitions(PINS.green))


def test_commands_are_repaired_under_the_panels_next_key_too(repaired, panel, tmp_path):
    panel.set_key(b"the panel's next")
    panel.connect()
    assert panel.ask(wire.LED, led(permanent=(1, 0, 0, RED, 0))) == ACKED
    assert (tmp_path / "osdp.key").read_bytes() == b"the panel's next"
