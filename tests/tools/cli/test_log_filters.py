import time
from pathlib import Path

import pytest

from tests.support import benched
from tests.support.benched import ADA, BO, CY
from tests.support.logbook import Logbook
from tools.cli.logs.reports import HOW
from tools.reports.field.finding import Step

fleet = benched.fleet
HOUR = 3600


@pytest.fixture
def seqs(palmgate, tmp_path):
    """Returns the numbers of the events that some options choose."""
    book, now = Logbook(), time.time()
    book.write("start", now - 400 * HOUR, version="0.2.0", recipe=2, model="0123456789ab")
    book.write("presentation", now - 13 * HOUR, decision="granted", reason=None, person=None)
    book.write("presentation", now - 11 * HOUR, decision="refused", reason="no_match", person=None)
    book.write("input", now - 2 * HOUR, event="door_closed")
    book.write("input", now - 600, event="forced_open")
    book.write("command", now - 500, command="pair", site_key="site-abcdefgh")
    book.write("later_kind", now - 400, secret_sauce=7)
    (tmp_path / "door.log").write_bytes(b"\n".join(book.lines))
    palmgate("door", "pair", "front", book.key)
    palmgate("logs", "import", tmp_path / "door.log")
    return lambda *options: [one["seq"] for one in palmgate("logs", "--json", *options).lines]


def test_events_are_chosen_by_what_happened_and_how_long_ago(seqs):
    assert seqs("--kind", "forced_open") == seqs("--kind", "Forced open") == [5]
    assert (seqs("--kind", "input"), seqs("--kind", "later_kind")) == ([4, 5], [7])
    assert (seqs("--decision", "refused"), seqs("--decision", "granted")) == ([3], [2])
    assert seqs("--since", "12h", "--until", "30 min ago") == [3, 4]
    assert seqs("--since", "2w")[0] == 2


@pytest.mark.parametrize(
    ("option", "value", "said"),
    [
        ("--kind", "forced", "did you mean forced_open"),
        ("--kind", "refused", "--decision"),
        ("--kind", "", "no kind of event"),
        ("--decision", "denied", "granted, refused"),
        ("--since", "12x", "12h"),
    ],
)
def test_an_unknown_filter_is_an_error(palmgate, seqs, tmp_path, option, value, said):
    for command in ([], ["export", tmp_path / "out.csv"]):
        assert said in palmgate("logs", *command, option, value, status=2).err


def test_finding_nothing_says_how_far_the_logs_reach(palmgate, seqs):
    said = palmgate("logs", "--kind", "tamper")
    assert said.out == "No such events.\n"
    assert "front: its log is held up to" in said.err


def test_the_table_is_in_plain_words(palmgate, seqs):
    table = palmgate("logs").out
    assert all(words in table for words in ("refused: not recognised", "forced open", "later kind"))
    assert not any(internal in table for internal in ("=", "_", "0123456789ab", "site-", "-1 "))


def test_times_are_shown_as_the_sites_and_kept_as_utc_in_json(palmgate, fleet):
    fleet.door("front")
    palmgate("door", "time-zone", "Asia/Tokyo")
    palmgate("push")
    stored, shown = "2020-01-01T20:00:00+00:00", "2020-01-02 05:00"
    for update in ("people SET enrolled_at", "doors SET gallery_at", "audit SET at"):
        palmgate.sql(f"UPDATE {update} = '{stored}'")
    for command in ("people show Ada", "door list", "audit --since 2020-01-02"):
        assert shown in palmgate(*command.split()).out
        assert stored in palmgate(*command.split(), "--json").out


def test_a_member_whom_a_door_did_not_admit_is_no_miss(palmgate, fleet, monkeypatch):
    """Cy is admitted only after her first try. Ada's other hand is a true miss."""
    monkeypatch.chdir(fleet.folder)
    lab = fleet.door("lab")
    fleet.enrol("Cy", CY)
    palmgate("group", "add", "chemists")
    palmgate("group", "join", "chemists", "Ada", "Bo")
    palmgate("group", "admit", "chemists", "lab")
    palmgate("group", "drop", "everyone", "lab")
    palmgate("push")
    assert [lab.present(hand) for hand in (BO, CY, ADA + 50)] == [None, "no_match", "no_match"]
    palmgate("group", "join", "chemists", "Cy")
    palmgate("push")
    assert lab.present(CY) is None
    palmgate("revoke", "Ada")
    palmgate("sync")
    ids = {one["name"]: one["id"] for one in palmgate("people", "--json").lines}
    events = palmgate("logs", "--kind", "presentation", "--json").lines
    labels = zip(events, ("Bo", "Cy", "Ada", "Cy"), strict=True)
    rows = "".join(f"{event['id']},{ids[name]}\n" for event, name in labels)
    Path("sheet.csv").write_text(f"event,who\n{rows}")
    palmgate("logs", "export", "site.jsonl")
    for logs in ([], ["site.jsonl"]):
        (trial,) = palmgate("trial", "score", "sheet.csv", *logs, "--json").lines
        counts = {key: (rate["count"], rate["total"]) for key, rate in trial["rates"].items()}
        assert (counts["fnir"], counts["fpir"]) == ((1, 3), (0, 1))
        assert any("did not admit" in note and ids["Cy"] in note for note in trial["notes"])


def test_the_report_adds_the_command_to_its_advice(palmgate, tmp_path):
    book = Logbook()
    book.write("alarm", alarm="tamper", raised=True)
    (log := tmp_path / "front.jsonl").write_bytes(b"\n".join(book.lines))
    (finding,) = palmgate("report", log, "--json").lines[0]["findings"]
    assert finding["action"].endswith("`palmgate door clear-alarms DOOR` does that.")
    assert set(HOW) == set(Step)
