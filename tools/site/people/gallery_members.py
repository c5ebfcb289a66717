"""Whose palms each of a door's galleries held, so that a trial knows who could be recognised."""

from collections import defaultdict
from collections.abc import Iterable

from tools.site.db.store import Store
from tools.site.people.admission import members_of

Span = tuple[int, int | None]  # the first gallery that held them, and the first that did not


def record(store: Store, door: int, number: int, members: Iterable[int]) -> None:
    """The first gallery on record also stands for any that an earlier release made."""
    select = "SELECT person, dropped FROM gallery_members WHERE door = ?"
    rows = store.db.execute(select, (door,)).fetchall()
    before, now = {person for person, dropped in rows if not dropped}, _enrolled(store, members)
    store.db.executemany(
        "UPDATE gallery_members SET dropped = ? WHERE door = ? AND person = ? AND dropped IS NULL",
        ((number, door, person) for person in before - now),
    )
    store.db.executemany(
        "INSERT OR REPLACE INTO gallery_members VALUES (?, ?, ?, NULL)",
        ((person, door, number if rows else 0) for person in now - before),
    )


def of_door(store: Store, door: int) -> dict[int, list[Span]]:
    """With no gallery on record, those whom the door admits now stand for all time."""
    spans: dict[int, list[Span]] = defaultdict(list)
    select = "SELECT person, first, dropped FROM gallery_members WHERE door = ?"
    for person, first, dropped in store.db.execute(select, (door,)):
        spans[person].append((first, dropped))
    return spans or {person: [(0, None)] for person in _enrolled(store, members_of(store, door))}


def _enrolled(store: Store, people: Iterable[int]) -> set[int]:
    return {person for (person,) in store.db.execute("SELECT person FROM palms")} & set(people)
