"""The people of a site."""

import difflib
import sqlite3
from dataclasses import dataclass

from tools.site import frames
from tools.site.errors import SiteError
from tools.site.names import clean_name, new_id, parse_id, show_id
from tools.site.store import Store, now

SELECT = "SELECT id, name, enrolled_at, revoked_at FROM people"


@dataclass(frozen=True)
class Person:
    id: int
    name: str
    enrolled_at: str
    revoked_at: str | None

    @property
    def revoked(self) -> bool:
        return self.revoked_at is not None

    def __str__(self) -> str:
        return f"{self.name} ({show_id(self.id)}{', revoked' if self.revoked else ''})"


def everyone(store: Store) -> list[Person]:
    people = [Person(*row) for row in store.db.execute(SELECT)]
    return sorted(people, key=lambda person: (person.name.casefold(), person.enrolled_at))


def get(store: Store, person: int) -> Person | None:
    row = store.db.execute(f"{SELECT} WHERE id = ?", (person,)).fetchone()
    return Person(*row) if row else None


def named(store: Store, name: str) -> list[Person]:
    rows = store.db.execute(f"{SELECT} WHERE name = ? ORDER BY enrolled_at", (clean_name(name),))
    return [Person(*row) for row in rows]


def look_up(store: Store, who: str) -> Person | None:
    """The person with this id or name, or None if the name is free. It never guesses."""
    if (number := parse_id(who)) is not None:
        if person := get(store, number):
            return person
        raise SiteError(f"nobody has the id {show_id(number)}")
    found = named(store, who)
    if len(found) > 1:
        listed = ", ".join(map(str, found))
        raise SiteError(f"{len(found)} people have that name, so give an id: {listed}")
    return found[0] if found else None


def find(store: Store, who: str) -> Person:
    if person := look_up(store, who):
        return person
    names = {person.name.casefold(): person.name for person in everyone(store)}
    close = difflib.get_close_matches(who.casefold(), names, n=1)
    hint = f"did you mean {names[close[0]]}?" if close else "`palmgate people` lists everyone"
    raise SiteError(f"nobody is called {who}: {hint}")


def add(store: Store, name: str) -> Person:
    person = Person(new_id(), clean_name(name), now(), None)
    store.db.execute(
        "INSERT INTO people (id, name, enrolled_at) VALUES (?, ?, ?)",
        (person.id, person.name, person.enrolled_at),
    )
    return person


def rename(store: Store, who: str, name: str) -> Person:
    """Returns the person as they were."""
    with store.writing():
        person = find(store, who)
        store.db.execute("UPDATE people SET name = ? WHERE id = ?", (clean_name(name), person.id))
    return person


def set_revoked(store: Store, who: str, revoked: bool) -> Person:
    """Returns the person as they were."""
    with store.writing():
        person = find(store, who)
        since = (person.revoked_at or now()) if revoked else None
        store.db.execute("UPDATE people SET revoked_at = ? WHERE id = ?", (since, person.id))
    return person


def remove_palm(store: Store, who: str, number: int) -> Person:
    with store.writing():
        person = find(store, who)
        palms = {palm.number: palm for palm in frames.palms_of(store, person.id)}
        if number not in palms:
            raise SiteError(f"{person} has no palm {number}")
        if len(palms) == 1:
            raise SiteError(f"that is the only palm of {person}: use `enroll --replace-palm`")
        frames.remove_palm(store, palms[number].id)
    return person


def erase(store: Store, person: Person) -> bool:
    """Remove a person and all that was made from them. Returns whether a trained forest did."""
    with store.writing():
        store.db.execute("DELETE FROM people WHERE id = ?", (person.id,))
        dropped = store.db.execute("UPDATE model SET forest = NULL WHERE forest IS NOT NULL")
    try:
        store.scrub()
    except sqlite3.OperationalError as error:
        raise SiteError(
            f"{person} is erased, but the site's file could not be rewritten ({error}): "
            "scraps may stay in it until the next `erase`"
        ) from error
    return dropped.rowcount > 0
