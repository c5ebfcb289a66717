"""Importing a roster: all of it or none. A preview is the same import, taken back."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from tools.common.errors import ConflictError, Notice, Remedy, SiteError
from tools.common.names import ID, name_key, show_id
from tools.site.db.store import Store
from tools.site.doors.doors import card_formats
from tools.site.people import groups, people, records, revocations, terms
from tools.site.people.cards import Formats
from tools.site.people.people import Person
from tools.site.people.records import Record
from tools.site.people.roster.entries import Entry
from tools.site.people.roster.matching import Match, match
from tools.site.privacy import audit


@dataclass
class Change:
    line: int
    name: str
    action: str = "same"  # or add, change, skip, error
    id: str | None = None  # of someone who is known already
    matched_by: str | None = None
    fields: dict[str, tuple[Any, Any]] = field(default_factory=dict)  # before and after
    notes: list[Notice] = field(default_factory=list)


@dataclass
class Plan:
    changes: list[Change]
    new_groups: list[str]
    absent: int  # people who are not revoked and not in the file; they stay as they are
    withdrawn: list[revocations.Withdrawal] = field(default_factory=list, compare=False)

    def having(self, *actions: str) -> list[Change]:
        return [change for change in self.changes if change.action in actions]


def preview(store: Store, entries: list[Entry], *, rename: bool = False) -> Plan:
    with store.writing(), _savepoint(store):
        plan = _run(store, entries, rename)
        store.db.execute("ROLLBACK TO roster")
    return plan


def apply(store: Store, entries: list[Entry], previewed: Plan, *, rename: bool = False) -> Plan:
    with store.writing():
        plan = _run(store, entries, rename)
        if plan.having("error"):
            raise ConflictError("nothing was imported: the file has bad rows")
        if plan != previewed:
            raise ConflictError("nothing was imported: the site has changed since the preview")
        added, changed = len(plan.having("add")), len(plan.having("change"))
        audit.record(store, "people import", added=added, changed=changed)
    return plan


def _run(store: Store, entries: list[Entry], rename: bool) -> Plan:
    matches = match(store, deepcopy(entries), rename=rename)
    present = {one.person for one in matches}
    plan = Plan([], [], sum(not p.revoked and p not in present for p in people.everyone(store)))
    before = {one.person: records.of_person(store, one.person) for one in matches if one.person}
    sound = [one for one in matches if not one.entry.faults and not _why_skip(one)]
    for name in dict.fromkeys(name for one in sound for name in one.entry.values.get("groups", ())):
        if not groups.look_up(store, name):
            plan.new_groups.append(groups.add(store, name).name)
    for one in sound:  # first free the cards that change hands
        held = before[one.person].card if one.person else None
        if one.person and held is not None and held != one.entry.values.get("card", held):
            terms.change(store, one.person.id, card=None)
    formats, barred = card_formats(store), revocations.ledger(store).barred
    added: dict[str, str] = {}  # a newcomer's id is not kept, so errors give their line
    for one in matches:
        # A restored site may know of a revocation from its doors, and nothing else of the person.
        one.entry.revoked |= not one.person and one.entry.id in barred
        known = show_id(one.person.id) if one.person else None
        change = Change(one.entry.line, one.entry.name, id=known, matched_by=one.by)
        plan.changes.append(change)
        if not one.person and one.namesake:
            change.notes.append(Notice("someone else on the site has this name"))
        if why := _why_skip(one):
            change.action, change.notes = "skip", [why, *change.notes]
            continue
        if not one.entry.faults:
            try:
                with _savepoint(store):
                    was = before[one.person] if one.person else Record(one.entry.name)
                    person = one.person or people.insert(store, one.entry.name, one.entry.id)
                    _take(store, one, person, was, change, plan, formats, rename)
                if not one.person:
                    added[show_id(person.id)] = f"line {change.line}"
            except SiteError as error:
                text = ID.sub(lambda id: added.get(id[0], id[0]), str(error))
                one.entry.faults.append(Notice(text, error.remedy))
        if one.entry.faults:
            change.action, change.fields, change.notes = "error", {}, one.entry.faults
    return plan


def _why_skip(one: Match) -> Notice | None:
    if one.erased:
        return Notice("was erased", Remedy.ADD_PERSON)
    if one.entry.revoked and not one.person and one.entry.id is None and not one.entry.faults:
        return Notice("has left, and is not on the site")
    return None


def _take(
    store: Store,
    one: Match,
    person: Person,
    was: Record,
    change: Change,
    plan: Plan,
    cards: Formats,
    rename: bool,
) -> None:
    entry, values = one.entry, dict(one.entry.values)
    if rename and name_key(entry.name) != name_key(person.name):
        values["name"] = entry.name
    if people.with_staff_number(store, entry.staff_number) == person:
        del values["staff_number"]  # as it was first spelt, leading zeros and all
    old, new = was.shown(), records.change(store, person, values, cards).shown()
    change.fields = {key: (old[key], new[key]) for key in old if old[key] != new[key]}
    if entry.revoked and not person.revoked:
        withdrawal = revocations.withdraw(store, person)
        plan.withdrawn += [withdrawal] if one.person else []
        change.fields["status"] = "active", "revoked"
    elif person.revoked and not entry.revoked:
        change.notes.append(Notice("stays revoked", Remedy.REINSTATE))
    if kept := [key for key in entry.blank if getattr(was, key) is not None]:
        how = "none, or always for hours," if "hours" in kept else "none"
        change.notes.append(Notice(f"keeps {', '.join(kept)}: write {how} in a cell to clear it"))
    change.action = "add" if not one.person else "change" if change.fields else "same"


@contextmanager
def _savepoint(store: Store) -> Iterator[None]:
    store.db.execute("SAVEPOINT roster")
    try:
        yield
    except SiteError:
        store.db.execute("ROLLBACK TO roster")
        store.db.execute("RELEASE roster")
        raise
    store.db.execute("RELEASE roster")
