"""The site's list of revocations, which outlives the people in it."""

import secrets
from dataclasses import dataclass

from device.formats.revocations import MOST, Ledger, Revocation
from tools.common.errors import ConflictError, Remedy
from tools.site.db.store import Store, now
from tools.site.people import terms
from tools.site.people.people import Person
from tools.site.privacy import audit

MOST_ADOPTED = MOST // 2  # a door that has been broken into must not fill the list
REVOKE = "UPDATE people SET revoked_at = ? WHERE id = ? AND revoked_at IS NULL"


@dataclass(frozen=True)
class Withdrawal:
    """What is needed to tell of a revocation, even once the person has been erased."""

    id: int
    name: str
    card: int | None


def ledger(store: Store, only: int | None = None) -> Ledger:
    """The site's whole list, or `only` one person's part of it."""
    select = "SELECT person, token, undone FROM revocations WHERE coalesce(?, person) = person"
    rows = store.db.execute(select, (only,)).fetchall()
    made = {Revocation(person, token): undone for person, token, undone in rows}
    return Ledger(frozenset(made), frozenset(one for one, undone in made.items() if undone))


def fresh(person: Person) -> Revocation:
    """Always a new revocation: another copy of the site may have undone the last."""
    return Revocation(person.id, secrets.randbits(63))


def withdraw(store: Store, person: Person, revocation: Revocation | None = None) -> Withdrawal:
    """Give the `revocation` if the doors may have been told of it already."""
    with store.writing():
        if store.db.execute("SELECT count(*) FROM revocations").fetchone()[0] >= MOST:
            raise ConflictError(f"a site keeps at most {MOST} revocations")
        insert = "INSERT OR IGNORE INTO revocations VALUES (?, ?, 0)"
        store.db.execute(insert, revocation or fresh(person))
        store.db.execute(REVOKE, (now(), person.id))
        audit.record(store, "revoke", person=person.id)
        return withdrawal(store, person)


def withdrawal(store: Store, person: Person) -> Withdrawal:
    return Withdrawal(person.id, person.name, terms.of_person(store, person.id).card)


def withdraw_many(store: Store, people: list[int]) -> None:
    """As `withdraw` does for each, in the time of a few."""
    with store.writing():
        if store.db.execute("SELECT count(*) FROM revocations").fetchone()[0] + len(people) > MOST:
            raise ConflictError(f"a site keeps at most {MOST} revocations")
        made, at = [(person, secrets.randbits(63)) for person in people], now()
        store.db.executemany("INSERT INTO revocations VALUES (?, ?, 0)", made)
        store.db.executemany(REVOKE, [(at, person) for person in people])
        for person in people:
            audit.record(store, "revoke", person=person)


def reinstate(store: Store, person: Person) -> None:
    """Undo those of their revocations that this copy of the site knows."""
    with store.writing():
        store.db.execute("UPDATE revocations SET undone = 1 WHERE person = ?", (person.id,))
        store.db.execute("UPDATE people SET revoked_at = NULL WHERE id = ?", (person.id,))
        audit.record(store, "reinstate", person=person.id)


def adopt(store: Store, door: str, theirs: Ledger) -> list[int]:
    """Take over the revocations that only a door knows. Returns whom that newly bars.

    A reinstatement is never taken from a door: whoever opens one reader could forge it.
    """
    with store.writing():
        ours = ledger(store)
        news = theirs.standing - ours.made
        if news and len(ours.made) + len(news) > MOST_ADOPTED:
            raise ConflictError(
                f"it holds {len(news)} revocations that this site never made, too many to be true",
                Remedy.REPLACE_DOOR,
            )
        store.db.executemany("INSERT INTO revocations VALUES (?, ?, 0)", news)
        barred = sorted({one.person for one in news} - ours.barred)
        for person in barred:
            store.db.execute(REVOKE, (now(), person))
            audit.record(store, "adopt revocation", person=person, door=door)
    return barred
