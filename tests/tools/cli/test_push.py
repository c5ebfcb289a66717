import time
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from device.formats import control
from tests.support import benched
from tests.support.benched import ADA, BO, CY
from tools.common.errors import DoorError
from tools.fleet import gallery
from tools.fleet.provision import setup
from tools.fleet.rounds import turn
from tools.site.db.store import Store
from tools.site.doors import doors

fleet = benched.fleet


def standings(palmgate):
    return [one["standing"] for one in palmgate("status", "--json", status=None).lines]


def test_each_door_gets_its_own_people_and_only_when_they_change(palmgate, fleet):
    front, lab = fleet.door("front"), fleet.door("lab")
    palmgate("group", "add", "chemists")
    palmgate("group", "join", "chemists", "Bo")
    palmgate("group", "admit", "chemists", "lab")
    palmgate("group", "drop", "everyone", "lab")
    assert standings(palmgate) == ["stale", "stale"]
    palmgate("push")
    assert [front.present(ADA), lab.present(ADA), lab.present(BO)] == [None, "no_match", None]
    assert palmgate("push").out == "front: current.\nlab: current.\n"
    palmgate("people", "set", "Ada", "--hours", "never")
    assert [one["sent"] for one in palmgate("push", "--json").lines] == [True, False]
    assert front.present(ADA) == "outside_hours"
    assert "2, current" in palmgate("status").out


def test_a_door_that_is_down_is_named_and_sync_catches_it_up(palmgate, fleet):
    front, back = fleet.door("front"), fleet.door("back")
    palmgate("push")
    back.online = False
    said = palmgate("revoke", "Bo", status=1)
    assert "In force at: front" in said.out
    assert "back STILL ADMITS Bo" in said.err
    assert "front STILL" not in said.err
    listed = palmgate("revoke", "Bo", "--json", status=1).lines
    assert {one["door"]: one["admits"] for one in listed} == {"front": False, "back": True}
    assert [front.present(BO), back.present(BO)] == ["revoked", None]
    assert "back: offline: No route to host" in palmgate("push", status=1).err
    assert "NO, seen" in palmgate("status", status=1).out
    back.online = True
    said = palmgate("sync")
    assert said.out + said.err == ""
    assert back.present(BO) == "no_match"
    assert palmgate.sql("SELECT count(*) FROM events WHERE kind = 'presentation'") == [(2,)]
    palmgate("reinstate", "Bo")
    assert [front.present(BO), back.present(BO)] == [None, None]


def test_a_push_that_is_cut_leaves_the_old_gallery(palmgate, fleet):
    front = fleet.door("front")
    palmgate("push")
    fleet.enrol("Cy", CY)
    front.cut_after = 10_000
    assert "front: offline: the connection was lost" in palmgate("push", status=1).err
    assert [front.present(ADA), front.present(CY)] == [None, "no_match"]
    front.cut_after = None
    palmgate("push")
    assert front.present(CY) is None


def test_a_restored_site_learns_of_a_revocation_and_passes_it_on(palmgate, fleet):
    front, back = fleet.door("front"), fleet.door("back")
    palmgate("push")
    restored = fleet.copy("restored")
    back.online = False
    palmgate("revoke", "Bo", status=1)
    palmgate("push", status=1)
    back.online = True
    assert "which now hold here: Bo" in restored("push", "front").err
    assert [front.present(BO), back.present(BO)] == ["no_match", "revoked"]
    assert front.status()["gallery"]["number"] == 2  # just what the restored site would have made
    assert [one["status"] for one in restored("people", "--json").lines] == ["active", "revoked"]


def test_a_site_that_is_behind_replaces_nothing_unasked(palmgate, fleet):
    front = fleet.door("front")
    palmgate("push")
    restored = fleet.copy("restored")
    fleet.enrol("Cy", CY)
    palmgate("people", "set", "Ada", "--hours", "never")
    palmgate("push")
    for _ in range(3):  # its numbers overtake the door's, which must not hide it
        restored("door", "gallery", "front", fleet.folder / "unused.gallery")
    assert standings(restored) == ["site_gone_backwards"]
    for command in ("push", "sync"):
        said = restored(command, status=1).err
        assert all(words in said for words in ("(unknown here)", "hours of Ada", "--overwrite"))
    assert [front.present(CY), front.present(ADA)] == [None, "outside_hours"]
    restored("revoke", "Bo")
    assert front.present(BO) == "revoked"

    restored("push", "--overwrite")
    assert [front.present(CY), front.present(ADA)] == ["no_match", None]
    assert (standings(restored), standings(palmgate)) == (["current"], ["site_gone_backwards"])


def test_a_door_put_back_to_an_earlier_state_is_repaired(palmgate, fleet):
    front = fleet.door("front")
    palmgate("push")
    put_back = front.save_card()
    palmgate("revoke", "Bo")
    palmgate("push")
    put_back()
    assert standings(palmgate) == ["door_gone_backwards"]
    assert "gone back" in palmgate("push").err
    assert (front.present(BO), front.status()["revoked"]) == ("no_match", 1)


def test_only_a_reinstatement_that_knows_a_revocation_undoes_it(palmgate, fleet):
    front = fleet.door("front")
    palmgate("push")
    palmgate("revoke", "Bo")
    second = fleet.copy("second")
    palmgate("reinstate", "Bo")
    assert "reinstated there by another copy" in second("status", status=1).err
    palmgate("revoke", "Bo")
    assert "stays revoked" in second("reinstate", "Bo", status=1).err
    assert front.present(BO) == "no_match"


