"""Whom each row of a roster is about. A row that could be either of two people is a fault."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from tools.common.errors import Notice, Remedy
from tools.common.names import name_key, show_id, staff_key
from tools.site.db.store import Store
from tools.site.people import people, terms
from tools.site.people.people import Person
from tools.site.people.roster.entries import Entry
from tools.site.privacy import erased


@dataclass
class Match:
    entry: Entry
    person: Person | None = None  # None is someone new
    by: str | None = None  # id, staff number, name and card, or name
    erased: bool = False
    namesake: bool = False  # whether anyone on the site has the name


def match(store: Store, entries: list[Entry], *, rename: bool) -> list[Match]:
    """In the order of the entries, to whose faults it adds."""
    matches = [Match(entry) for entry in entries]
    sound = [one for one in matches if not one.entry.faults]
    for one in sound:
        _by_key(store, one, rename)
    _refuse_repeats(sound)
    cards = {person: own.card for person, own in terms.of_everyone(store).items()}
    taken = {one.person for one in sound}
    free: dict[str, list[Person]] = defaultdict(list)
    rows = defaultdict(list)
    for person in people.everyone(store):
        free[name_key(person.name)] += [] if person in taken else [person]
    for one in sound:
        one.namesake = name_key(one.entry.name) in free
        if not (one.person or one.erased or one.entry.faults) and one.entry.id is None:
            rows[name_key(one.entry.name)].append(one)
    in_file = Counter(name_key(entry.name) for entry in entries)
    for name, namesakes in rows.items():
        _by_name(store, namesakes, {p: cards[p.id] for p in free[name]}, in_file[name] > 1)
    return matches


def _by_key(store: Store, one: Match, rename: bool) -> None:
    entry = one.entry
    if entry.id is not None and (person := people.get(store, entry.id)):
        one.person, one.by = person, "id"
    elif entry.id is not None and erased.has_id(store, entry.id):
        one.erased = True
    elif entry.staff_number and (person := people.with_staff_number(store, entry.staff_number)):
        one.person, one.by = person, "staff number"
    elif entry.id is not None:
        one.erased = erased.resembles(store, entry.name, entry.staff_number)
    if one.person and not rename and name_key(one.person.name) != name_key(entry.name):
        entry.faults.append(Notice(f"this {one.by} belongs to {one.person}", Remedy.CONFIRM_RENAME))


def _refuse_repeats(matches: list[Match]) -> None:
    lines: dict[str, int] = {}
    for one in matches:
        entry, person = one.entry, one.person.id if one.person else one.entry.id
        keys = [] if person is None else [show_id(person)]
        keys += [staff_key(entry.staff_number)] if entry.staff_number else []
        if (
            first := min([entry.line, *(lines.setdefault(k, entry.line) for k in keys)])
        ) < entry.line:
            entry.faults.append(Notice(f"line {first} has the same id or staff number"))


def _by_name(store: Store, rows: list[Match], free: dict[Person, int | None], shared: bool) -> None:
    """`rows` and `free`, which gives each person's card, all have one name."""
    holders: dict[int | None, Person] = {c: person for person, c in free.items() if c is not None}
    for one in rows:
        if (person := holders.pop(one.entry.card, None)) and _may_be(one.entry, person):
            one.person, one.by = person, "name and card"
            del free[person]
    rows = [one for one in rows if not one.person]
    for one in rows:
        entry = one.entry
        candidates = [person for person in free if _may_be(entry, person)]
        was_erased = erased.resembles(store, entry.name, entry.staff_number)
        if not candidates:
            one.erased = was_erased
            if shared and not was_erased and entry.staff_number is None and entry.card is None:
                entry.faults.append(
                    Notice("another row has this name: give each a staff number or a card")
                )
            continue
        person = candidates[0]
        if was_erased or candidates[1:]:
            could_be = [*map(str, candidates[:5]), *["someone who was erased"] * was_erased]
            entry.faults.append(
                Notice(f"this could be {' or '.join(could_be)}", Remedy.GIVE_STAFF_NUMBER)
            )
        elif any(other is not one and _may_be(other.entry, person) for other in rows):
            entry.faults.append(
                Notice(f"this row or another could be {person}", Remedy.GIVE_STAFF_NUMBER)
            )
        elif None not in (entry.card, free[person]) and people.has_palm(store, person.id):
            entry.faults.append(
                Notice(
                    f"{person} has card {free[person]}, so this may be someone else",
                    Remedy.GIVE_STAFF_NUMBER,
                )
            )
        else:
            one.person, one.by = person, "name"


def _may_be(entry: Entry, person: Person) -> bool:
    """Had they the same staff number, they would have been matched by it."""
    return not (entry.staff_number and person.staff_number)
