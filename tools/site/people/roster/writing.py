"""Writes a planned import in bulk, so that it holds the site's write lock only briefly."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from tools.common.names import fold, new_id
from tools.site.db.store import Store, now
from tools.site.people import groups, revocations
from tools.site.people.revocations import Withdrawal
from tools.site.people.roster.planning import NOBODY, Edit, Plan
from tools.site.privacy import audit

CACHE_KB = 64_000  # so that the transaction's pages are written once, at its end
PERSONAL = ("name", "staff_number", "consent")
TERMS = ("card", "first_day", "last_day", "hours")
# Temporary tables, which are filled without the site's lock.
STAGES = {
    "changed_people": "id, name, staff_number, consent",
    "new_people": "id, name, staff_number, consent",
    "new_terms": "person, card, first_day, last_day, hours",
    "leaving": "person, folded",
    "joining": "person, folded, imported",
    "entries": "action, person, details",
}
# Numbers and cards are freed before anyone else is given them.
STATEMENTS = (
    "UPDATE people SET staff_number = NULL WHERE id IN (SELECT id FROM changed_people)",
    """UPDATE people SET name = new.name, staff_number = new.staff_number, consent = new.consent
    FROM changed_people AS new WHERE new.id = people.id""",
    """INSERT INTO people (id, name, staff_number, consent, enrolled_at)
    SELECT *, :at FROM new_people""",
    "DELETE FROM terms WHERE person IN (SELECT person FROM new_terms)",
    "INSERT INTO terms (person, card, first_day, last_day, hours) SELECT * FROM new_terms",
    """DELETE FROM memberships WHERE (person, group_id) IN (
        SELECT person, id FROM leaving JOIN groups USING (folded))""",
    """INSERT INTO memberships (person, group_id, imported)
    SELECT person, id, imported FROM joining JOIN groups USING (folded)""",
    """INSERT INTO audit (at, operator, action, person, details)
    SELECT :at, :operator, * FROM entries ORDER BY rowid""",
)


class Batch:
    """A plan as rows of the database. Stage it, and then write it inside `store.writing()`."""

    def __init__(self, store: Store, plan: Plan) -> None:
        self._store, self._plan = store, plan
        self._rows: dict[str, list[tuple[Any, ...]]] = {stage: [] for stage in STAGES}
        self._revoked: list[int] = []
        self.withdrawn: list[Withdrawal] = []  # those whom a door may know
        self._fold, self._json = cache(fold), cache(json.dumps)
        self._details = cache(lambda **details: json.dumps(details))
        with_ids = [(new_id() if edit.id is None else edit.id, edit) for edit in plan.edits]
        for id, edit in sorted(with_ids, key=lambda pair: pair[0]):  # the order of most indexes
            self._add(id, edit)

    @contextmanager
    def staged(self) -> Iterator[None]:
        db = self._store.db
        db.execute(f"PRAGMA cache_size = -{CACHE_KB}")
        db.execute("PRAGMA temp_store = MEMORY")  # so that no name reaches a temporary folder
        try:
            with self._store.reading():
                for stage, columns in STAGES.items():
                    db.execute(f"CREATE TEMP TABLE {stage} ({columns})")
                    places = ", ".join("?" for _ in columns.split(","))
                    db.executemany(f"INSERT INTO {stage} VALUES ({places})", self._rows[stage])
            yield
        finally:
            for stage in STAGES:
                db.execute(f"DROP TABLE IF EXISTS temp.{stage}")
            db.execute("PRAGMA temp_store = DEFAULT")

    def write(self) -> None:
        store = self._store
        for name in self._plan.new_groups:
            groups.insert(store, name)
        for statement in STATEMENTS:
            store.db.execute(statement, {"at": now(), "operator": store.actor})
        revocations.withdraw_many(store, self._revoked)
        added = len(self._rows["new_people"])
        audit.record(store, "people import", added=added, changed=len(self._plan.edits) - added)

    def _add(self, id: int, edit: Edit) -> None:
        rows, record, was = self._rows, edit.after, edit.before or NOBODY
        changed = [key for key in edit.differences if key != "groups"]
        consent, first, last = (
            day and day.isoformat() for day in (record.consent, record.first_day, record.last_day)
        )
        person = id, record.name, record.staff_number, consent
        if not edit.before:
            rows["new_people"].append(person)
            rows["entries"].append(("people add", id, self._details()))
        elif not set(changed).isdisjoint(PERSONAL):
            rows["changed_people"].append(person)
        if not set(changed).isdisjoint(TERMS):
            rows["new_terms"].append((id, record.card, first, last, self._json(record.hours)))
        if "name" in changed:
            changed.remove("name")
            rows["entries"].append(("people rename", id, self._details()))
        if changed:
            rows["entries"].append(
                ("people set", id, self._details(changed=tuple(sorted(changed))))
            )
        if record.groups != was.groups:
            old, new = set(was.groups), set(record.groups)
            rows["leaving"] += [(id, self._fold(name)) for name in old - new]
            rows["joining"] += [(id, self._fold(name), int(not edit.by_hand)) for name in new - old]
            rows["entries"].append(("people groups", id, self._details(groups=record.groups)))
        if edit.revoke:
            self._revoked.append(id)
            self.withdrawn += [Withdrawal(id, was.name, was.card)] if edit.before else []
