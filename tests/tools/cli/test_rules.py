"""Schedules, modes, PINs, visitors and `why`, from the command to a daemon."""

import json
import time
from datetime import UTC, datetime, timedelta
from zipfile import ZipFile

import pytest

from device.formats import control
from device.formats.rules import pin_verifier
from device.outputs.keypad.simulated import SimulatedKeypad
from tests.support import benched
from tests.support.benched import ADA, BO
from tests.support.rig import until
from tools.common.names import parse_id
from tools.services import retention

fleet = benched.fleet
TUESDAY = "2090-06-06"


@pytest.fixture
def front(palmgate, fleet):
    palmgate("door", "time-zone", "UTC")
    return fleet.door("front")


def gallery(door):
    return door.door.gallery_manager.current.contents


def knows(door, given):
    """Whether the door's gallery has this PIN as this person's."""
    terms = gallery(door).members.get(parse_id(given["id"]))
    return bool(terms) and terms.pin == pin_verifier(gallery(door).rules.pin_salt, given["pin"])


def why(palmgate, who, at=None, door="front"):
    result = palmgate("why", who, door, "--json", *(["--at", at] if at else []), status=None)
    assert result.status == (not result.lines[0]["passes"])
    return result.lines[0]


def days_on(days):
    return datetime.now(UTC).date() + timedelta(days)


def test_every_rule_makes_the_gallery_stale_and_is_audited(palmgate, front):
    palmgate("push")
    for words in (
        ("holiday", "add", "tomorrow"),
        ("holiday", "import", "NZ", "--yes"),
        ("holiday", "remove", "tomorrow"),
        ("door", "schedule", "front", "Mon-Fri 9-17"),
        ("door", "schedule", "front", "Mon-Fri 9-17", "--first-in"),
        ("door", "mode", "front", "any", "--hours", "Mon 9-17"),
        ("people", "add", "Cy", "--card", 7),
        ("people", "set", "Cy", "--until", f"{TUESDAY} 17:00"),
        ("people", "set", "Cy", "--until", f"{TUESDAY} 17:01"),
        ("people", "set", "Ada", "--unlock-seconds", 20),
        ("door", "schedule", "front", "never"),
    ):
        entries = len(palmgate("audit", "--json").lines)
        palmgate(*words)
        assert len(palmgate("audit", "--json").lines) > entries, words
        assert "does not have these records yet" in why(palmgate, "Ada")["notes"][0], words
        assert palmgate("push", "--json").lines[0]["sent"], words
    assert why(palmgate, "Ada")["notes"] == []
    assert 20 in [terms.unlock_seconds for terms in gallery(front).members.values()]
    assert max(gallery(front).rules.holidays).year == days_on(0).year + 10


def test_a_holiday_keeps_out_limited_hours_unless_person_and_group_name_it(palmgate, front):
    palmgate("holiday", "add", "yesterday", "Break", "--until", "tomorrow")
    palmgate("people", "set", "Ada", "--hours", "daily")
    palmgate("push")
    assert [front.present(ADA), front.present(BO)] == ["holiday", None]
    assert "It is a holiday (Break)" in palmgate("why", "Ada", "front", status=1).out
    palmgate("people", "set", "Ada", "--hours", "daily, holidays")
    assert why(palmgate, "Ada")["passes"]
    palmgate("group", "set", "everyone", "--hours", "daily")
    assert [why(palmgate, one)["reason"] for one in ("Ada", "Bo")] == ["holiday", "holiday"]


def test_why_names_the_rule_that_decides(palmgate, fleet, front):
    palmgate("people", "set", "Ada", "--hours", "Tue 9-17", "--until", f"{TUESDAY} 16:00")
    palmgate("people", "add", "Cy", "--card", 7)
    reasons = [why(palmgate, "Ada", f"{TUESDAY} {at}")["reason"] for at in ("8:59", "9:00", "4pm")]
    assert reasons == ["outside_hours", None, "expired"]
    assert why(palmgate, "Cy")["rule"] == "The door asks for a palm then, and they have no palm."
    palmgate("door", "mode", "front", "palm+pin")
    palmgate("door", "mode", "front", "any", "--hours", "Tue 9-17")
    assert why(palmgate, "Cy", f"{TUESDAY} 12:00")["by"] == ["card"]
    assert why(palmgate, "Bo", f"{TUESDAY} 20:00")["reason"] == "no_credential"
    palmgate("people", "pin", "Bo")
    assert why(palmgate, "Bo", f"{TUESDAY} 20:00")["by"] == ["palm and PIN"]
    palmgate("door", "schedule", "front", "Tue 9-17")
    assert "stands unlocked" in why(palmgate, "Bo", f"{TUESDAY} 12:00")["notes"][-1]
    palmgate("door", "lockdown", "front")
    assert why(palmgate, "Bo")["reason"] == "lockdown"
    assert "locked down" in str(why(palmgate, "Bo", f"{TUESDAY} 12:00")["notes"])
    palmgate("revoke", "Bo", status=None)
    assert why(palmgate, "Bo")["reason"] == "revoked"
    palmgate("group", "drop", "everyone", "front")
    assert why(palmgate, "Ada")["reason"] == "not_admitted"
    assert "no time of day" in palmgate("why", "Ada", "front", "--at", TUESDAY, status=2).err


