"""Against libosdp's real control panel on a pseudo-terminal, and so in real time."""

import math
import stat
import time

import osdp
import pytest
from osdp import commands

from device.outputs import osdp_reader
from device.outputs.cards import FORMATS, CardError
from device.outputs.events import Event
from device.outputs.osdp_key import DEFAULT_KEY, store_key
from device.outputs.osdp_reader import OsdpReader
from device.outputs.settings import OsdpSettings, PinSettings
from device.outputs.simulated_panel import SimulatedPanel

PINS = PinSettings(tamper=16)


def soon(condition, seconds=10):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.01)
    return True


@pytest.fixture
def panel():
    with SimulatedPanel() as panel:
        yield panel


@pytest.fixture
def key_path(tmp_path):
    return tmp_path / "panel.key"


@pytest.fixture
def start(panel, panel_wiring, key_path):
    readers = []

    def start(**settings):
        settings = OsdpSettings(**{"port": panel.port, "facility_code": 7, **settings})
        readers.append(OsdpReader(settings, key_path, panel_wiring))
        return readers[-1]

    yield start
    for reader in readers:
        reader.close()


@pytest.fixture
def connect(start, panel, key_path):
    def connect(**settings):
        store_key(key_path, panel.key)
        reader = start(**settings)
        panel.connect()
        assert panel.tamper() is False  # the first thing that a reader says
        return reader

    return connect


def test_pairs_keeps_the_key_and_serves_after_a_restart(start, panel, key_path):
    reader = start()
    assert not reader.paired
    reader.pair(30)
    panel.pair()
    assert soon(lambda: reader.online)
    assert reader.events() == [Event.PANEL_PAIRED, Event.PANEL_ONLINE]
    assert not reader.pairing
    assert key_path.read_bytes() == panel.key
    assert stat.S_IMODE(key_path.stat().st_mode) == 0o600
    assert reader.send(41)
    reader.close()

    reader = start()
    assert soon(lambda: reader.online)
    assert reader.send(42)
    assert [panel.card(), panel.card()] == [(7, 41), (7, 42)]


@pytest.mark.parametrize("bits", FORMATS)
def test_sends_each_card_format(connect, panel, bits):
    reader, largest = connect(card_bits=bits), FORMATS[bits].largest_number
    assert reader.send(largest)
    assert panel.card() == (7, largest)
    with pytest.raises(CardError, match=f"{bits}-bit"):
        reader.send(largest + 1)


@pytest.mark.parametrize("key", [None, b"another panel's!"])
def test_a_panel_without_the_key_gets_no_card_and_cannot_pair(start, panel, key_path, key):
    ours, panel.key = panel.key, key
    store_key(key_path, ours)
    reader = start()
    panel.pair() if key else panel.connect()
    assert not soon(lambda: reader.online, 1.0)
    assert not reader.send(1)
    assert panel.card(0.1) is None
    assert key_path.read_bytes() == ours


def test_pairing_ends_by_itself_and_the_old_key_stays(start, panel, key_path):
    store_key(key_path, panel.key)
    reader = start()
    reader.pair(0.1)
    assert not reader.send(1)
    assert soon(lambda: not reader.pairing)
    panel.connect()
    assert soon(lambda: reader.online)
    assert reader.events() == [Event.PAIRING_EXPIRED, Event.PANEL_ONLINE]


def test_a_key_that_cannot_be_kept_is_refused(start, panel, monkeypatch, caplog):
    def full_disk(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(osdp_reader, "store_key", full_disk)
    reader = start()
    reader.pair(30)
    panel.pair()
    assert soon(lambda: "No space left" in caplog.text)
    assert not reader.paired
    assert not reader.send(1)


def test_the_panel_may_change_its_key(connect, panel, key_path):
    connect()
    panel.command(commands.Keyset(data=b"the panel's next"))
    assert soon(lambda: key_path.read_bytes() == b"the panel's next")
    panel.key = b"the panel's next"
    panel.connect()
    assert panel.wait_online()


@pytest.mark.parametrize("key", [b"half", bytes(16), DEFAULT_KEY])
def test_a_damaged_or_public_key_asks_for_pairing(start, key_path, key):
    key_path.write_bytes(key)
    reader = start()
    assert not reader.paired
    assert "pair with the panel again" in reader.problem


def test_a_read_made_while_the_panel_is_away_is_never_delivered(connect, panel):
    reader = connect(collect_seconds=0.4)
    panel.disconnect()
    time.sleep(0.1)  # for the reader to answer the last poll
    assert reader.online  # as libosdp believes for another 8 s
    assert not reader.send(1)
    panel.connect()
    assert panel.wait_online()
    assert soon(lambda: reader.send(2))
    assert panel.card() == (7, 2)


def test_a_read_lost_on_the_wire_is_not_repeated_late(connect, panel):
    reader = connect(collect_seconds=0.3)
    panel.cable.longest_reply = 24  # an acknowledgement gets through, and a card does not
    assert not reader.send(1)
    panel.cable.longest_reply = math.inf
    assert panel.card(2.5) is None  # the panel asks again about once a second


def test_the_panel_drives_the_light_and_the_buzzer(connect, panel, header):
    connect()
    panel.led("red")
    assert soon(lambda: header.level(PINS.red) and not header.level(PINS.blue))
    panel.led("green", 0.3)
    panel.buzz(2)
    assert soon(lambda: [t.high for t in header.transitions(PINS.green)] == [False, True, False])
    assert soon(lambda: [t.high for t in header.transitions(PINS.buzzer)].count(False) == 3)
    assert soon(lambda: header.level(PINS.red))


def test_the_panel_hears_of_tampering_and_gets_no_card_meanwhile(connect, panel, header):
    reader = connect()
    header.set_contact(PINS.tamper, False)
    assert panel.tamper() is True
    assert not reader.send(1)
    panel.command(commands.Status(type=osdp.StatusReportType.Local))
    assert panel.tamper() is True
    header.set_contact(PINS.tamper, True)
    assert panel.tamper() is False


def test_an_adapter_that_is_unplugged_comes_back(start, key_path, tmp_path, monkeypatch):
    monkeypatch.setattr(osdp_reader, "REOPEN_SECONDS", 0.05)
    port = tmp_path / "ttyUSB0"
    store_key(key_path, bytes(range(1, 17)))
    reader = start(port=str(port))
    for number in (1, 2):
        assert soon(lambda: reader.problem and str(port) in reader.problem)
        assert not reader.send(9)
        with SimulatedPanel() as panel:
            port.symlink_to(panel.port)
            panel.connect()
            assert soon(lambda: reader.online)
            assert reader.send(number)
            assert panel.card() == (7, number)
            port.unlink()
