import csv
import json
import re
from dataclasses import asdict
from pathlib import Path

import pytest

from device.formats.chain import redact
from tests.support.logbook import DAY, MONDAY, Logbook
from tools.common.names import parse_id, show_id
from tools.logs.chain import Gap
from tools.logs.search import Choice
from tools.logs.source import of_site
from tools.logs.store import forget_person
from tools.site.db.store import Store
from tools.site.people import people

ADA, BEN, DOOR = "=1+1", "<script>Zoë", "Ada's <b>office"
# Seconds, who it was, the decision, and whom the door named.
PLAYED = [
    (0, ADA, "granted", ADA),
    (100, ADA, "retry", None),
    (103, ADA, "refused", None),
    (106, ADA, "granted", ADA),
    (109, "stranger", "refused", None),
    (112, "stranger", "refused", None),
    (115, BEN, "granted", BEN),
    (DAY, BEN, "refused", None),
    (DAY + 100, BEN, "granted", ADA),
    (DAY + 200, "Stranger 2", "granted", BEN),
    (DAY + 300, "no hand", "retry", None),
]
TRUE = {
    "failure_to_acquire": (1, 10),
    "fnir": (3, 6),
    "misidentified": (1, 6),
    "fpir": (1, 3),
    "transaction_fnir": (2, 5),
    "transaction_fpir": (1, 2),
}


@pytest.fixture
def ids(palmgate, tmp_path, monkeypatch):
    """A site with a log as the first release wrote it."""
    monkeypatch.chdir(tmp_path)
    with Store(palmgate.site) as store:
        ids = {name: show_id(people.add(store, name).id) for name in (ADA, BEN)}
    book = Logbook()
    for time, _, decision, named in PLAYED:
        best = [{"person": ids[named or BEN], "palm": 1, "score": 10.0 if named else 7.0}]
        book.write(
            time=MONDAY + time,
            decision=decision,
            reason={"retry": "tilted", "refused": "no_match"}.get(decision),
            person=ids.get(named),
            candidates=best * (decision != "retry"),
            frames=best * 2 * (decision != "retry"),
            threshold=8.699,
            model="m",
        )
    Path("door.log").write_bytes(b"\n".join(book.lines) + b"\n")
    palmgate("door", "time-zone", "America/New_York")
    palmgate("door", "pair", DOOR, book.key)
    assert "11 new events" in palmgate("logs", "import", "door.log").out
    return ids


def label(palmgate, labels, *logs, **dialect):
    Path("sheet.csv").unlink(missing_ok=True)
    palmgate("trial", "sheet", "sheet.csv", *logs)
    header, *rows = csv.reader(Path("sheet.csv").read_text("utf-8-sig").splitlines())
    with Path("sheet.csv").open("w", encoding="cp1252", newline="") as file:
        rows = [[*row[:3], who, ""] for row, who in zip(rows, labels, strict=True)]
        csv.writer(file, **dialect).writerows([header, *reversed(rows)])
    return "sheet.csv"


def counts(trial):
    return {key: (rate["count"], rate["total"]) for key, rate in trial["rates"].items()}


def test_logs_are_chosen_by_person_door_and_the_sites_own_day(palmgate, ids):
    def seqs(*options):
        return [line["seq"] for line in palmgate("logs", "--json", *options).lines]

    assert seqs("--person", ADA) == [1, 4, 9]
    assert seqs("--person", ids[ADA], "--door", DOOR, "--until", "2026-01-04") == [1, 4]
    assert seqs("--since", "2026-01-05 19:02", "--last", 5) == [10, 11]
    assert "2026-01-04 19:00:00" in palmgate("logs", "list").out
    assert "not a day" in palmgate("logs", "--since", "01/02/2026", status=2).err
    assert DOOR in palmgate("logs", "--door", "back", status=2).err


