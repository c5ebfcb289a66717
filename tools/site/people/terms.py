"""Each person's card number, dates of validity and weekly hours."""

import json
from datetime import date, datetime
from functools import cache
from typing import Any

from device.formats.members import LARGEST_CARD, LONGEST_UNLOCK, Terms, end_of, start_of
from tools.common.errors import ConflictError, InvalidError
from tools.site.db.store import Store
from tools.site.people import people
from tools.site.people.validity import has_expired, load_when, show_when
from tools.site.privacy import audit

FIELDS = {"card", "first_day", "last_day", "hours"}  # those of `Terms` that `change` takes


def of_person(store: Store, person: int) -> Terms:
    select = "SELECT card, first_day, last_day, hours FROM terms WHERE person = ?"
    if not (row := store.db.execute(select, (person,)).fetchone()):
        return Terms()
    return _terms(*row)


def of_everyone(store: Store) -> dict[int, Terms]:
    rows = store.db.execute(
        """SELECT id, card, first_day, last_day, coalesce(hours, 'null')
        FROM people LEFT JOIN terms ON person = id"""
    )
    return {person: _terms(*row) for person, *row in rows}


def card_holder(store: Store, typed: str) -> int | None:
    """Whoever has the card, if this text is a card's number."""
    if not typed.isdecimal() or len(typed) > 30 or int(typed) > LARGEST_CARD:
        return None
    row = store.db.execute("SELECT person FROM terms WHERE card = ?", (int(typed),)).fetchone()
    return int(row[0]) if row else None


def expired(store: Store, now: datetime) -> list[int]:
    is_over = cache(lambda stored: has_expired(load_when(stored), now))
    rows = store.db.execute("SELECT person, last_day FROM terms WHERE last_day IS NOT NULL")
    return [person for person, last in rows if is_over(last)]


def change(store: Store, person: int, **changes: Any) -> Terms:
    with store.writing():
        terms = Terms.model_validate(of_person(store, person).model_dump() | changes)
        check_span(terms.first_day, terms.last_day)
        select = "SELECT person FROM terms WHERE card = ? AND person != ?"
        if holder := store.db.execute(select, (terms.card, person)).fetchone():
            raise ConflictError(f"card {terms.card} belongs to {people.get(store, holder[0])}")
        store.db.execute(
            "INSERT OR REPLACE INTO terms VALUES (:person, :card, :first_day, :last_day, :hours)",
            terms.model_dump(mode="json") | {"person": person, "hours": json.dumps(terms.hours)},
        )
        audit.record(store, "people set", person=person, changed=sorted(changes))
    return terms


def unlock_seconds(store: Store, person: int) -> int | None:
    select = "SELECT seconds FROM unlock_times WHERE person = ?"
    return int(row[0]) if (row := store.db.execute(select, (person,)).fetchone()) else None


def set_unlock_seconds(store: Store, person: int, seconds: int | None) -> None:
    """How long a door stays released for them, where that is longer than for everyone."""
    if seconds is not None and not 1 <= seconds <= LONGEST_UNLOCK:
        raise InvalidError(f"an unlock lasts from 1 to {LONGEST_UNLOCK} seconds")
    with store.writing():
        store.db.execute("DELETE FROM unlock_times WHERE person = ?", (person,))
        if seconds is not None:
            store.db.execute("INSERT INTO unlock_times VALUES (?, ?)", (person, seconds))
        audit.record(store, "people set", person=person, changed=["unlock_seconds"])


def check_span(first: date | None, last: date | None) -> None:
    if first and last and end_of(last) <= start_of(first):
        order = "is before" if last != first else "is the same as"
        raise InvalidError(f"the last day, {show_when(last)}, {order} {show_when(first)}")


def _terms(card: int | None, first_day: Any, last_day: Any, hours: str) -> Terms:
    return Terms(card=card, first_day=first_day, last_day=last_day, hours=json.loads(hours))