def test_a_gallery_carried_by_hand_brings_revocations_and_undoes_none(palmgate, fleet):
    shed, file = fleet.door("shed", networked=False), fleet.folder / "shed.gallery"

    def carry(site, *options):
        site("door", "gallery", "shed", file, *options)
        shed.ask(control.Install(), file.read_bytes())

    carry(palmgate)
    restored = fleet.copy("restored")
    assert "shed STILL ADMITS Bo" in palmgate("revoke", "Bo").err
    carry(palmgate)
    carry(restored, "--after", 10)
    assert shed.present(BO) == "revoked"
    palmgate("reinstate", "Bo")
    carry(palmgate, "--after", 20)
    assert shed.present(BO) is None


def test_revoke_names_the_panels_and_erase_takes_the_templates(palmgate, fleet):
    front = fleet.door("front")
    front.restart(output="osdp", observe_only=True)
    palmgate("people", "set", "Bo", "--card", 77)
    palmgate("push")
    assert "The panel at front STILL ADMITS card 77" in palmgate("revoke", "Bo").err
    assert palmgate("revoke", "Bo", "--json").lines[0]["panel_card"] == 77
    front.online = False
    assert "still holds the templates of Ada" in palmgate("erase", "Ada", "--yes", status=1).err
    front.online = True
    assert "still holds" not in palmgate("erase", "Bo", "--yes").err
    assert (front.status()["gallery"]["palms"], front.status()["revoked"]) == (0, 2)


def test_an_address_that_leads_to_another_door_is_caught(palmgate, fleet):
    front, back = fleet.door("front"), fleet.door("back")
    with Store(palmgate.site) as store:
        doors.set_address(store, doors.find(store, "front"), "door1")
    assert "another reader answers" in palmgate("door", "unlock", "front", status=1).err
    assert front.unlocks == back.unlocks == 0


def test_a_wrong_clock_is_set_but_a_wrong_computer_sets_none(palmgate, fleet, monkeypatch):
    front = fleet.door("front")
    front.clocks.rtc_began -= 7200
    front.restart()
    assert "set its clock" in palmgate("push").err
    assert abs(front.door.time.now() - time.time()) < 60

    front.door.time.correct(time.time() - 3 * 86400)  # as it looks from a computer 3 days ahead
    front.door.time.gallery_made = 0
    monkeypatch.setattr(front.door, "check_time", lambda: None)
    front.door.time.check()
    palmgate("people", "set", "Ada", "--until", "2020-01-01")
    palmgate("settings", "--keep-leavers", 1)
    palmgate.sql("DELETE FROM audit")
    assert "3 days behind, and was not set" in palmgate("sync", status=1).err
    assert (front.status()["gallery"]["number"], len(palmgate.palms())) == (1, 2)
    palmgate("push", "--set-clock")
    assert front.present(ADA) == "expired"
    assert "Purged" in palmgate("sync").out
    assert list(palmgate.palms()) == ["Bo"]


def test_a_gallery_dated_by_a_wrong_computer_is_made_again(palmgate, fleet, monkeypatch):
    front, next_year = fleet.door("front"), datetime.now(UTC) + timedelta(365)
    with monkeypatch.context() as wrong:
        wrong.setattr(gallery, "datetime", SimpleNamespace(now=lambda _: next_year))
        palmgate("push")
    assert not front.status()["time_trusted"]
    palmgate("push")
    assert front.status()["time_trusted"]


def test_a_sync_leaves_the_work_to_one_that_is_running(palmgate, fleet):
    front = fleet.door("front")
    with Store(palmgate.site) as store, turn(store, "sync"), turn(store, "push"):
        palmgate("sync")
        assert front.status()["gallery"] is None
        palmgate("revoke", "Bo")  # which waits for neither
        assert front.status()["revoked"] == 1


def test_orders_reach_the_lock_and_the_audit_trail(palmgate, fleet):
    front, back = fleet.door("front"), fleet.door("back")
    palmgate("door", "unlock", "front")
    assert "held open until" in palmgate("door", "hold-open", "front", "--for", "1h 30m").out
    assert (front.unlocks, front.status()["held_open"]) == (1, 5400)
    back.online = False
    assert "back: offline" in palmgate("door", "lockdown", "--all", status=1).err
    assert (front.status()["held_open"], front.status()["lockdown"]) == (0, True)
    assert "stays locked: lockdown" in palmgate("door", "hold-open", "front", status=1).err
    palmgate("door", "lockdown", "front", "--off")
    assert not front.status()["lockdown"]
    logged = palmgate.sql("SELECT action FROM audit WHERE action = 'door lockdown'")
    assert len(logged) == 3


@pytest.mark.parametrize("text", ["", "0m", "13h", "90", "-1h", "1d", "9" * 5000 + "h"])
def test_a_hold_needs_a_time_within_the_limit(palmgate, text):
    assert "at most 12h" in palmgate("door", "hold-open", "x", "--for", text, status=2).err


def test_a_door_that_cannot_be_wiped_gives_up_its_log_first(palmgate, fleet, monkeypatch):
    def refuse(*_):
        raise DoorError("the sudo password is wrong")

    front = fleet.door("front")
    monkeypatch.setattr(setup, "as_root", refuse)
    assert "forgotten" in palmgate("door", "remove", "front", "--yes", "--force", status=1).err
    assert palmgate.sql("SELECT count(*) FROM events") == [(len(front.events()),)]