def test_an_export_holds_names_only_when_asked_and_then_as_text(palmgate, ids):
    palmgate("people", "set", ADA, "--card", 54321)
    for file in ("a.csv", "a.jsonl"):
        palmgate("logs", "export", file)
    sheet = label(palmgate, [ids.get(who, who) for _, who, *_ in PLAYED], "a.jsonl")
    said = palmgate("report", "a.jsonl", "--labels", sheet, "--json", "--out", "a.html").out
    for text in (said, *(Path(f"a.{end}").read_text("utf-8") for end in ("csv", "jsonl", "html"))):
        assert ids[ADA] in text
        assert not re.search(r"=1\+1|script|office|\b54321\b", text)
    palmgate("logs", "export", "a.csv", "--names")
    first = next(csv.DictReader(Path("a.csv").read_text("utf-8-sig").splitlines()))
    assert (first["name"], first["door"], first["score"]) == (f"'{ADA}", DOOR, "10.0")
    palmgate("logs", "export", "door.log", "--format", "jsonl", status=2)


def test_a_site_its_export_and_the_doors_own_log_give_one_report(palmgate, ids):
    palmgate("logs", "export", "a.jsonl")
    Path("windows.log").write_text(Path("door.log").read_text(), "utf-16", newline="\r\n")
    sources = [], ["a.jsonl"], ["door.log", "windows.log", "--time-zone", "america/new_york"]
    reports = [palmgate("report", "--json", *logs).lines[0] for logs in sources]
    for report in reports:
        assert report["doors"][0]["days"] == reports[0]["doors"][0]["days"]
        assert (report["first_day"], report["events"]) == ("2026-01-04", {"presentation": 11})
        assert report["trial"] is None


def test_a_note_above_an_export_does_not_hide_its_time_zone(palmgate, ids):
    palmgate("logs", "export", "a.jsonl")
    Path("a.jsonl").write_text("For the audit\n" + Path("a.jsonl").read_text())
    assert palmgate("report", "a.jsonl", "--json").lines[0]["time_zone"] == "America/New_York"


def test_a_log_that_the_first_releases_daemon_wrote_is_read_whole(palmgate):
    log = Path(__file__).parents[1] / "logs" / "first_release.jsonl"
    (report,) = palmgate("report", log, "--json").lines
    assert sum(report["events"].values()) == len(log.read_bytes().splitlines())
    site = report["site"]
    assert (site["granted"], site["refusals"], site["gaps"]) == (4, {"no_match": 3}, {})


def test_no_events_give_a_page_that_says_so(palmgate, ids):
    palmgate("logs", "export", "a.jsonl", "--since", "2027-01-01")
    palmgate("--site", "new", "init")
    for command in (
        ["report", "a.jsonl"],
        ["report", "--until", "2020-01-01"],
        ["--site", "new", "report"],
    ):
        assert "no events to judge" in palmgate(*command).out
        assert "no events to judge" in Path("report.html").read_text("utf-8")
        Path("report.html").unlink()


def test_an_export_that_is_cut_short_or_changed_says_so(palmgate, ids):
    palmgate("logs", "export", "a.jsonl")
    Path("a.jsonl").write_text(Path("a.jsonl").read_text().replace("tilted", "glare", 1)[:-200])
    said = palmgate("report", "a.jsonl").err
    assert "left out: 2, from line 3" in said
    assert "9 of the 11" in said
    assert "holds no events" in palmgate("report", "report.html", status=2).err


