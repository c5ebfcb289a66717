"""No second record is made by accident, and `people merge` repairs one that was."""

import io
import json
import shutil
from zipfile import ZipFile

import pytest

from tests.support import benched
from tests.support.benched import ADA, BO, CY, DI
from tools.common.errors import ConflictError
from tools.common.progress import Feedback
from tools.logs.search import Choice
from tools.services import logs, merge, people
from tools.services.actor import open_site

fleet = benched.fleet


@pytest.fixture
def staff(palmgate, photo, tmp_path):
    """Two people are listed. staff(name=hand) makes a folder for `enroll --from`."""
    palmgate("people", "add", "Jonas Müller", "--staff-number", "1028")
    palmgate("people", "add", "Olga Rossi")

    def folder(hands):
        for name, hand in hands.items():
            (tmp_path / "staff" / name).mkdir(parents=True)
            shutil.copy(photo(hand), tmp_path / "staff" / name)
        return tmp_path / "staff"

    return folder


def show(palmgate, who):
    return palmgate("people", "show", who, "--json").lines[0]


def test_a_staff_number_names_its_holder_and_any_other_number_is_a_name(palmgate, staff, photo):
    said = palmgate("enroll", "--from", staff({"001028": "1R", "2044": "2R"}))
    assert palmgate.palms() == {"2044": [1], "Jonas Müller": [1], "Olga Rossi": []}
    jonas, other, *totals = said.out.splitlines()
    assert jonas.startswith("Enrolled Jonas Müller")
    assert jonas.endswith("(already on the site)")
    assert other.endswith("(new to the site)")
    assert totals[1] == "New to the site: 1. Already on it: 1."
    palmgate("group", "add", "Staff")
    palmgate("group", "join", "Staff", "1028")
    palmgate("revoke", "01028")
    assert palmgate.who(photo("1R", 1)) == [None]
    assert "Jonas Müller" in palmgate("audit", "--person", "1028").out
    palmgate("erase", "1028", "--yes")
    assert "was erased" in palmgate("enroll", "--from", staff({}), status=1).err


def test_a_number_that_is_one_name_and_another_staff_number_names_nobody(palmgate, photo):
    palmgate("enroll", "001028", photo("1R"))
    palmgate("people", "add", "Jonas Müller", "--staff-number", "1028")
    assert "people merge" in palmgate("revoke", "001028", status=2).err
    assert "may be a second record of Jonas Müller" in palmgate("check").err


def test_with_no_terminal_a_near_miss_enrols_nobody(palmgate, staff, monkeypatch):
    names = [
        "jonas_müller",
        "JONAS MUELLER",
        "Müller, Jonas",
        "1028_jm",
        "Olga Rosi",
        "Ольга Росси",
    ]
    folder = staff({**dict.fromkeys(names, "1R"), "Bo Chen": "2R"})
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n" * 9))  # a pipe cannot say who someone is
    said = palmgate("enroll", "--from", folder, "--consent", status=1)
    assert all(f"  {name}: the site has" in said.err for name in names)
    assert palmgate.palms() == {"Bo Chen": [1], "Jonas Müller": [], "Olga Rossi": []}


def test_at_a_terminal_a_near_miss_is_a_question(palmgate, staff, type_in):
    folder = staff({"jonas_müller": "1R", "Olga Rosi": "2R", "Olga Rossy": "3R"})
    type_in("y", "1", "n", "")
    said = palmgate("enroll", "--from", folder, "--consent", status=1)
    assert ", staff number 1028" in said.err
    assert palmgate.palms() == {"Jonas Müller": [1], "Olga Rosi": [1], "Olga Rossi": []}


def test_a_near_miss_is_no_way_round_a_palm_or_a_revocation(palmgate, staff, photo, type_in):
    palmgate("enroll", "Olga Rossi", photo("1R"))
    assert "has Olga Rossi" in palmgate("enroll", "Olga Rosi", photo("1L"), status=1).err
    palmgate("enroll", "Bo Chen", photo("2R"))
    palmgate("revoke", "Bo Chen")
    assert "revoked" in palmgate("enroll", "bo_chen", photo("2L"), status=1).err
    type_in("1")
    assert "reinstate" in palmgate("enroll", "bo_chen", photo("2L"), status=1).err


def test_people_known_only_by_their_palms_may_have_like_names(palmgate, photo):
    palmgate("enroll", "Ann Lee", photo("1R"))
    assert "someone other than Ann Lee" in palmgate("enroll", "Anna Lee", photo("2R")).err


