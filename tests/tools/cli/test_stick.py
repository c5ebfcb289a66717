import shutil

import pytest

from device.formats import control
from device.formats.control import ControlError
from tests.support import benched
from tests.support.benched import ADA, BO, CY

fleet = benched.fleet


@pytest.fixture
def usb(tmp_path):
    (tmp_path / "usb").mkdir()
    return tmp_path / "usb"


def test_a_stick_carries_a_push_out_and_the_log_back(palmgate, fleet, usb):
    shed = fleet.door("../x", networked=False)
    assert "stick write" in palmgate("push").err
    palmgate("stick", "write", usb)
    assert shed.plug(usb) == 0
    assert shed.present(BO) is None
    shutil.copytree(usb, old := fleet.folder / "old")

    palmgate("revoke", "Bo")
    palmgate("stick", "write", usb)
    assert shed.plug(usb) == 0
    assert sorted(path.suffix for path in usb.iterdir()) == [".bundle", ".reply"]
    assert not any(b'"kind"' in file.read_bytes() for file in usb.iterdir())
    assert "../x: current" in palmgate("stick", "read", usb).out
    assert palmgate.sql("SELECT count(*) FROM events") == [(len(shed.events()),)]
    assert palmgate("stick", "read", usb, "--json").lines[0]["new_events"] == 0
    assert "admit" not in palmgate("status").err

    assert "is older than" in palmgate("stick", "read", old).err
    assert shed.plug(old) == 1
    assert [shed.present(BO), shed.present(ADA)] == ["no_match", None]


def test_a_restored_site_replaces_nothing_by_stick_either(palmgate, fleet, usb):
    shed = fleet.door("shed", networked=False)
    restored = fleet.copy("restored")
    fleet.enrol("Cy", CY)
    palmgate("revoke", "Bo")
    palmgate("stick", "write", usb)
    shed.plug(usb)
    for _ in range(2):
        restored("stick", "write", usb)
    assert shed.plug(usb) == 1
    assert shed.present(CY) is None
    said = restored("stick", "read", usb, status=1).err
    assert "now hold here: Bo" in said
    assert "--overwrite" in said
    restored("stick", "write", usb, "--overwrite")
    assert shed.plug(usb) == 0
    assert [shed.present(CY), shed.present(BO)] == ["no_match", "no_match"]


def test_damaged_files_are_refused_and_change_nothing(palmgate, fleet, usb):
    shed = fleet.door("shed", networked=False)
    with pytest.raises(ControlError, match="there is no"):
        shed.plug(usb)
    assert "no door has written" in palmgate("stick", "read", usb, status=2).err
    palmgate("stick", "write", usb)
    (bundle,) = usb.iterdir()
    whole = bundle.read_bytes()
    for wrong in (b"", whole[:100], whole[:90_000], whole[:5000] + bytes(9) + whole[5009:]):
        bundle.write_bytes(wrong)
        with pytest.raises(ControlError):
            shed.plug(usb)
    assert shed.status()["gallery"] is None
    bundle.write_bytes(whole)
    shed.plug(usb)
    reply = bundle.with_suffix(".reply")
    reply.write_bytes(reply.read_bytes()[:-3])
    assert "cut short" in palmgate("stick", "read", usb, status=1).err


def test_a_door_that_may_have_taken_a_reinstatement_is_named_again(palmgate, fleet, usb):
    shed = fleet.door("shed", networked=False)
    palmgate("revoke", "Bo")
    palmgate("stick", "write", usb)
    shed.plug(usb)
    palmgate("stick", "read", usb)
    palmgate("reinstate", "Bo")
    palmgate("stick", "write", usb)
    shed.plug(usb)
    assert "shed STILL ADMITS Bo" in palmgate("revoke", "Bo").err
    assert shed.present(BO) is None


def test_a_door_with_no_network_is_rekeyed_by_hand(palmgate, fleet, usb):
    shed, file = fleet.door("shed", networked=False), fleet.folder / "shed.gallery"
    stolen = fleet.copy("stolen")
    assert "can still command: shed" in palmgate("rekey", "--yes", status=2).out
    assert "lost laptop" in palmgate("status").out
    key = palmgate("rekey", "--by-hand", "shed", file).out.split()[-2]
    shed.ask(control.Rekey(site_key=key), file.read_bytes())
    assert "Every door obeys" in palmgate("rekey", "--done", "shed").out
    assert "lost laptop" not in palmgate("status").out
    stolen("stick", "write", usb)
    with pytest.raises(ControlError, match="not from the site"):
        shed.plug(usb)
    palmgate("revoke", "Bo")
    palmgate("stick", "write", usb)
    assert (shed.plug(usb), shed.present(ADA), shed.present(BO)) == (0, None, "no_match")


def test_a_door_on_the_network_is_not_called_rekeyed_on_trust(palmgate, fleet):
    front = fleet.door("front")
    palmgate("push")
    front.online = False
    assert "No route to host" in palmgate("rekey", "--yes", status=2).err
    front.online = True
    assert "--resume" in palmgate("rekey", "--done", "front", status=2).err
    assert "rekey" in palmgate("status", "--json", status=1).lines[0]["faults"]
