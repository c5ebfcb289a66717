"""The site's people at one moment, in memory, so that an import is planned without a lock."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from typing import Any

from device.outputs.cards import CardFormat
from tools.common.names import fold, name_key, staff_key
from tools.site.db.store import Store
from tools.site.doors.doors import Door, card_formats, keypad_formats
from tools.site.people import groups, people, revocations
from tools.site.people.hours import load_hours
from tools.site.people.people import Person
from tools.site.people.records import Record
from tools.site.people.validity import load_when

CardReader = tuple[Door, CardFormat, set[str]]  # with the groups that the door admits
# All that a plan rests on, except for revocations.
_TABLES = (
    "SELECT id, name, staff_number, consent FROM people",
    "SELECT person, card, first_day, last_day, hours FROM terms",
    "SELECT person, group_id, imported FROM memberships",
    "SELECT id, name FROM groups",
    "SELECT door, group_id FROM door_groups",
    "SELECT person FROM erased",
    "SELECT person FROM visitors",
)


@dataclass(frozen=True)
class Basis:
    """What must still be so when a plan is applied."""

    tables: list[list[Any]]
    barred: frozenset[int]

    @classmethod
    def of(cls, store: Store) -> "Basis":
        tables = [store.db.execute(select).fetchall() for select in _TABLES]
        return cls(tables, frozenset(revocations.ledger(store).barred))


class Snapshot:
    """Make it inside `store.reading()`."""

    def __init__(self, store: Store) -> None:
        self.basis = Basis.of(store)
        _, terms, memberships, group_rows, _, erased, visitors = self.basis.tables
        everyone = {person.id: person for person in people.everyone(store)}
        self._visitors = {id: everyone[id] for (id,) in visitors}
        self._visitors_by_number = {
            staff_key(one.staff_number): one for one in self._visitors.values() if one.staff_number
        }
        # A roster is not about visitors, though their cards are taken.
        self.people = {id: one for id, one in everyone.items() if id not in self._visitors}
        self.keys = {id: name_key(person.name) for id, person in self.people.items()}
        self.by_staff_number = {
            staff_key(one.staff_number): one for one in self.people.values() if one.staff_number
        }
        self.by_card = {card: everyone[id] for id, card, *_ in terms if card is not None}
        self.enrolled = {id for (id,) in store.db.execute("SELECT person FROM palms")}
        self.has_erased = bool(erased)
        self.groups: dict[str, str] = {fold(name): name for _, name in group_rows}
        self.panels = _card_readers(store, card_formats(store))
        self.keypads = _card_readers(store, keypad_formats(store))
        names, member_of = dict(group_rows), defaultdict(list)
        self.given_by_hand: dict[int, set[str]] = {}
        for id, group, imported in memberships:
            member_of[id].append(names[group])
            if not imported:
                self.given_by_hand.setdefault(id, set()).add(names[group])
        own = {id: row for id, *row in terms}
        limit, hours_of, folded = cache(load_when), cache(load_hours), cache(fold)
        self.records: dict[int, Record] = {}
        for id, person in self.people.items():
            card, first, last, hours = own.get(id, (None, None, None, "null"))
            self.records[id] = Record(
                name=person.name,
                staff_number=person.staff_number,
                card=card,
                groups=tuple(sorted(member_of.get(id, ()), key=folded)),
                first_day=limit(first),
                last_day=limit(last),
                hours=hours_of(hours),
                consent=limit(person.consent),
            )

    def visitor_with(self, id: int | None, staff_number: str | None) -> Person | None:
        by_number = self._visitors_by_number.get(staff_key(staff_number)) if staff_number else None
        return by_number or (None if id is None else self._visitors.get(id))


def _card_readers(store: Store, formats: dict[Door, CardFormat]) -> list[CardReader]:
    return [(door, cards, set(groups.of_door(store, door.id))) for door, cards in formats.items()]