def test_a_revocation_names_what_may_be_a_second_record(palmgate, photo):
    for name, hand in ("Olga Rosi", "1R"), ("001031", "2R"), ("Bo Chen", "3R"):
        palmgate("enroll", name, photo(hand))
    palmgate("people", "add", "Olga Rossi", "--new", "--staff-number", 1031)
    said = palmgate("revoke", "Olga Rossi").err.splitlines()
    assert sorted(line.split(" (")[0] for line in said) == ["001031", "Olga Rosi"]
    assert all("may be a second record of Olga Rossi, and is not revoked" in line for line in said)


def test_adding_a_near_miss_is_a_question_too(palmgate, staff, type_in):
    for name in "Olga Rosi", "001028":
        assert "there is already" in palmgate("people", "add", name, status=2).err
    palmgate("people", "add", "Olga Rosi", "--new")
    type_in("1", "n")
    palmgate("people", "add", "Jonas Muller", status=2)
    palmgate("people", "add", "Jonas Muller")
    assert len(palmgate.palms()) == 4


def test_a_merge_keeps_the_narrower_rights(palmgate, staff, photo):
    for group in "Staff", "Vault":
        palmgate("group", "add", group)
    palmgate("enroll", "Olga Rosi", photo("1R"), "--new", "--consent")
    terms = "--groups", "Vault", "--until", "2031-01-01", "--hours", "Mon 8-12", "--card", 7
    palmgate("people", "set", "Olga Rosi", *terms, "--staff-number", 9)
    terms = "--groups", "Staff", "--from", "2020-01-01", "--until", "2032-01-01"
    palmgate("people", "set", "Olga Rossi", *terms, "--hours", "Mon-Fri 10-18")
    old, kept = (show(palmgate, name)["id"] for name in ("Olga Rosi", "Olga Rossi"))
    assert "--yes" in palmgate("people", "merge", "Olga Rosi", "Olga Rossi", status=2).err
    assert "not carried over: Vault" in palmgate("people", "merge", old, kept, "--yes").out
    olga = show(palmgate, old)
    wanted = {"id": kept, "groups": ["Staff"], "card": 7, "staff_number": "9"}
    wanted |= {"first_day": "2020-01-01", "last_day": "2031-01-01", "hours": "Mon 10:00-12:00"}
    assert {key: olga[key] for key in wanted} == wanted
    assert olga["consent"]
    assert palmgate.who(photo("1R", 1)) == ["Olga Rossi"]
    assert palmgate.palms() == {"Jonas Müller": [], "Olga Rossi": [1]}


@pytest.mark.parametrize("revoked", ["Ada", "Bo"])
def test_if_either_is_revoked_neither_palm_opens_a_door(palmgate, fleet, revoked):
    front, back = fleet.door("front"), fleet.door("back")
    palmgate("push")
    back.online = False
    palmgate("revoke", revoked, status=1)
    said = palmgate("people", "merge", "Bo", "Ada", "--yes", status=1)
    assert "Ada will be revoked" in said.out
    assert all(f"back STILL ADMITS {name}" in said.err for name in ("Ada", "Bo"))
    back.online = True
    palmgate("sync")
    assert all(door.present(palm) for door in (front, back) for palm in (ADA, BO))
    assert show(palmgate, "Ada")["status"] == "revoked"
    palmgate("reinstate", "Ada")
    assert [front.present(ADA), front.present(BO)] == [None, None]


def test_a_door_that_still_has_the_old_id_is_named_when_the_person_is_revoked(palmgate, fleet):
    front = fleet.door("front")
    palmgate("push")
    palmgate("people", "add", "Zed")
    front.online = False
    palmgate("people", "merge", "Bo", "Zed", "--yes", status=1)
    assert palmgate("revoke", "Zed", "--json", status=1).lines[0]["admits"]


def test_the_logs_and_the_trail_follow_a_merge_and_an_erasure(palmgate, fleet, tmp_path):
    front = fleet.door("front")
    palmgate("push")
    old, kept = (show(palmgate, name)["id"] for name in ("Bo", "Ada"))
    front.present(BO)
    palmgate("people", "merge", "Bo", "Ada", "--yes")
    assert front.present(BO) is None
    palmgate("sync")
    chosen = "logs", "--person", "Ada", "--kind", "presentation"
    assert [event["person"] for event in palmgate(*chosen, "--json").lines] == [old, kept]
    assert palmgate(*chosen).out.count("Ada") == 2
    palmgate("logs", "verify")
    with open_site(palmgate.site, "test", Feedback()) as actor:
        reported = logs.events(actor, Choice(kind="presentation"))
        assert [event["person"] for event in reported.events] == [kept, kept]
    trail = palmgate("audit", "--person", "Ada", "--json").lines
    assert [one["person"] for one in trail if one["action"] == "enroll"] == [kept, old]
    assert {one["name"] for one in trail} == {"Ada"}
    palmgate("people", "data", "Ada", tmp_path / "ada.zip")
    events = ZipFile(tmp_path / "ada.zip").read("events.jsonl").splitlines()
    assert {old, kept} <= {json.loads(line).get("person") for line in events}
    palmgate("erase", "Ada", "--yes")
    assert old not in str(palmgate.sql("SELECT * FROM events"))


