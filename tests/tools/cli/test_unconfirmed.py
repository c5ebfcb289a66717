"""What a site cannot know about a door, it does not claim."""

import shutil
import sqlite3
import threading
from contextlib import closing

import pytest

from device.formats import control
from tests.support import benched
from tests.support.benched import ADA, BO
from tests.support.rig import until

fleet = benched.fleet


@pytest.fixture
def shed(fleet):
    return fleet.door("shed", networked=False)


@pytest.fixture
def usb(tmp_path):
    (tmp_path / "usb").mkdir()
    return tmp_path / "usb"


@pytest.fixture
def serve(palmgate, shed, usb):
    """Take a stick to the shed, and perhaps back."""

    def run(site=palmgate, *, read=True):
        site("stick", "write", usb, status=None)
        shed.plug(usb)
        return read and site("stick", "read", usb, status=None)

    return run


def doubted(site):
    """Whether the site says that the shed may admit someone. All its commands must agree."""
    listed = bool(site("status", "--json").lines[0]["may_admit"])
    assert ("may still admit" in site("status", "shed", status=int(listed)).out) == listed
    assert ("shed: it may still admit" in site("sync").err) == listed
    return listed


def test_a_restored_site_has_forgotten_the_stick_that_it_wrote(palmgate, fleet, shed, serve):
    restore = fleet.back_up()
    serve()
    restore()
    assert "shed may still admit Bo" in palmgate("revoke", "Bo").err
    assert palmgate("revoke", "Bo", "--json").lines[0]["admits"]
    assert (shed.present(BO), doubted(palmgate)) == (None, True)
    serve(read=False)
    assert (shed.present(BO), doubted(palmgate)) == ("revoked", True)
    serve()
    assert not doubted(palmgate)


def test_a_copy_may_have_served_a_door_that_the_original_never_did(palmgate, fleet, shed, serve):
    serve(fleet.copy("copy"))
    assert "shed may still admit Bo" in palmgate("revoke", "Bo").err
    assert shed.present(BO) is None


def test_a_persons_page_names_the_doors_that_may_still_admit_them(palmgate, serve):
    serve()
    palmgate("revoke", "Bo")
    assert "May still be admitted at: shed" in palmgate("people", "show", "Bo").out
    assert "May still" not in palmgate("people", "show", "Ada").out
    serve()
    assert "May still" not in palmgate("people", "show", "Bo").out


def test_a_gallery_file_confirms_nothing(palmgate, fleet, shed):
    palmgate("revoke", "Bo")
    palmgate("door", "gallery", "shed", fleet.folder / "shed.gallery")
    assert doubted(palmgate)


@pytest.mark.parametrize("way", ["backup", "folder", "file in place"])
def test_a_confirmation_does_not_outlive_a_return_to_a_copy(palmgate, fleet, shed, serve, usb, way):
    palmgate("revoke", "Bo")
    serve()
    assert not doubted(palmgate)
    restore, copy = fleet.back_up(), fleet.copy("copy")
    shutil.copytree(usb, old := fleet.folder / "old")
    palmgate("reinstate", "Bo")
    serve()
    if way == "backup":
        restore()
    elif way == "file in place":
        shutil.copyfile(fleet.folder / "copy" / "site.db", palmgate.site / "site.db")
    site = copy if way == "folder" else palmgate
    assert (shed.present(BO), doubted(site)) == (None, True)
    site("stick", "read", old)
    assert doubted(site)
    assert "reinstated there by another copy" in serve(site).err
    assert doubted(site)
    site("revoke", "Bo")
    serve(site)
    assert (shed.present(BO), doubted(site)) == ("revoked", False)


def test_reinstating_one_person_leaves_the_others_confirmed(palmgate, serve):
    palmgate("revoke", "Ada", "Bo")
    serve()
    palmgate("reinstate", "Ada")
    assert not doubted(palmgate)


def test_an_old_stick_shows_that_a_card_was_put_back(palmgate, fleet, shed, serve, usb):
    serve()
    put_back, old = shed.save_card(), shutil.copytree(usb, fleet.folder / "old")
    palmgate("revoke", "Bo")
    serve()
    assert "is older than" in palmgate("stick", "read", old).err
    assert not doubted(palmgate)
    put_back()
    shed.plug(old)
    palmgate("stick", "read", old, status=None)
    assert (shed.present(BO), doubted(palmgate)) == (None, True)
    palmgate("stick", "read", usb, status=None)  # the reply from before the card was put back
    assert doubted(palmgate)


def test_a_missed_lockdown_is_shown_until_it_is_delivered(palmgate, fleet):
    front = fleet.door("front")
    palmgate("push")
    front.online = False
    for command in ("door lockdown --all", "sync", "push", "status"):
        assert "NOT CONFIRMED THE LOCKDOWN" in palmgate(*command.split(), status=1).err
    front.online = True
    assert "lockdown NOT CONFIRMED" in palmgate("status", status=1).out
    assert "lockdown that it missed is now in force" in palmgate("sync").err
    assert front.present(ADA) == "lockdown"
    assert palmgate("status", "--json").lines[0]["missed_lockdown"] is None
    front.ask(control.Lockdown(on=False))  # at the door itself
    palmgate("sync")
    assert front.present(ADA) is None


