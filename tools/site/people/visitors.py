"""Visitors: people who pass the doors chosen for them, belong to no group, and have an end."""

from collections.abc import Iterable
from datetime import date, datetime, timedelta

from device.formats.members import end_of, start_of
from tools.common.errors import InvalidError
from tools.site.db.store import Store
from tools.site.people.validity import show_when

IS_VISITOR = "id IN (SELECT person FROM visitors)"  # as a condition on the table of people
KEPT_DAYS = 30  # after a visit has ended
LONGEST = timedelta(days=180)  # a mistyped year must not make a PIN that works for years


def remaining_start(first: date | None, now: datetime) -> datetime:
    """When what is left of a visit begins, on the site's wall clock."""
    return max(start_of(first or date.min), now.replace(tzinfo=None))


def check_length(first: date | None, last: date, now: datetime) -> None:
    if end_of(last) - remaining_start(first, now) > LONGEST:
        raise InvalidError(
            f"a visit lasts at most {LONGEST.days} days: is {show_when(last)} meant?"
        )


def ids(store: Store) -> set[int]:
    return {person for (person,) in store.db.execute("SELECT person FROM visitors")}


def is_visitor(store: Store, person: int) -> bool:
    return bool(store.db.execute("SELECT 1 FROM visitors WHERE person = ?", (person,)).fetchone())


def ends_by_itself(store: Store, person: int) -> bool:
    """Whether this is a visitor for whom no door can hold a later end than the site does."""
    select = "SELECT 1 FROM visitors WHERE person = ? AND NOT cut_short"
    return bool(store.db.execute(select, (person,)).fetchone())


def cut_short(store: Store, person: int) -> None:
    store.db.execute("UPDATE visitors SET cut_short = 1 WHERE person = ?", (person,))


def admit(store: Store, person: int, door_ids: Iterable[int]) -> None:
    """Make them a visitor to these doors and no others."""
    with store.writing():
        store.db.execute("INSERT OR IGNORE INTO visitors (person) VALUES (?)", (person,))
        store.db.execute("DELETE FROM visitor_doors WHERE person = ?", (person,))
        store.db.executemany(
            "INSERT INTO visitor_doors VALUES (?, ?)", ((person, door) for door in door_ids)
        )