def test_a_merge_carries_a_pin_but_never_a_visit(palmgate, fleet):
    fleet.door("front")
    palmgate("door", "mode", "front", "any", status=None)
    palmgate("people", "pin", "Bo", status=None)
    palmgate("people", "set", "Bo", "--unlock-seconds", 20)
    pins = palmgate.sql("SELECT verifier FROM pins")
    palmgate("people", "merge", "Bo", "Ada", "--yes")
    assert palmgate.sql("SELECT verifier FROM pins") == pins
    assert [show(palmgate, "Ada")[key] for key in ("has_pin", "unlock_seconds")] == [True, 20]
    palmgate("visitor", "add", "Vi", "--door", "front", status=None)
    assert "is a visitor" in palmgate("people", "merge", "Vi", "Ada", "--yes", status=2).err
    assert "is a visitor" in palmgate("people", "merge", "Ada", "Vi", "--yes", status=2).err


def test_one_hand_under_two_records_becomes_one_palm(palmgate, photo, photos):
    palmgate("enroll", "Ada", *photos("1R", 2), *photos("1L", 2))
    palmgate("enroll", "Ada", photo("1R", 2))
    palmgate("people", "add", "Bo")
    palmgate.sql("INSERT INTO palms SELECT 9, id, 2 FROM people WHERE name = 'Bo'")
    palmgate.sql("UPDATE frames SET palm = 9 WHERE id = 5")
    palmgate("people", "merge", "Bo", "Ada", "--yes")
    assert sorted(palmgate.palms()["Ada"]) == [2, 3]


def test_records_that_cannot_be_one_person_are_not_merged(palmgate, fleet):
    def refusal(*pair):
        return palmgate("people", "merge", *pair, "--yes", status=2).err

    fleet.enrol("Cy", CY)
    fleet.enrol("Cy", DI)
    assert "more than two different palms" in refusal("Cy", "Ada")
    assert "both of those" in refusal("Ada", "Ada")
    palmgate("people", "set", "Ada", "--until", "2030-01-01")
    palmgate("people", "set", "Bo", "--from", "2030-01-02")
    assert "correct the dates" in refusal("Bo", "Ada")
    for number, name in enumerate(("Ada", "Bo"), 1):
        palmgate("people", "set", name, "--staff-number", number)
    assert "two people" in refusal("Bo", "Ada")
    assert list(palmgate.palms()) == ["Ada", "Bo", "Cy"]


def test_a_revocation_made_after_the_preview_is_not_lost(palmgate, fleet):
    with open_site(palmgate.site, "test", Feedback()) as actor:
        plan = merge.preview(actor, people.find(actor, "Bo"), people.find(actor, "Ada"))
        palmgate("revoke", "Bo")
        with pytest.raises(ConflictError, match="meanwhile"):
            merge.merge(actor, plan)


def test_enrolling_from_photographs_mentions_the_push(palmgate, fleet, photo):
    fleet.door("front")
    assert "`palmgate push`: front" in palmgate("enroll", "Cy", photo("3R")).err


@pytest.mark.parametrize(
    ("number", "typed"), [("1060", "emp1060"), ("EMP001060", "1060"), ("E-77", "e77")]
)
def test_another_spelling_of_a_staff_number_is_a_question(palmgate, photo, number, typed):
    palmgate("people", "add", "Sam Roe", "--staff-number", number)
    assert "Sam Roe" in palmgate("enroll", typed, photo("1L"), status=1).err
    assert palmgate.palms() == {"Sam Roe": []}


def test_palms_that_go_to_a_visitors_record_are_said_to_be_erased_with_it(palmgate, fleet, photo):
    fleet.door("front")
    palmgate("door", "mode", "front", "any")
    palmgate("visitor", "add", "Vi", "--door", "front")
    assert "will be erased after the visit" in palmgate("enroll", "Vi", photo("9L")).err
