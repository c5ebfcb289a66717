"""Whether a name that is new to the site may belong to someone whom it already has.

A second record is free of the dates, the groups and the revocation of the first.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from enum import Enum, auto
from functools import cached_property

from tools.common.errors import Notice, RefusedError, Remedy
from tools.common.names import name_some, show_id
from tools.common.near_names import NearNames, near_among
from tools.site.db.store import Store
from tools.site.people import people
from tools.site.people.people import Person

MOST_OFFERED = 9
NUMBER = re.compile(r"[^\W_]*\d{3}[^\W_]*")  # part of a name that could be a staff number
UNLISTED = """SELECT id, name FROM unlisted JOIN people ON person = id
    WHERE staff_number IS NULL AND revoked_at IS NULL
    AND id NOT IN (SELECT person FROM terms UNION SELECT person FROM memberships)"""


class Answer(Enum):
    NEW = auto()
    UNANSWERED = auto()


# Given a name and those whom it may mean, the closest first, it says who is meant.
AskWho = Callable[[str, list[Person]], Person | Answer]


def nobody_to_ask(_name: str, _candidates: list[Person]) -> Answer:
    return Answer.UNANSWERED


class Newcomers:
    """It reads the site's people once, so use one for a whole folder of names."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._asked: set[str] = set()

    def resembling(self, name: str) -> list[Person]:
        """Those with nearly this name, or with a staff number that is in it."""
        store = self._store
        holders = (people.with_staff_number(store, n) for n in (name, *NUMBER.findall(name)))
        by_mark = self._by_mark if re.search(r"\d", name) else self._by_mark_without_digits
        alike = [id for mark in _marks(name) for id in by_mark.get(mark, ())]
        found = people.some(store, [*alike, *self._near(name)])
        return list(dict.fromkeys([*filter(None, holders), *found]))

    def listed_like(self, name: str) -> list[Person]:
        """The same, without those of whom the site has nothing but the palms that they enrolled."""
        return [person for person in self.resembling(name) if person.id not in self._unlisted]

    def suspected_duplicates(self) -> list[tuple[Person, Person]]:
        """Each record made by an enrolment that is like a listed one, with the closest of those."""
        made = (person for person in people.everyone(self._store) if person.id in self._unlisted)
        return [(person, like[0]) for person in made if (like := self.listed_like(person.name))]

    def settle(self, name: str, ask: AskWho) -> Person | None:
        """Who is meant, or None for someone new. Raises RefusedError if that is left open."""
        if not (candidates := self.listed_like(name)):
            return None
        answer = ask(name, candidates[:MOST_OFFERED])
        if answer is Answer.UNANSWERED:
            listed = name_some([str(person) for person in candidates])
            raise RefusedError(
                f"the site has {listed}, who may be the same person", Remedy.CONFIRM_NEWCOMER
            )
        return answer if isinstance(answer, Person) else None

    def _near(self, name: str) -> list[int]:
        """An index of every name pays only from the second name on."""
        self._asked.add(name)
        return self._index.near(name) if len(self._asked) > 1 else near_among(name, self._names)

    @cached_property
    def _names(self) -> list[tuple[str, int]]:
        return [(name, id) for id, name in people.names(self._store).items()]

    @cached_property
    def _index(self) -> NearNames[int]:
        return NearNames(self._names)

    @cached_property
    def _by_mark(self) -> dict[str, list[int]]:
        return self._marked("staff_number IS NOT NULL")

    @cached_property
    def _by_mark_without_digits(self) -> dict[str, list[int]]:
        return self._marked("staff_number NOT GLOB '*[0-9]*'")

    def _marked(self, where: str) -> dict[str, list[int]]:
        marked = defaultdict(list)
        select = f"SELECT id, staff_number FROM people WHERE {where} ORDER BY name"
        for id, number in self._store.db.execute(select):
            for mark in _marks(number):
                marked[mark].append(id)
        return marked

    @cached_property
    def _unlisted(self) -> set[int]:
        return {person for person, _ in self._store.db.execute(UNLISTED)}


def _marks(text: str) -> list[str]:
    """What the spellings of a staff number share: E-77 and e77, or EMP001060 and 1060."""
    digits = [run.lstrip("0") for run in re.findall(r"\d{3,}", text)]
    return [mark for mark in (re.sub(r"[\W_]", "", text.casefold()), *digits) if mark]


def second_records(store: Store, gone: Iterable[tuple[int, str]]) -> list[Notice]:
    """Given the ids and names of people just revoked, warn of records that may be theirs too."""
    if not (made := store.db.execute(UNLISTED).fetchall()):
        return []
    known = [(name, people.get(store, id)) for id, name in gone]
    numbers = ((one.staff_number, name) for name, one in known if one and one.staff_number)
    index = NearNames([*((name, name) for name, _ in known), *numbers])
    return [
        Notice(
            f"{name} ({show_id(id)}) may be a second record of {like[0]}, and is not revoked",
            Remedy.REVOKE,
        )
        for id, name in made
        if (like := index.near(name))
    ]


def add_unlisted(store: Store, name: str) -> Person:
    """Make the record of someone who enrols without having been imported or added."""
    with store.writing():
        person = people.add(store, name)
        store.db.execute("INSERT INTO unlisted VALUES (?)", (person.id,))
    return person
