"""The people of a site."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date

from tools.common.errors import ConflictError, NotFoundError, Remedy
from tools.common.names import clean_name, name_some, new_id, new_name, parse_id, show_id
from tools.common.near_names import containing, in_order, near_among
from tools.site.db.store import Store, now
from tools.site.privacy import audit, erased, merged

SELECT = "SELECT id, name, enrolled_at, revoked_at, staff_number, consent FROM people"


@dataclass(frozen=True)
class Person:
    id: int
    name: str
    enrolled_at: str  # when they were added, with a palm or without
    revoked_at: str | None
    staff_number: str | None = None  # the employer's own key for them
    consent: str | None = None  # the day on which they agreed to the use of their palms

    @property
    def revoked(self) -> bool:
        return self.revoked_at is not None

    @property
    def with_number(self) -> str:
        return f"{self}, staff number {self.staff_number}" if self.staff_number else str(self)

    def __str__(self) -> str:
        return f"{self.name} ({show_id(self.id)}{', revoked' if self.revoked else ''})"


def everyone(store: Store) -> list[Person]:
    people = [Person(*row) for row in store.db.execute(SELECT)]
    return sorted(people, key=lambda person: (in_order(person.name), person.enrolled_at))


def names(store: Store, where: str = "1", values: Sequence[object] = ()) -> dict[int, str]:
    """By id, in the order of `everyone`. It takes a fraction of the time."""
    rows = store.db.execute(f"SELECT name, enrolled_at, id FROM people WHERE {where}", values)
    return {id: name for *_, id, name in sorted((in_order(n), at, id, n) for n, at, id in rows)}


def some(store: Store, ids: Iterable[int]) -> list[Person]:
    return [person for id in ids if (person := get(store, id))]


def get(store: Store, person: int) -> Person | None:
    row = store.db.execute(f"{SELECT} WHERE id = ?", (person,)).fetchone()
    return Person(*row) if row else None


def named(store: Store, name: str) -> list[Person]:
    rows = store.db.execute(f"{SELECT} WHERE name = ? ORDER BY enrolled_at", (clean_name(name),))
    return [Person(*row) for row in rows]


def merged_into(store: Store, person: int) -> Person | None:
    """The record that has taken the place of this id."""
    return None if (kept := merged.kept_id(store, person)) is None else get(store, kept)


def look_up(store: Store, who: str) -> Person | None:
    """The person with this id, name or staff number, or None if it is free. It never guesses."""
    if (number := parse_id(who)) is not None:
        if person := get(store, number) or merged_into(store, number):
            return person
        raise NotFoundError(f"nobody has the id {show_id(number)}")
    found = named(store, who)
    if (holder := with_staff_number(store, who.strip())) and holder not in found:
        if found:
            raise ConflictError(
                f"{who} is the staff number of {holder} and the name of {found[0]}, so give an id",
                Remedy.MERGE,
            )
        return holder
    if len(found) > 1:
        listed = ", ".join(map(str, found))
        raise ConflictError(f"{len(found)} people have that name, so give an id: {listed}")
    return found[0] if found else None


def find(store: Store, who: str) -> Person:
    """Like `look_up`, but nobody is an error, which lists those who may have been meant."""
    if person := look_up(store, who):
        return person
    meant = [person.name for person in search(store, who)]
    if not meant:
        folded = {name.casefold(): name for name in names(store).values()}
        meant = [folded[close] for close in difflib.get_close_matches(who.casefold(), folded, n=1)]
    if meant:
        which = "one of " * (len(meant) > 1)
        raise NotFoundError(f"nobody is called {who}: did you mean {which}{name_some(meant)}?")
    raise NotFoundError(f"nobody is called {who}", Remedy.LIST_PEOPLE)


def search(store: Store, text: str) -> list[Person]:
    """Those with this id, staff number or part of a name; or else those with nearly this name."""
    return some(store, search_ids(store, text, names(store)))


def search_ids(store: Store, text: str, among: dict[int, str]) -> list[int]:
    """The same among some ids, each with its name."""
    holder, fits = with_staff_number(store, text.strip()), containing(text)
    keyed = parse_id(text), holder and holder.id
    found = [id for id, name in among.items() if id in keyed or fits(name)]
    return found or near_among(text, zip(among.values(), among, strict=True))


def labels(store: Store, ids: Iterable[int]) -> list[str]:
    """Each person's name and id, also for an id that this site does not know."""
    found = ((show_id(id), get(store, id) or merged_into(store, id)) for id in ids)
    return [f"{one.name} ({id})" if one else f"{id} (unknown here)" for id, one in found]


def with_staff_number(store: Store, number: str | None) -> Person | None:
    """Letter case does not count, nor do leading zeros, which spreadsheets drop."""
    select = f"{SELECT} WHERE ltrim(lower(staff_number), '0') = ltrim(lower(?), '0')"
    row = store.db.execute(
        select, (number and number.encode(errors="replace").decode(),)
    ).fetchone()
    return Person(*row) if row else None


def add(store: Store, name: str) -> Person:
    """Someone whom the user has named, even if a person of that name was erased."""
    with store.writing():
        erased.welcome(store, clean_name(name))
        return insert(store, name)


def insert(store: Store, name: str, id: int | None = None) -> Person:
    person = Person(new_id() if id is None else id, new_name(name), now(), None)
    with store.writing():
        store.db.execute(
            "INSERT INTO people (id, name, enrolled_at) VALUES (?, ?, ?)",
            (person.id, person.name, person.enrolled_at),
        )
        audit.record(store, "people add", person=person.id)
    return person


def has_palm(store: Store, person: int) -> bool:
    return bool(store.db.execute("SELECT 1 FROM palms WHERE person = ?", (person,)).fetchone())


def without_palms(store: Store) -> list[Person]:
    """Those still to be enrolled, which leaves out visitors and the revoked."""
    select = "SELECT person FROM palms UNION SELECT person FROM visitors"
    enrolled = {person for (person,) in store.db.execute(select)}
    return [p for p in everyone(store) if p.id not in enrolled and not p.revoked]


def set_consent(store: Store, person: int, day: date | None) -> None:
    with store.writing():
        written = day and day.isoformat()
        store.db.execute("UPDATE people SET consent = ? WHERE id = ?", (written, person))
        audit.record(store, "people set", person=person, changed=["consent"])


def set_staff_number(store: Store, person: int, number: str | None) -> None:
    with store.writing():
        if (holder := with_staff_number(store, number)) and holder.id != person:
            raise ConflictError(f"staff number {number} belongs to {holder}")
        store.db.execute("UPDATE people SET staff_number = ? WHERE id = ?", (number, person))
        audit.record(store, "people set", person=person, changed=["staff_number"])


def rename(store: Store, person: int, name: str) -> None:
    with store.writing():
        store.db.execute("UPDATE people SET name = ? WHERE id = ?", (new_name(name), person))
        audit.record(store, "people rename", person=person)