def test_why_knows_what_the_keypad_cannot_read(palmgate, front):
    palmgate("people", "add", "Cy", "--card", 70_000)
    palmgate("door", "mode", "front", "any")
    palmgate("push", status=None)
    assert "took no card or PIN" in str(why(palmgate, "Cy")["notes"])  # the bench has no keypad
    assert why(palmgate, "Ada")["notes"] == []
    config = 'output = "relay"\nkeypad.port = "/dev/ttyUSB0"'
    palmgate.sql(f"UPDATE doors SET config = '{config}'")
    said = why(palmgate, "Cy")
    assert not said["passes"]
    assert "26-bit cards run from 0 to 65535" in str(said["notes"])


def test_a_card_that_a_keypad_cannot_read_is_kept_with_a_warning(palmgate, front, tmp_path):
    config = 'output = "relay"\nkeypad.port = "/dev/ttyUSB0"'
    palmgate.sql(f"UPDATE doors SET config = '{config}'")
    misfit = "does not fit the door front"
    assert misfit not in palmgate("people", "add", "Cy", "--card", 65_535).err
    assert misfit in palmgate("people", "set", "Cy", "--card", 65_536).err
    assert misfit in palmgate("people", "add", "Di", "--card", 65_537).err
    (tmp_path / "a.csv").write_text("name,card\nEd,65538\n")
    assert misfit in palmgate("people", "import", tmp_path / "a.csv", "--yes").out


def test_modes_share_out_the_hours_and_a_holiday_keeps_the_second_factor(palmgate, front):
    def mode(*words):
        return palmgate("door", "mode", "front", *words, "--json")

    palmgate("people", "set", "Ada", "--card", 7)
    mode("any", "--hours", "Mon 8-18")
    said = mode("palm+card", "--hours", "Mon 17-22")
    assert ("Bo" in said.err, "Ada" in said.err) == (True, False)
    timed = {"any": "Mon 08:00-17:00", "palm+card": "Mon 17:00-22:00; holidays 00:00-24:00"}
    assert said.lines == [{"door": "front", "mode": "palm", "timed": timed}]
    assert mode("palm", "--hours", "Mon 0-17").lines[0]["timed"].keys() == {"palm+card"}
    assert mode("any").lines == [{"door": "front", "mode": "any", "timed": {}}]


def test_a_door_that_wants_a_palm_at_night_takes_no_card_on_a_holiday(palmgate, front):
    palmgate("people", "add", "Cy", "--card", 7)
    palmgate("holiday", "add", TUESDAY)
    palmgate("door", "mode", "front", "any")
    palmgate("door", "mode", "front", "palm", "--hours", "daily 19:00-07:00")
    times = f"{TUESDAY} 03:00", f"{TUESDAY} 12:00", "2090-06-07 03:00", "2090-06-07 12:00"
    assert [why(palmgate, "Cy", at)["passes"] for at in times] == [False, False, False, True]


def test_a_door_with_a_panel_takes_no_schedule_and_no_mode(palmgate, front):
    palmgate.sql("""UPDATE doors SET config = 'output = "osdp"'""")
    assert "panel" in palmgate("door", "schedule", "front", "daily 9-17", status=2).err
    assert "panel" in palmgate("door", "mode", "front", "any", status=2).err
    palmgate.sql("""UPDATE doors SET config = 'output = "relay"'""")
    assert "no keypad" in palmgate("door", "mode", "front", "palm+pin", status=2).err
    assert "cannot be read" in palmgate("door", "schedule", "front", "weekdays", status=2).err


def test_one_command_locks_a_scheduled_door_for_today(palmgate, front):
    palmgate("door", "schedule", "front", "daily 0-24")
    palmgate("push")
    front.run(2)
    assert front.status()["schedule"] == "unlocked"
    palmgate("door", "lock", "front")
    front.restart()
    assert front.status()["schedule"] == "locked_today"
    notes = [str(why(palmgate, "Ada", f"{day} 23:59")["notes"]) for day in ("today", "tomorrow")]
    assert ["stands unlocked" in one for one in notes] == [False, True]
    palmgate("door", "lock", "front", "--off")
    front.run(2)
    assert front.status()["schedule"] == "unlocked"


