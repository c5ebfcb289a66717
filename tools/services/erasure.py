"""Erasing people from the site, and knowing what that leaves."""

import sqlite3
from dataclasses import dataclass

from tools.common.errors import Remedy, SiteError
from tools.logs import store as logs
from tools.services.access import Delivery, deliver
from tools.services.actor import Actor
from tools.site.db.store import Store
from tools.site.people import people, revocations, visitors
from tools.site.people.people import Person
from tools.site.privacy import audit, backup, copies, erased, merged
from tools.site.privacy.copies import Copy


@dataclass(frozen=True)
class Erasure:
    person: Person
    withdrawal: revocations.Withdrawal  # for the doors, which have not been told yet
    events: int  # that no longer say who it was
    forest: bool  # whether the site's trained forest went too
    copies: list[Copy]  # out of reach
    lapsed: bool  # a visitor whose time has run out at every door, and who needs no revocation


@dataclass(frozen=True)
class Erasures:
    erased: list[Erasure]
    delivery: Delivery
    failure: SiteError | None  # why scraps may remain in the site's file


def erase(actor: Actor, person: Person) -> Erasures:
    """Remove a person from the site and from its doors, for good."""
    return finish(actor, [delete(actor.store, person)])


def finish(actor: Actor, erased: list[Erasure]) -> Erasures:
    """Tell the doors first, since clearing the site's file waits for other commands."""
    try:
        gone = [one.withdrawal for one in erased if not one.lapsed]
        delivery = deliver(actor, gone, erased=True) if erased else Delivery([], {})
    finally:
        failure = _scrub(actor.store)
    return Erasures(erased, delivery, failure)


def delete(store: Store, person: Person, *, purged: bool = False) -> Erasure:
    """Delete a person's rows, and all that was made from them. `finish` must follow."""
    with store.writing():
        held = copies.holding(store, person.id) + backup.drop_snapshots(store)
        is_visitor = visitors.is_visitor(store, person.id)
        gave_no_palm = is_visitor and not people.has_palm(store, person.id)
        # Every door refuses them already, and years of such visits would fill the revocations.
        lapsed = purged and gave_no_palm and visitors.ends_by_itself(store, person.id)
        lapsed = lapsed and not person.revoked
        withdrawal = (revocations.withdrawal if lapsed else revocations.withdraw)(store, person)
        ids = merged.every_id(store, person.id)
        events = sum(logs.forget_person(store, id) for id in ids)
        copies.forget_name(store, person.name)
        if not is_visitor:  # who is in no personnel file, until the day that they are hired
            for id in ids:
                erased.remember(store, id, person.name, person.staff_number)
        store.db.execute("DELETE FROM people WHERE id = ?", (person.id,))
        store.db.executemany("UPDATE audit SET details = '{}' WHERE person = ?", zip(ids))
        drop = "UPDATE model SET forest = NULL WHERE forest IS NOT NULL AND ?"
        dropped = store.db.execute(drop, (not gave_no_palm,))
        store.db.execute("INSERT OR REPLACE INTO settings VALUES ('scrub_due', ?)", (person.id,))
        audit.record(store, "purge person" if purged else "erase", person=person.id)
    return Erasure(person, withdrawal, events, dropped.rowcount > 0, held, lapsed)


def erased_since(actor: Actor, entry: int) -> tuple[bool, int]:
    """Whether any process has erased someone after this audit entry, and the last entry."""
    select = """SELECT total(action IN ('erase', 'purge person')), coalesce(max(id), ?1)
        FROM audit WHERE id > ?1"""
    count, last = actor.store.db.execute(select, (entry,)).fetchone()
    return count > 0, last


def _scrub(store: Store) -> SiteError | None:
    """Clear the site's file of scraps, if anyone has been erased since that was last done."""
    if due := store.db.execute("SELECT value FROM settings WHERE name = 'scrub_due'").fetchone():
        try:
            store.scrub()
        except sqlite3.OperationalError as error:
            return SiteError(
                f"the erasure is made, but the site's file could not be cleared ({error}), "
                "so scraps may stay in it until the next purge",
                Remedy.PURGE,
            )
        store.db.execute("DELETE FROM settings WHERE name = 'scrub_due' AND value = ?", due)
    return None