def test_lines_that_no_door_would_write_are_counted_and_reach_nothing(palmgate, ids):
    book, usual = Logbook(), {"decision": "refused", "reason": "no_match", "person": None}
    book.write(**usual | {"reason": "<img src=x>"})
    odd = [{"person": ["P-1"]}, {"person": "x`; rm -rf ~"}, {"candidates": "ab"}, {"quality": 3}]
    odd += [{"frames": [{}]}, {"ms": {"total": 1e308}}, {"time": 1e18}, {"id": None}]
    odd += [{"format": 0}, {"long": ["x" * 300] * 99}]
    for fields in odd:
        book.write(**usual | fields)
    Path("odd.log").write_bytes(b"\n".join([*book.lines, b"\xff\x00", b"[" * 5000]))
    assert "left out: 12, from line 2" in palmgate("report", "odd.log").err
    assert "&lt;img" in Path("report.html").read_text("utf-8")
    sheet = label(palmgate, ["stranger"], "odd.log")
    assert palmgate("trial", "score", sheet, "odd.log", "--json").lines[0]["attempts"] == 1
    said = palmgate("logs", "import", "odd.log", "--door", DOOR, status=1).err
    assert "line 2 is damaged, and 11 more" in said
    assert len(palmgate("logs", "--json").lines) == len(PLAYED) + 1
    assert "12 events" in palmgate("logs", "export", "a.csv").out


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"format": 2, "doors": 1}, "needs a newer Palmgate"),
        ({"time_zone": "../x"}, "first line of a.jsonl is damaged"),
        ({"gaps": [asdict(Gap("r", "missing", 1, 3, 0, 1e18))]}, "first line"),
    ],
)
def test_an_exports_first_line_is_checked(palmgate, ids, change, said):
    palmgate("logs", "export", "a.jsonl")
    first, rest = Path("a.jsonl").read_text().split("\n", 1)
    first = json.dumps(json.loads(first) | change, separators=(",", ":"))
    Path("a.jsonl").write_text(f"{first}\n{rest}")
    assert said in palmgate("report", "a.jsonl", status=2).err


def test_an_event_damaged_in_the_site_is_counted_by_every_command(palmgate, ids):
    palmgate.sql("UPDATE events SET line = substr(line, 9) WHERE seq = 2")
    for command in (["logs"], ["logs", "export", "a.csv"], ["report"]):
        assert "database, left out: 1" in palmgate(*command).err
    assert "10 events whole" in palmgate("logs", "verify", status=1).out


def test_a_change_passed_off_as_an_erasure_does_not_go_unmentioned(palmgate, ids):
    lines = Path("door.log").read_bytes().splitlines()
    lines[2] = redact(json.loads(lines[2]) | {"decision": "granted"}, lambda _: False).encode()
    Path("door.log").write_bytes(b"\n".join(lines))
    assert "cannot vouch: 1" in palmgate("report", "door.log").err


def test_a_hole_in_a_doors_log_is_a_gap_until_it_is_filled(palmgate, ids):
    book = Logbook()
    for _ in range(5):
        book.write("stop")
    Path("old.log").write_bytes(b"\n".join(book.lines[:1] + book.lines[3:]))
    assert "give --door" in palmgate("logs", "import", "old.log", status=2).err
    assert "2 to 3 are missing" in palmgate("logs", "import", "old.log", "--door", DOOR).err
    assert palmgate("logs", "verify", "--json", status=1).lines[0]["door"] == DOOR
    palmgate("logs", "export", "a.jsonl")
    for logs in ([], ["a.jsonl"], ["old.log"]):
        assert palmgate("report", "--json", *logs).lines[0]["site"]["gaps"] == {"missing": 1}
    Path("old.log").write_bytes(b"\n".join(book.lines))
    palmgate("logs", "import", "old.log")
    palmgate("logs", "verify")


def test_labels_give_the_true_counts_on_a_site_and_on_an_export(palmgate, ids):
    sheet = label(palmgate, [f" {who.upper()}" for _, who, *_ in PLAYED], delimiter=";")
    (trial,) = palmgate("trial", "score", sheet, "--json").lines
    assert counts(trial) == TRUE
    lower, higher = (next(t for t in trial["thresholds"] if t["offset"] == by) for by in (-2, 2))
    assert (lower["fpir"]["count"], lower["fnir"]["count"], lower["fnir"]["unknown"]) == (3, 2, 0)
    assert (higher["fpir"]["count"], higher["fpir"]["unknown"]) == (0, 1)
    said = palmgate("trial", "score", sheet).out
    assert "1 of 3 = 33.3% (0.84–90.6%)" in said
    assert re.search("^FNIR: .* 2 of 5 .*\nFPIR: .* 1 of 2 ", said, re.MULTILINE)
    palmgate("logs", "export", "a.jsonl")
    assert "no names" in palmgate("trial", "score", sheet, "a.jsonl", status=2).err
    label(palmgate, [ids.get(who, who) for _, who, *_ in PLAYED], "a.jsonl")
    assert counts(palmgate("trial", "score", sheet, "a.jsonl", "--json").lines[0]) == TRUE