def test_a_keypad_is_paired_from_the_site_and_then_takes_a_visitors_pin(palmgate, front):
    assert "has no keypad" in palmgate("door", "pair-keypad", "front", status=1).err
    with SimulatedKeypad() as keypad:
        front.restart(keypad={"port": keypad.port})
        assert "not paired" in front.status()["faults"]["keypad"]
        assert "for 90 s" in palmgate("door", "pair-keypad", "front", "--seconds", 90).out
        until(lambda: "keypad" not in front.status()["faults"])
        assert keypad.key == (front.folder / "keypad.key").read_bytes()
        assert "door pair-keypad" in palmgate("audit").out
        palmgate("door", "mode", "front", "any")
        vi = palmgate("visitor", "add", "Vi", "--door", "front", "--until", "tomorrow", "--json")

        def typed():
            keypad.type(f"*{vi.lines[0]['pin']}#")  # again, if a busy computer has dropped it
            time.sleep(1)
            front.run(0.1)
            return front.unlocks

        until(typed)
        assert front.events("credential")[-1]["person"] == vi.lines[0]["id"]
        front.stack.close()


def test_a_pin_is_shown_once_and_goes_only_to_doors_that_take_it(palmgate, fleet, front, tmp_path):
    lab = fleet.door("lab")
    palmgate("door", "mode", "front", "palm+pin")
    old, new = (palmgate("people", "pin", "Ada", "--json").lines[0] for _ in range(2))
    assert (knows(front, old), knows(front, new)) == (False, True)
    palmgate("sync", status=None)
    assert [terms.pin for terms in gallery(lab).members.values()] == [None, None]
    palmgate("people", "data", "Ada", tmp_path / "ada.zip")
    with ZipFile(tmp_path / "ada.zip") as data:
        assert json.loads(data.read("person.json"))["has_pin"]
        assert b"people pin" in data.read("audit.jsonl")
    tables = palmgate.sql("SELECT name FROM sqlite_master WHERE type = 'table'")
    cells = [
        cell for (name,) in tables for row in palmgate.sql(f"SELECT * FROM {name}") for cell in row
    ]
    assert not [cell for cell in cells if str(cell) == new["pin"] or f'"{new["pin"]}"' in str(cell)]
    palmgate("people", "pin", "Ada", "--remove")
    assert not knows(front, new)


def test_a_visitor_passes_only_their_doors_and_only_on_time(palmgate, fleet, front):
    lab = fleet.door("lab")
    visit = (
        "visitor",
        "add",
        "Vi",
        "--door",
        "front",
        "--from",
        f"{TUESDAY} 13:00",
        "--until",
        "5pm",
    )
    assert "takes no PIN alone" in palmgate(*visit, status=2).err
    assert palmgate("visitor", "list", "--json").out == ""
    palmgate("door", "mode", "front", "any", "--hours", "Tue 9-16")
    palmgate("door", "mode", "lab", "any")
    palmgate("group", "set", "everyone", "--hours", "never")
    added = palmgate(*visit, "--json")
    assert f"as at {TUESDAY} 16:00" in added.err
    assert knows(front, vi := added.lines[0])
    assert gallery(front).members[parse_id(vi["id"])].visitor
    palmgate("push")
    assert parse_id(vi["id"]) not in gallery(lab).members
    reasons = [
        why(palmgate, "Vi", f"{TUESDAY} {at}")["reason"] for at in ("12:59", "13:00", "17:00")
    ]
    assert reasons == ["not_yet_valid", None, "expired"]
    assert "needs an end" in palmgate("people", "set", "Vi", "--until", "none", status=2).err
    for wider in ("--until", "2099-06-06"), ("--from", "none"):
        assert "180 days" in palmgate("people", "set", "Vi", *wider, status=2).err
    palmgate("people", "set", "Vi", "--until", f"{TUESDAY} 19:00")
    palmgate("group", "add", "Staff")
    assert "visitor" in palmgate("group", "join", "Staff", "Vi", status=2).err
    assert "180 days" in palmgate(*visit[:5], "--until", TUESDAY, status=2).err
    assert "in the past" in palmgate(*visit[:5], "--until", "yesterday", status=2).err


def test_a_visitor_never_takes_over_a_namesakes_record(palmgate, front):
    def invite(name, *more, status=0):
        return palmgate("visitor", "add", name, "--door", "front", "--json", *more, status=status)

    palmgate("door", "mode", "front", "any")
    assert "--new" in invite("ada", status=2).err
    first = invite("Vi", "--until", "tomorrow").lines[0]
    assert "--new" in invite("Vi", status=2).err
    palmgate("people", "set", "Vi", "--until", "yesterday")
    again = invite("Vi").lines[0]
    assert (again["id"], knows(front, first), knows(front, again)) == (first["id"], False, True)
    palmgate("people", "set", "Vi", "--until", "yesterday")
    palmgate("revoke", "Vi")
    assert "revoked" in invite("Vi", status=2).err