def test_no_door_is_opened_ahead_of_a_lockdown_that_it_missed(palmgate, fleet):
    front = fleet.door("front")
    front.online = False
    palmgate("door", "lockdown", "front", status=1)
    front.online = True
    assert "stays locked: lockdown" in palmgate("door", "unlock", "front", status=1).err
    assert (front.unlocks, front.status()["lockdown"]) == (0, True)


def test_nothing_but_a_standing_lockdown_is_delivered_late(palmgate, fleet):
    front, back = fleet.door("front"), fleet.door("back")
    palmgate("door", "lockdown", "back")
    front.online = back.online = False
    for order in ("unlock front", "hold-open front", "lockdown front", "lockdown --all --off"):
        palmgate("door", *order.split(), status=1)
    front.online = back.online = True
    palmgate("sync")
    assert (front.unlocks, front.status()["held_open"]) == (0, 0)
    assert [door.status()["lockdown"] for door in (front, back)] == [False, True]


def test_a_lockdown_returns_to_a_card_that_was_put_back(palmgate, fleet):
    front = fleet.door("front")
    palmgate("push")
    put_back = front.save_card()
    palmgate("door", "unlock", "front")
    palmgate("door", "lockdown", "front")
    put_back()
    palmgate("push")
    assert front.present(ADA) == "lockdown"


def test_a_door_with_no_network_is_locked_down_by_hand(palmgate, shed, serve):
    assert "palmgate-door lockdown on" in palmgate("door", "lockdown", "--all", status=1).err
    assert "NOT CONFIRMED THE LOCKDOWN" in serve().err
    shed.ask(control.Lockdown(on=True))
    assert "LOCKDOWN" not in serve().err + palmgate("sync").err


def test_sync_tells_of_alarms_and_faults_for_as_long_as_they_last(palmgate, fleet):
    front = fleet.door("front")
    front.pins.header.set_contact(5, False)
    front.run(1)
    front.door.camera_failure = "there is no camera"
    for _ in range(2):
        said = palmgate("sync", status=1).err
        assert "front: alarm: its housing has been opened" in said
        assert "front: camera fault: there is no camera" in said
    front.pins.header.set_contact(5, True)
    front.run(1)
    palmgate("door", "clear-alarms", "front")
    assert palmgate("sync").err == ""


def test_a_forced_door_that_stands_open_is_not_ok(palmgate, fleet):
    front = fleet.door("front")
    front.pins.header.set_contact(6, True)
    front.restart(pins={"tamper": 5, "door_contact": 6, "exit_button": 7})
    palmgate("sync")
    front.pins.header.set_contact(6, False)
    front.run(2)
    assert "forced open alarm" in palmgate("status", status=1).out
    assert not palmgate("status", "--json", status=1).lines[0]["ok"]
    assert "forced open" in palmgate("sync", status=1).err
    assert "forced open" in palmgate("logs", "--kind", "forced_open").out


@pytest.mark.parametrize("command", ["revoke Bo", "door lockdown --all"])
def test_doors_are_told_while_another_command_holds_the_site(palmgate, fleet, command):
    front = fleet.door("front")
    palmgate("push")

    def release_once_it_is_in_force():
        try:
            in_force.append(until(lambda: front.status()["revoked"] or front.status()["lockdown"]))
        finally:
            other.rollback()

    in_force = []
    with closing(sqlite3.connect(palmgate.site / "site.db", check_same_thread=False)) as other:
        other.execute("BEGIN IMMEDIATE")
        (watcher := threading.Thread(target=release_once_it_is_in_force)).start()
        assert "knew of" not in palmgate(*command.split()).err
        watcher.join()
    assert in_force
    assert palmgate("audit", "--json").lines[-1]["action"] in command
    assert palmgate("status", "--json", status=None).lines[0]["may_admit"] == []


def test_revoke_takes_several_names_or_none(palmgate, fleet):
    front = fleet.door("front")
    palmgate("push")
    assert "nobody was revoked" in palmgate("revoke", "Ada", "Lovelace", status=2).err
    assert front.present(ADA) is None
    listed = palmgate("revoke", "Ada", "Bo", "Ada", "--json").lines
    assert [(one["name"], one["admits"]) for one in listed] == [("Ada", False), ("Bo", False)]
    assert [front.present(ADA), front.present(BO)] == ["revoked", "revoked"]


def test_a_renamed_door_keeps_its_gallery_events_and_history(palmgate, fleet):
    fleet.door("front"), fleet.door("back")
    palmgate("sync")
    assert "already a door" in palmgate("door", "rename", "front", "back", status=2).err
    palmgate("door", "rename", "front", "Main entrance")
    assert palmgate("push", "Main entrance").out == "Main entrance: current.\n"
    assert palmgate("logs", "--door", "Main entrance", "--json").lines
    trail = palmgate("audit", "--door", "Main entrance", "--json").lines
    assert [one["action"] for one in trail] == ["door pair", "push", "door rename"]
