"""Erasing people from the site, and knowing what that leaves."""

import sqlite3
from dataclasses import dataclass

from tools.common.errors import SiteError
from tools.logs import store as logs
from tools.site.db.store import Store
from tools.site.people import revocations
from tools.site.people.people import Person
from tools.site.privacy import audit, backup, copies, erased
from tools.site.privacy.copies import Copy


@dataclass(frozen=True)
class Erasure:
    person: Person
    withdrawal: revocations.Withdrawal  # for the doors, which have not been told yet
    events: int  # that no longer say who it was
    forest: bool  # whether the site's trained forest went too
    copies: list[Copy]  # out of reach


def erase(store: Store, person: Person, *, purged: bool = False) -> Erasure:
    """Remove a person and all that was made from them. Follow it with `scrub`."""
    with store.writing():
        held = copies.holding(store, person.id) + backup.drop_snapshots(store)
        withdrawal = revocations.withdraw(store, person)
        events = logs.forget_person(store, person.id)
        copies.forget_name(store, person.name)
        erased.remember(store, person.id, person.name, person.staff_number)
        store.db.execute("DELETE FROM people WHERE id = ?", (person.id,))
        store.db.execute("UPDATE audit SET details = '{}' WHERE person = ?", (person.id,))
        dropped = store.db.execute("UPDATE model SET forest = NULL WHERE forest IS NOT NULL")
        store.db.execute("INSERT OR REPLACE INTO settings VALUES ('scrub_due', ?)", (person.id,))
        audit.record(store, "purge person" if purged else "erase", person=person.id)
    return Erasure(person, withdrawal, events, dropped.rowcount > 0, held)


def scrub(store: Store) -> None:
    """Rewrite the site's file, if anyone has been erased since that was last done."""
    due = store.db.execute("SELECT value FROM settings WHERE name = 'scrub_due'").fetchone()
    if not due:
        return
    try:
        store.scrub()
    except sqlite3.OperationalError as error:
        raise SiteError(
            f"the erasure is made, but the site's file could not be rewritten ({error}): "
            "scraps may stay in it until the next `purge` or `sync`"
        ) from error
    store.db.execute("DELETE FROM settings WHERE name = 'scrub_due' AND value = ?", due)
