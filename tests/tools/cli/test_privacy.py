"""`erase`, `purge`, `people data` and `audit`."""

import json
import sqlite3
import time
from datetime import date, timedelta
from zipfile import ZipFile

import pytest

from tests.support.logbook import DAY, Logbook
from tools.cli.privacy import report_purge
from tools.common.progress import Feedback
from tools.logs import store as logs
from tools.services import retention
from tools.services.actor import Actor
from tools.site.db.store import Store
from tools.site.doors import doors
from tools.site.privacy.backup import SNAPSHOT


@pytest.fixture
def site(palmgate):
    """Each of two people has a frame, and passed 100 days ago and today."""
    palmgate("people", "add", "Lovelace", "--staff-number", "S-4711", "--card", 5)
    palmgate("people", "add", "Bo")
    palmgate.ids = {one["name"]: one["id"] for one in palmgate("people", "--json").lines}
    palmgate.sql("INSERT INTO palms (person, number) SELECT id, 1 FROM people")
    palmgate.sql(
        """INSERT INTO frames SELECT NULL, palms.id, name, '', '', 0, CAST(name AS BLOB)
        FROM palms JOIN people ON person = people.id"""
    )
    book = Logbook()
    for days in (100, 0):
        for person in palmgate.ids.values():
            book.write(time=time.time() - days * DAY, person=person)
    with Store(palmgate.site) as store:
        logs.take_in(store, doors.pair(store, "front", book.key), book.lines)
    return palmgate


def held(site):
    return b"".join(path.read_bytes() for path in site.site.rglob("*") if path.is_file()).lower()


def names(site):
    return [one["name"] for one in site("people", "--json").lines]


def ago(days):
    return date.today() - timedelta(days)


def test_erasing_reaches_the_logs_and_lists_what_it_cannot_reach(site, tmp_path):
    site("people", "rename", "Lovelace", "Ada Lovelace")
    site.sql("INSERT INTO carried SELECT doors.id, people.id, 1 FROM doors, people")
    site("people", "export", tmp_path / "all.csv")
    site("people", "data", "Ada Lovelace", tmp_path / "lovelace.zip")
    site("people", "data", "Bo", tmp_path / "bo.zip")
    (site.site / f"{SNAPSHOT}x").write_text("Lovelace, left by a backup that was killed")
    (own := site.site / "snapshot-june.backup").write_text("the user's own")
    result = site("erase", "Ada Lovelace", "--yes", "--json", status=None)
    places = [copy["place"] for copy in result.lines[0]["copies"]]
    assert places[:2] == [str(tmp_path / "all.csv"), str(tmp_path / "lovelace.zip")]
    assert "bo.zip" not in result.err
    assert result.lines[0]["doors"] == ["front"]
    assert b"lovelace" not in held(site)
    assert b"s-4711" not in held(site)
    assert own.exists()
    assert site.ids["Lovelace"] not in str(site.sql("SELECT * FROM events"))
    trail = site("audit", "--person", site.ids["Lovelace"], "--json").lines
    assert (trail[0]["action"], trail[-1]["action"]) == ("people add", "erase")


