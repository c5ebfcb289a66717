"""What only the whole process decides: which outputs exist, and what holds before it is ready."""

import tempfile
import zlib
from pathlib import Path

import cv2
import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from device.formats import control
from device.formats.keys import door_id, parse_door_key, show_key
from device.formats.members import Terms
from device.outputs.osdp_key import store_key
from device.outputs.simulated_panel import SimulatedPanel
from tests.support.galleries import sealed
from tests.support.rig import Rig
from tests.support.wire_panel import WirePanel

TAMPER = 16
# The lid is opened and shut while the pipeline loads, and then the power is cut.
MEDDLING = """
import os, pathlib, sys, time
def meddle(event, arguments):
    if event == "import" and arguments[0] == "device.daemon.runtime.assembly":
        contact, memory = pathlib.Path({contact!r}), pathlib.Path({memory!r})
        contact.unlink()
        deadline = time.monotonic() + 30
        while b'"tampered":true' not in memory.read_bytes() and time.monotonic() < deadline:
            time.sleep(0.01)
        contact.touch()
        os._exit(9)
sys.addaudithook(meddle)
"""


@pytest.fixture
def rig():
    with tempfile.TemporaryDirectory() as short, Rig(Path(short), options=["--cropped"]) as rig:
        yield rig


def test_tampering_during_start_up_is_kept_and_told_to_the_panel(rig):
    with SimulatedPanel() as panel:
        rig.configure(f'output = "osdp"\npins.tamper = {TAMPER}\nosdp.port = "{panel.port}"')
        rig.header.set_contact(TAMPER, True)
        contact = rig.folder / "stage" / "closed-contacts" / str(TAMPER)
        rig.launch(MEDDLING.format(contact=str(contact), memory=str(rig.state / "memory")))
        assert rig.process.wait(60) == 9
        store_key(rig.state / "osdp.key", panel.key)
        assert rig.start()["alarms"] == ["tamper"]
        panel.connect()
        assert panel.tamper(30) is True
        rig.ask(control.ClearAlarms())
        assert panel.tamper(30) is False


def test_the_panel_is_told_a_serial_number_made_from_the_doors_key(rig):
    with WirePanel() as panel:
        rig.configure(f'output = "osdp"\nosdp.port = "{panel.port}"')
        name = door_id(parse_door_key(rig.start()["key"]))
        rig.ask(control.PairPanel(seconds=60))
        assert panel.find()[5:9] == zlib.crc32(name.encode()).to_bytes(4, "little")


def test_an_observing_door_never_drives_its_relay(rig, contents_of, palm_crop):
    rig.configure('output = "relay"\nobserve_only = true')
    site, door = Ed25519PrivateKey.generate(), parse_door_key(rig.start()["key"])
    rig.ask(control.Pair(site_key=show_key(site.public_key())))
    rig.ask(control.Install(), sealed(contents_of({1: Terms()}), 1, site, door))
    cv2.imwrite(str(rig.folder / "palm.png"), palm_crop(1, 2))
    event = rig.present([rig.folder / "palm.png"])
    assert (event["decision"], event["observe_only"]) == ("granted", True)
    for order in (control.Unlock(), control.HoldOpen(seconds=60)):
        with pytest.raises(control.ControlError, match="only observes"):
            rig.ask(order)
    rig.stop()
    assert not rig.pulses()
