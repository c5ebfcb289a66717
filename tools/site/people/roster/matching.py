"""Whom each row of a roster is about. Where that is in doubt, it is a question."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property

from tools.common.errors import InvalidError, Notice, Remedy
from tools.common.names import MOST_LISTED, show_id, staff_key
from tools.common.near_names import NearNames
from tools.site.db.store import Store
from tools.site.people.people import Person, merged_into
from tools.site.people.roster.answers import Answers, Memory, Question, Topic, row_mark
from tools.site.people.roster.entries import Entry
from tools.site.people.roster.snapshot import Snapshot
from tools.site.privacy import erased

BY_NAME, BY_ANSWER = "name", "answer"
ERASED = Notice("was erased", Remedy.ADD_PERSON)


@dataclass(slots=True)
class Match:
    entry: Entry
    person: Person | None = None  # None is someone new, unless there is a question
    by: str | None = None  # id, staff number, name and card, name, or answer
    gone: Notice | None = None  # why it is skipped, as when its record was erased or merged
    namesake: bool = False  # whether anyone on the site has the name
    question: Question | None = None
    is_repeated: bool = False  # another row has the same id or staff number
    notes: list[Notice] = field(default_factory=list)

    @property
    def is_open(self) -> bool:
        """Whether nothing is known yet of whom the row is about."""
        return not (self.person or self.gone or self.question)


class Matcher:
    """Use it inside the `store.reading()` in which the snapshot was made."""

    def __init__(
        self, store: Store, site: Snapshot, answers: Answers, memory: Memory, guessed: bool
    ) -> None:
        self.store, self.site, self.answers = store, site, answers
        self.numbers_are_guessed = guessed
        self.others = memory.others
        self.new_others: set[tuple[int, bytes]] = set()  # what the answers add to the memory
        self.rows: dict[int, Entry] = {}  # of the people who have one

    def match(self, entries: list[Entry]) -> list[Match]:
        """In the order of the entries, to whose faults it adds."""
        if stray := self.answers.rows.keys() - {entry.line for entry in entries}:
            raise InvalidError(f"line {min(stray)} is not a row of the file")
        matches = [Match(entry) for entry in entries]
        legible = [one for one in matches if one.entry.is_legible]
        for one in legible:
            self._by_key(one)
        _refuse_repeats(legible)
        self.rows = {one.person.id: one.entry for one in legible if one.person}
        self._by_names(legible)
        self.rows = {one.person.id: one.entry for one in legible if one.person}
        for one in legible:
            if self.site.people and not (one.person or one.question or one.is_repeated):
                self._look_nearby(one)
        return matches

    def second_records(self, entry: Entry) -> list[Person]:
        """Those with no row and no staff number who may be this row's person a second time."""
        near = self._index(self._newcomer_pool, True).near(entry.name)
        numbered = self._named_by_number.get(staff_key(entry.staff_number or entry.name))
        found = dict.fromkeys(filter(None, [numbered, *near]))
        return [person for person in found if not person.revoked and person.id not in self.rows]

    def ask(self, one: Match, why: str, candidates: Iterable[Person], remedy: Remedy) -> None:
        """Leaves the row without a person. It stays a question unless it was said to be new."""
        entry, candidates = one.entry, tuple(candidates)
        one.person = one.by = None
        if entry.line not in self.answers.rows:
            one.gone = None
            notice = Notice(why, remedy)
            one.question = Question(Topic.PERSON, str(entry.line), notice, candidates)

    def _by_key(self, one: Match) -> None:
        entry, site = one.entry, self.site
        if (said := self.answers.rows.get(entry.line)) is not None:
            if said not in site.people:
                raise InvalidError(f"nobody has the id {show_id(said)}")
            one.person, one.by = site.people[said], BY_ANSWER
            return
        if entry.id is not None and (person := site.people.get(entry.id)):
            one.person, one.by = person, "id"
        elif entry.id is not None and (kept := merged_into(self.store, entry.id)):
            one.gone = Notice(f"was merged into {kept}")
            if entry.is_leaver and not kept.revoked:
                self.ask(one, f"this record was merged into {kept}", [kept], Remedy.IDENTIFY_ROW)
        elif entry.id is not None and erased.has_id(self.store, entry.id):
            one.gone = ERASED
        elif (number := entry.staff_number) and staff_key(number) in site.by_staff_number:
            one.person, one.by = site.by_staff_number[staff_key(number)], "staff number"
        elif entry.id is not None:
            one.gone = ERASED if self._was_erased(entry) else None
        if not (person := one.person):
            return
        if entry.line in self.answers.rows:
            entry.faults.append(Notice(f"this {one.by} belongs to {person}"))
            one.is_repeated = True
        elif site.keys[person.id] != entry.key and not self.answers.rename:
            # A reused number, or a badly sorted column, would hand over someone's rights.
            is_surely_gone = entry.revoked and NearNames([(person.name, person)]).near(entry.name)
            if not is_surely_gone:
                self.ask(one, f"this {one.by} belongs to {person}", [person], Remedy.CONFIRM_RENAME)

    def _by_names(self, legible: list[Match]) -> None:
        free: dict[str, list[Person]] = defaultdict(list)
        for id, key in self.site.keys.items():
            free[key] += [] if id in self.rows else [self.site.people[id]]
        rows = defaultdict(list)
        for one in legible:
            one.namesake = one.entry.key in free
            if one.is_open and one.entry.id is None and not one.is_repeated:
                rows[one.entry.key].append(one)
        in_file = Counter(one.entry.key for one in legible)
        for key, namesakes in rows.items():
            self._by_name(namesakes, free.get(key, []), shared=in_file[key] > 1)

    def _by_name(self, rows: list[Match], free: list[Person], *, shared: bool) -> None:
        """`rows` and `free` all have one name."""
        left = {person.id: person for person in free}
        for one in rows:
            holder = None if one.entry.card is None else self.site.by_card.get(one.entry.card)
            if holder and holder.id in left and self._may_be(one.entry, holder):
                one.person, one.by = left.pop(holder.id), "name and card"
        rows = [one for one in rows if not one.person]
        unnumbered = [person for person in left.values() if not person.staff_number]
        for one in rows:
            entry = one.entry
            pool = unnumbered if entry.staff_number else left.values()
            candidates = [person for person in pool if self._may_be(entry, person)]
            was_erased = self._was_erased(entry)
            if not candidates:
                one.gone = ERASED if was_erased else None
                if shared and not was_erased and entry.staff_number is None and entry.card is None:
                    text = "another row has this name: give each a staff number or a card"
                    entry.faults.append(Notice(text))
                continue
            person, card = candidates[0], self.site.records[candidates[0].id].card
            if was_erased or candidates[1:]:
                why = _could_be(candidates) + " or someone who was erased" * was_erased
            elif any(other is not one and self._may_be(other.entry, person) for other in rows):
                why = f"this row or another could be {person}"
            elif None not in (entry.card, card) and person.id in self.site.enrolled:
                why = f"{person} has card {card}, so this may be someone else"
            else:
                one.person, one.by = person, BY_NAME
                continue
            self.ask(one, why, candidates, Remedy.IDENTIFY_ROW)

    def _may_be(self, entry: Entry, person: Person) -> bool:
        """Had they the same staff number, they would have been matched by it."""
        return not (entry.staff_number and person.staff_number) and not self._is_not(entry, person)

    def _is_not(self, entry: Entry, person: Person) -> bool:
        """Whether the operator has said, now or earlier, that the row is about someone else."""
        is_answered = entry.line in self.answers.rows
        if not (is_answered or self.others):
            return False
        pair = person.id, row_mark(entry.name, entry.staff_number, entry.card)
        # A row that has only the person's own name may really be about them another day.
        if is_answered and (entry.staff_number or entry.key != self.site.keys[person.id]):
            self.new_others.add(pair)
        return is_answered or pair in self.others

    def _look_nearby(self, one: Match) -> None:
        """A row that fits nobody exactly may be about someone with its card or a like name."""
        entry = one.entry
        holder = None if entry.card is None else self.site.by_card.get(entry.card)
        if entry.is_leaver:
            near = self._index(self._leaver_pool, _has_key(entry)).near(entry.name)
            may_be = self._may_have_left
        elif entry.id is None and not one.gone:
            is_numbered = bool(entry.staff_number) and not self.numbers_are_guessed
            near = self._index(self._newcomer_pool, is_numbered).near(entry.name)
            may_be = self._may_have_a_record
        else:
            return
        # A folder of photographs that was named by a staff number has left it as someone's name.
        numbered = self._named_by_number.get(staff_key(entry.staff_number or entry.name))
        candidates = [
            person
            for person in dict.fromkeys(filter(None, [holder, numbered, *near]))
            if person.id in self.site.people
            and may_be(entry, person)
            and not self._is_not(entry, person)
        ]
        if candidates:
            shared = f", who has card {entry.card}" if candidates == [holder] else ""
            self.ask(one, _could_be(candidates) + shared, candidates, Remedy.IDENTIFY_ROW)

    def _may_have_left(self, entry: Entry, person: Person) -> bool:
        """Someone with a row of their own is ruled out only if the two rows differ for certain."""
        if not (own := self.rows.get(person.id)):
            return not person.revoked
        cards_differ = None not in (own.card, entry.card) and own.card != entry.card
        are_two = cards_differ or (_has_key(own) and _has_key(entry))
        return not (person.revoked or own.revoked or are_two)

    def _may_have_a_record(self, entry: Entry, person: Person) -> bool:
        if person.id in self.rows:
            return False
        if not (entry.staff_number and person.staff_number):
            return True
        return self.numbers_are_guessed and entry.key == self.site.keys[person.id]

    # Whom a row may be about, by whether it has a key. It spares most files the search.
    def _leaver_pool(self, person: Person, has_key: bool) -> bool:
        own = self.rows.get(person.id)
        return not person.revoked and not (has_key and own and _has_key(own))

    def _newcomer_pool(self, person: Person, has_key: bool) -> bool:
        return person.id not in self.rows and not (has_key and person.staff_number)

    @cached_property
    def _index(self) -> Callable[[Callable[[Person, bool], bool], bool], NearNames[Person]]:
        everyone = self.site.people.values()
        return cache(lambda pool, key: NearNames((p.name, p) for p in everyone if pool(p, key)))

    @cached_property
    def _named_by_number(self) -> dict[str, Person]:
        everyone = self.site.people.values()
        return {staff_key(one.name): one for one in everyone if not one.staff_number}

    def _was_erased(self, entry: Entry) -> bool:
        if not self.site.has_erased or entry.line in self.answers.rows:
            return False
        return erased.resembles(self.store, entry.name, entry.staff_number)


def _has_key(entry: Entry) -> bool:
    return entry.id is not None or entry.staff_number is not None


def _could_be(candidates: list[Person]) -> str:
    more = len(candidates) - MOST_LISTED
    names = [*map(str, candidates[:MOST_LISTED]), *[f"{more} more"] * (more > 0)]
    return f"this could be {' or '.join(names)}"


def _refuse_repeats(matches: list[Match]) -> None:
    first_with: dict[int | str, Match] = {}
    for one in matches:
        entry = one.entry
        person = one.person.id if one.person else entry.id
        for key in person, entry.staff_number and staff_key(entry.staff_number):
            if key is not None and (first := first_with.setdefault(key, one)) is not one:
                text = f"line {first.entry.line} has the same id or staff number"
                entry.faults.append(Notice(text))
                # Two rows that agree on a revocation leave no doubt of it.
                first.is_repeated = one.is_repeated = not (first.entry.revoked and entry.revoked)
                break