def test_a_rewrite_that_failed_is_made_up_for(site, monkeypatch):
    def full(store):
        raise sqlite3.OperationalError("database or disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(Store, "scrub", full)
        assert "disk is full" in site("erase", "Bo", "--yes", status=2).err
    rewrites = []
    monkeypatch.setattr(Store, "scrub", lambda store: rewrites.append(store))
    site("purge")
    site("purge")
    assert len(rewrites) == 1


def test_a_persons_data_is_theirs_alone(site, tmp_path):
    site("people", "data", "Lovelace", tmp_path / "a.zip")
    with ZipFile(tmp_path / "a.zip") as archive:
        files = {name: archive.read(name).decode() for name in archive.namelist()}
    record = json.loads(files["person.json"])
    assert (record["card"], files[record["images"][0]["file"]]) == (5, "Lovelace")
    assert len(files["events.jsonl"].splitlines()) == 2
    assert "people add" in files["audit.jsonl"]
    assert site.ids["Bo"] not in str(files)
    assert "exists" in site("people", "data", "Bo", tmp_path / "a.zip", status=2).err


def test_nothing_is_purged_until_the_site_sets_a_period(site):
    site("people", "set", "Bo", "--until", "2001-01-01")
    assert "keeps everything" in site("purge", "--yes").out
    assert "not a period" in site("settings", "--keep-logs", 1, "--keep-leavers", 0, status=2).err
    assert site("settings", "--json").lines[0]["keep_logs"] is None
    assert (len(names(site)), len(site.sql("SELECT * FROM events"))) == (2, 4)


def test_purging_takes_what_is_past_its_period_and_no_more(site):
    site("people", "set", "Lovelace", "--until", ago(32))
    site("people", "set", "Bo", "--until", ago(28))
    site.sql("UPDATE audit SET at = '2001' WHERE action = 'init'")
    changed = site("settings", "--keep-leavers", 30, "--keep-logs", 90, "--keep-audit", 365)
    assert "1 leaver, 2 events, 1 audit entry" in changed.err
    assert site("purge", "--dry-run", "--json").lines[0]["leavers"][0]["name"] == "Lovelace"
    assert "--yes" in site("purge", status=2).err
    assert len(names(site)) == 2
    site("purge", "--yes", status=None)
    assert (names(site), len(site.sql("SELECT * FROM events"))) == (["Bo"], 2)
    assert b"lovelace" not in held(site)
    assert "init" not in site("audit").out


def test_purging_counts_the_sites_own_days(site):
    site("door", "time-zone", "Asia/Tokyo")
    site("settings", "--keep-leavers", 30)
    site.sql("UPDATE people SET revoked_at = '2020-01-01T20:00:00+00:00' WHERE name = 'Bo'")
    assert "left on 2020-01-02" in site("purge", "--dry-run").out


def test_a_scheduled_purge_leaves_a_week_to_notice_a_wrong_date(site, capsys):
    site("settings", "--keep-leavers", 30, "--keep-audit", 1)
    site("people", "set", "Bo", "--until", "2003-06-30")
    site.sql(f"UPDATE audit SET at = '{ago(3)}'")
    site.sql(f"UPDATE people SET revoked_at = '{ago(40)}' WHERE name = 'Lovelace'")
    with Store(site.site) as store:
        actor = Actor(store, Feedback())
        report_purge(actor, retention.purge_unattended(actor))
        assert "Purged 1 leaver" in capsys.readouterr().out
        report_purge(actor, retention.purge_unattended(actor))
        assert (capsys.readouterr().out, names(site)) == ("", ["Bo"])
        site.sql(f"UPDATE audit SET at = '{ago(9)}'")
        report_purge(actor, retention.purge_unattended(actor))
    capsys.readouterr()
    assert names(site) == []


def test_a_scheduled_purge_does_not_follow_a_clock_that_leaps(site, time_machine):
    site("settings", "--keep-leavers", 30, "--keep-logs", 365)
    site("revoke", "Bo")
    time_machine.move_to(time.time() + 3650 * DAY)
    for _ in range(2):
        assert "Nothing was purged" in site("sync", status=1).err
    assert (len(names(site)), len(site.sql("SELECT * FROM events"))) == (2, 4)
    assert f"Due today, {ago(0)}" in site("purge", "--yes").out
    site("revoke", "Lovelace")
    time_machine.shift(31 * DAY)
    assert "Purged 1 leaver" in site("sync").out


def test_the_trail_tells_who_did_what(site, monkeypatch):
    monkeypatch.setenv("LOGNAME", "installer")
    site("group", "add", "Staff")
    site("group", "admit", "Staff", "front")
    site("people", "set", "Bo", "--groups", "Staff", "--consent", "2026-01-02")
    last = site("audit", "--door", "front", "--json").lines[-1]
    assert (last["operator"], last["details"]) == ("installer", {"groups": ["everyone", "Staff"]})
    assert "changed consent" in site("audit", "--person", "Bo").out
    assert "Nothing" in site("audit", "--since", ago(-2)).out


def test_a_name_does_not_outlive_its_erasure_in_the_list_of_files(site, tmp_path):
    site("people", "export", tmp_path / "before_LOVELACE_left.csv")
    assert "before_LOVELACE_left.csv" in site("erase", "Lovelace", "--yes").out
    assert b"lovelace" not in held(site)
    assert str(tmp_path / "before_*_left.csv") in site("erase", "Bo", "--yes").out
