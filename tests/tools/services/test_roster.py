"""An import holds no lock while it plans, so the site may change before it is applied."""

import sqlite3
from contextlib import closing

import pytest

from tools.common.errors import ConflictError
from tools.common.progress import Feedback
from tools.services import roster
from tools.services.actor import make_site, open_site
from tools.site.db.migrations import format_1, format_2
from tools.site.db.schema import APPLICATION_ID
from tools.site.db.store import Store
from tools.site.people import people, records, revocations
from tools.site.people.roster.answers import Answers
from tools.site.privacy import audit


@pytest.fixture
def actor(tmp_path):
    make_site(tmp_path / "site", "test")
    with open_site(tmp_path / "site", "test", Feedback()) as actor:
        yield actor


@pytest.fixture
def other(actor):
    with actor.store.reopen() as store:
        yield store


@pytest.fixture
def preview(actor, tmp_path):
    def run(text):
        (tmp_path / "a.csv").write_text(text)
        return roster.preview(actor, tmp_path / "a.csv", Answers())

    roster.apply(actor, run("id,name,card\n1,Ada,1\n2,Bo,2\n"))
    return run


def state(store):
    return {p.name: (records.of_person(store, p).card, p.revoked) for p in people.everyone(store)}


def test_a_preview_takes_no_write_lock(actor, other, preview):
    actor.store.db.execute("PRAGMA busy_timeout = 0")
    with other.writing():
        assert len(preview("id,name,card\n1,Ada,5\n3,Cy,6\n").plan.edits) == 2


def test_a_revocation_made_meanwhile_stands_and_stops_nothing(actor, other, preview):
    planned = preview("id,name,card,status\n1,Ada,5,Active\n3,Cy,6,Active\n")
    revocations.withdraw(other, people.find(other, "Ada"))
    roster.apply(actor, planned)
    assert state(other) == {"Ada": (5, True), "Bo": (2, False), "Cy": (6, False)}
    assert revocations.ledger(other).barred == {people.find(other, "Ada").id}


def test_a_revocation_learnt_meanwhile_is_not_missed_for_someone_added(actor, other, preview):
    planned = preview("id,name\nP-000000000A,Cy\n")
    other.db.execute("INSERT INTO revocations (person, token) VALUES (0xA, 1)")
    with pytest.raises(ConflictError, match="changed since the preview"):
        roster.apply(actor, planned)
    assert "Cy" not in state(other)


def test_a_leaver_who_was_reinstated_meanwhile_is_not_passed_over(actor, other, preview):
    revocations.withdraw(other, bo := people.find(other, "Bo"))
    planned = preview("id,name,status\n2,Bo,Left\n3,Cy,\n")
    revocations.reinstate(other, bo)
    with pytest.raises(ConflictError, match="changed since the preview"):
        roster.apply(actor, planned)


def test_only_what_was_previewed_is_imported(actor, other, preview):
    planned = preview("name,card\nCy,3\n")
    people.add(other, "Cy")
    with pytest.raises(ConflictError, match="changed since the preview"):
        roster.apply(actor, planned)
    assert state(other)["Cy"] == (None, False)


def test_a_change_to_someone_else_is_kept_and_stops_nothing(actor, other, preview):
    planned = preview("id,name,card\n1,Ada,5\n")
    records.change(other, people.find(other, "Bo"), {"card": 7})
    roster.apply(actor, planned)
    assert state(other) == {"Ada": (5, False), "Bo": (7, False)}


def test_a_failure_at_the_very_end_leaves_nothing_behind(actor, preview, monkeypatch):
    planned = preview("id,name,card,groups,status\n1,Ada,5,New,\n2,Bo,2,,Left\n3,Cy,6,,\n")
    before = list(actor.store.db.iterdump())
    monkeypatch.setattr(revocations, "MOST", 0)
    with pytest.raises(ConflictError, match="at most"):
        roster.apply(actor, planned)
    assert list(actor.store.db.iterdump()) == before


def test_each_change_is_in_the_audit_trail(actor, preview):
    roster.apply(actor, preview("id,name,until,groups,status\n1,Ada,2030-01-31,Lab,Left\n"))
    trail = audit.entries(actor.store, person=people.find(actor.store, "Ada").id)
    assert [(entry["action"], entry["details"]) for entry in trail] == [
        ("people add", {}),
        ("people set", {"changed": ["card", "staff_number"]}),
        ("people set", {"changed": ["last_day"]}),
        ("people groups", {"groups": ["Lab"]}),
        ("revoke", {}),
    ]


def test_an_older_sites_audit_trail_tells_which_groups_were_given_by_hand(tmp_path):
    with closing(sqlite3.connect(tmp_path / "site.db", isolation_level=None)) as db:
        db.executescript(
            ";".join([*format_1.STATEMENTS, *format_2.STATEMENTS])
            + f""";PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = 2;
            INSERT INTO people (id, name, enrolled_at) VALUES (7, 'Ada', '');
            INSERT INTO groups VALUES
                (1, 'Sales', 'sales', 'null'), (2, 'Lab', 'lab', 'null'), (3, 'X', 'x', 'null');
            INSERT INTO memberships VALUES (7, 1), (7, 2), (7, 3);
            INSERT INTO audit (at, operator, action, person, details) VALUES
                ('', '', 'people groups', 7, '{{"groups": ["Sales"]}}'),
                ('', '', 'people import', NULL, '{{}}'),
                ('', '', 'people groups', 7, '{{"groups": ["Lab", "Sales"]}}')"""
        )
    with Store(tmp_path) as store:
        found = store.db.execute("SELECT group_id, imported FROM memberships").fetchall()
    assert found == [(1, 1), (2, 0), (3, 1)]