def test_a_revoked_holder_of_only_a_card_or_pin_may_still_be_admitted(palmgate, front):
    palmgate("door", "mode", "front", "any")
    palmgate("people", "add", "Cy", "--card", 7)
    palmgate("visitor", "add", "Vi", "--door", "front")
    front.online = False
    for name in ("Cy", "Vi"):
        assert palmgate("revoke", name, "--json", status=1).lines[0]["admits"]
    assert "may go on as before" in palmgate("people", "pin", "Ada", status=1).err


@pytest.fixture
def visited(palmgate, front, monkeypatch):
    """Vi's visit ends today. Returns what `sync` leaves on a day, and its warnings."""
    palmgate("door", "mode", "front", "any")
    palmgate("visitor", "add", "Vi", "--door", "front")
    palmgate.sql("UPDATE audit SET at = '2001'")  # as it will be over a week old

    def sync_on(day):
        monkeypatch.setattr(retention, "today", lambda _: days_on(day))
        said = palmgate("sync", status=None).err.splitlines()
        warnings = [line[:18] for line in said if "keypad fault" not in line]  # the bench has none
        return [one["name"] for one in palmgate("people", "--json").lines], warnings

    return sync_on


def test_a_visitor_is_erased_after_thirty_days_and_nothing_else_is(palmgate, front, visited):
    assert [visited(day)[0] for day in (20, 30)] == [["Ada", "Bo", "Vi"]] * 2
    assert visited(31) == (["Ada", "Bo"], [])
    assert len(gallery(front).members) == 2
    for table in ("pins", "visitors", "visitor_doors", "revocations", "erased"):
        assert palmgate.sql(f"SELECT * FROM {table}") == [], table


def test_a_desk_that_never_syncs_is_told_of_visitors_to_erase(palmgate, visited, monkeypatch):
    assert "erased" not in palmgate("visitor", "list").err
    monkeypatch.setattr(retention, "today", lambda _: days_on(31))
    for words in ["list"], ["add", "Wu", "--door", "front", "--until", days_on(2)]:
        said = palmgate("visitor", *words).err
        assert "due to be erased: 1" in said
        assert "palmgate purge" in said


def test_a_visit_cut_short_is_revoked_as_it_is_erased(palmgate, fleet, visited):
    """The shed was never told of the earlier end."""
    fleet.door("shed", networked=False)
    palmgate("people", "set", "Vi", "--until", days_on(-40))
    assert "shed may still admit Vi" in palmgate("purge", "--yes").err
    assert len(palmgate.sql("SELECT * FROM revocations")) == 1


def test_erasing_a_visitor_spares_the_trained_forest(palmgate, visited):
    palmgate.sql("UPDATE doors SET address = NULL")
    palmgate.sql("INSERT INTO model VALUES (1, 0, '', '{}', x'01', NULL)")
    palmgate("erase", "Vi", "--yes", status=None)
    assert palmgate.sql("SELECT forest FROM model") == [(b"\x01",)]


@pytest.mark.parametrize("leap", [32, 3650])
def test_a_clock_that_leaps_erases_no_visitor(visited, leap):
    assert [visited(leap), visited(leap)] == [(["Ada", "Bo", "Vi"], ["Nothing was purged"])] * 2


def test_the_rules_outlive_a_backup_and_travel_in_a_file(palmgate, fleet, tmp_path, monkeypatch):
    shed = fleet.door("shed", networked=False)
    palmgate("holiday", "add", TUESDAY)
    palmgate("door", "schedule", "shed", "Mon 9-17")
    palmgate("door", "mode", "shed", "any")
    added = palmgate("visitor", "add", "Vi", "--door", "shed", "--json")
    assert "stick write" in added.err
    monkeypatch.setenv("PALMGATE_PASSPHRASE", "correct horse battery")
    palmgate("backup", tmp_path / "site.backup")
    palmgate("restore", tmp_path / "site.backup", tmp_path / "restored")
    palmgate("--site", tmp_path / "restored", "door", "gallery", "shed", tmp_path / "shed.gallery")
    shed.ask(control.Install(), (tmp_path / "shed.gallery").read_bytes())
    rules = gallery(shed).rules
    assert (str(rules.holidays[0]), rules.schedule) == (TUESDAY, ((9 * 60, 17 * 60),))
    assert knows(shed, added.lines[0])