def test_the_page_keeps_names_as_text_and_has_rates_only_with_labels(palmgate, ids):
    palmgate("report")
    assert "FPIR" not in Path("report.html").read_text("utf-8")
    said = palmgate("report", "--labels", label(palmgate, [who for _, who, *_ in PLAYED])).out
    assert said.startswith(f"{DOOR} recognised the wrong person")
    page = Path("report.html").read_text("utf-8")
    assert "FPIR" in page
    assert "&lt;script&gt;Zoë" in page
    assert "<script" not in page
    assert "<b>office" not in page
    palmgate("report", "--out", "sheet.csv", status=2)


def test_a_transaction_with_an_unlabelled_attempt_is_not_counted(palmgate, ids):
    sheet = label(palmgate, [ADA, ADA, ADA] + [""] * 8)
    (trial,) = palmgate("trial", "score", sheet, "--json").lines
    assert (counts(trial)["transaction_fnir"], trial["rates"]["fpir"]["rate"]) == ((0, 1), None)
    assert "3 of 11 attempts" in trial["notes"][0]
    assert "nothing of false accepts" in trial["notes"][1]


def test_bad_labels_are_named_by_line_and_a_sheet_is_never_overwritten(palmgate, ids):
    sheet = label(palmgate, ["Adda", "unknown"] + [""] * 9)
    said = palmgate("trial", "score", sheet, status=2).err
    assert 'line 12: nobody is called "Adda"' in said
    assert "line 11" in said
    assert "exists" in palmgate("trial", "sheet", sheet, status=2).err


def test_an_id_that_a_spreadsheet_would_make_a_number_is_kept_as_text(palmgate, ids):
    book = Logbook()
    book.reader = "2345672e"
    book.write(decision="retry", reason="tilted", person=None)
    Path("odd.log").write_bytes(book.lines[0])
    sheet = label(palmgate, ["stranger"], "odd.log")
    assert "id:2345672e-1" in Path(sheet).read_text("cp1252")
    assert palmgate("trial", "score", sheet, "odd.log", "--json").lines[0]["attempts"] == 1


def test_a_door_that_cannot_be_pulled_from_is_named(palmgate, ids):
    palmgate("door", "pair", "back", Logbook().key)
    assert "back has no network address" in palmgate("logs", "pull").err
    assert not palmgate("logs", "pull", "back", "--json", status=1).lines[0]["ok"]
    assert "No log has been pulled from back" in palmgate("report").err


def test_an_erased_persons_attempts_are_not_taken_for_errors(palmgate, ids):
    sheet = label(palmgate, [ids.get(who, who) for _, who, *_ in PLAYED])
    with Store(palmgate.site) as store:
        forget_person(store, parse_id(ids[BEN]))
    palmgate("logs", "export", "a.jsonl")
    (report,) = palmgate("report", "a.jsonl", "--labels", sheet, "--json").lines
    assert ids[BEN] not in json.dumps(report["doors"])
    assert (counts(report["trial"])["fnir"], counts(report["trial"])["fpir"]) == ((2, 4), (1, 3))
    assert report["site"]["gaps"] == {}


def test_a_removed_doors_events_stay_but_give_nothing_to_do(palmgate, ids):
    sheet = label(palmgate, [ids.get(who, who) for _, who, *_ in PLAYED])
    palmgate.sql("DELETE FROM doors")
    palmgate("logs", "export", "a.jsonl")
    for logs in ([], ["a.jsonl"]):
        (report,) = palmgate("report", *logs, "--labels", sheet, "--json").lines
        assert (report["findings"], report["doors"][0]["presentations"]) == ([], 11)


def test_a_slow_reader_of_events_does_not_lock_the_site(palmgate, ids):
    with Store(palmgate.site) as reading, Store(palmgate.site) as writing:
        events = of_site(reading, Choice()).events
        next(events)
        writing.db.execute("PRAGMA busy_timeout = 0")
        people.add(writing, "Cy")
        assert len(list(events)) == 10
