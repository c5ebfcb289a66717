"""What an import would change, worked out in memory from a snapshot of the site."""

from dataclasses import dataclass, field, replace
from datetime import date, datetime
from functools import cache
from typing import Any

from device.formats.members import end_of, start_of
from tools.common.errors import ConflictError, InvalidError, Notice, Remedy, SiteError, notice_of
from tools.common.names import fold, name_some, new_name, show_id, staff_key
from tools.site.people import cards, terms
from tools.site.people.hours import both
from tools.site.people.people import Person
from tools.site.people.records import Record, show_field
from tools.site.people.reserved import Reserved
from tools.site.people.roster.answers import Question
from tools.site.people.roster.entries import Entry
from tools.site.people.roster.matching import BY_ANSWER, BY_NAME, Match, Matcher
from tools.site.people.roster.restricting import restrict
from tools.site.people.roster.snapshot import CardReader
from tools.site.people.roster.statuses import Status
from tools.site.people.roster.unknown_columns import is_word_for_leavers
from tools.site.people.validity import has_expired

EVERYONE = "everyone"
NOBODY = Record("")


@dataclass(slots=True)
class Change:
    """What becomes of one row, as the operator is shown it."""

    line: int
    name: str
    action: str = "same"  # or add, change, skip, error
    id: str | None = None  # of someone who is known already
    matched_by: str | None = None
    fields: dict[str, tuple[Any, Any]] = field(default_factory=dict)  # before and after
    notes: list[Notice] = field(default_factory=list)
    question: Question | None = None  # which makes the row an error until it is answered


@dataclass(frozen=True, slots=True)
class Edit:
    """What is written of one person."""

    id: int | None  # None is someone who is yet to get one
    before: Record | None  # None is someone new
    after: Record
    revoke: bool = False
    by_hand: bool = False  # the row is from an export, so its groups are the operator's own

    @property
    def differences(self) -> dict[str, tuple[Any, Any]]:
        """The old and new value of each field that changes."""
        old, new = vars(self.before or NOBODY), vars(self.after)
        found = {key: (old[key], value) for key, value in new.items() if old[key] != value}
        if not self.before:
            del found["name"]
        return found


@dataclass(frozen=True)
class Leaver:
    """A row that ends someone's access, or brings the end nearer."""

    line: int
    name: str
    person: Person | None  # None if it is not certain who they are, or what the row says
    last_day: date | None = None  # None is at once
    candidates: tuple[Person, ...] = ()


@dataclass
class Plan:
    changes: list[Change] = field(default_factory=list)
    edits: list[Edit] = field(default_factory=list)
    new_groups: list[str] = field(default_factory=list)
    leavers: list[Leaver] = field(default_factory=list)
    missing: list[Person] = field(default_factory=list)  # not revoked, and not in the file

    def having(self, *actions: str) -> list[Change]:
        return [change for change in self.changes if change.action in actions]


class Planner:
    def __init__(self, matcher: Matcher, now: datetime, reserved: Reserved | None) -> None:
        self.reserved = reserved  # what this operator may not change
        self.matcher, self.site, self.answers = matcher, matcher.site, matcher.answers
        self.now, self.plan = now, Plan()
        self.groups = dict(self.site.groups)
        self.fold, self.shown = cache(fold), cache(show_field)
        self.is_for_leavers = cache(is_word_for_leavers)
        self.holders: dict[int, Person | str] = dict(self.site.by_card)

    def make(self, entries: list[Entry]) -> Plan:
        plan, matches = self.plan, self.matcher.match(entries)
        for one in matches:
            # A restored site may know of a revocation from its doors, and nothing else of them.
            one.entry.revoked |= not one.person and one.entry.id in self.site.basis.barred
            if self.reserved:
                restrict(one, self.site, self.reserved, may_rename=self._may_rename(one))
            if leaver := self._leaver(one):
                plan.leavers.append(leaver)
        if self.answers.leavers_only:
            self._take_leavers(matches)
            return plan
        for one in matches:
            if one.gone:
                continue
            if one.person and one.by == BY_NAME:
                self._doubt_name(one, one.person)
            self._free_card(one)
        plan.changes = [self._change(one) for one in matches]
        present = {one.person.id for one in matches if one.person}
        present |= {p.id for one in matches if one.question for p in one.question.candidates}
        everyone = self.site.people.values()
        plan.missing = [p for p in everyone if not p.revoked and p.id not in present]
        for person in plan.missing if self.answers.revoke_missing else ():
            record = self.site.records[person.id]
            plan.edits.append(Edit(person.id, record, record, revoke=True))
        return plan

    def _leaver(self, one: Match) -> Leaver | None:
        entry, person = one.entry, one.person
        last = entry.values.get("last_day")
        if not (entry.is_leaver or last) or (person and person.revoked):
            return None
        if not person or one.is_repeated:
            candidates = one.question.candidates if one.question else (person,) if person else ()
            in_doubt = entry.is_leaver and (candidates or not entry.is_legible)
            return Leaver(entry.line, entry.name, None, None, candidates) if in_doubt else None
        if entry.revoked:
            return Leaver(entry.line, entry.name, person)
        was = self.site.records[person.id]
        is_sooner = last and (not was.last_day or end_of(last) < end_of(was.last_day))
        if last and is_sooner and not _ends_before_start(was.first_day, last):
            return Leaver(entry.line, entry.name, person, last)
        if is_sooner or (entry.status is Status.LEAVING and entry.faults):
            return Leaver(entry.line, entry.name, None, None, (person,))
        return None

    def _take_leavers(self, matches: list[Match]) -> None:
        """Plans only what narrows access, which no fault in another cell or row makes unsafe."""
        by = {one.entry.line: one.by for one in matches}
        for leaver in {one.person: one for one in self.plan.leavers}.values():
            if person := leaver.person:
                was = self.site.records[person.id]
                now = replace(was, last_day=leaver.last_day or was.last_day)
                change = Change(leaver.line, leaver.name, id=show_id(person.id))
                change.matched_by = by[leaver.line]
                self._note_edit(change, Edit(person.id, was, now, revoke=not leaver.last_day))
                self.plan.changes.append(change)

    def _doubt_name(self, one: Match, person: Person) -> None:
        """A name is too little to give anyone more: the row may be a namesake's."""
        entry, was = one.entry, self.site.records[person.id]
        if entry.revoked or entry.faults or entry.is_short or self.answers.trust_names:
            return
        gains = self._gains(was, replace(was, **entry.values))
        # With the number, the next file would match by it, and give them anything unasked.
        is_former = person.revoked or has_expired(was.last_day, self.now)
        if entry.staff_number and is_former and not entry.has_ended:
            gains.append(f"the staff number {entry.staff_number}, though they have left")
        if gains:
            why = f"only the name says that this is {person}, who would get {', '.join(gains)}"
            self.matcher.ask(one, why, [person], Remedy.TRUST_NAMES)

    def _gains(self, was: Record, now: Record) -> list[str]:
        gains = []
        if was.last_day and (not now.last_day or end_of(now.last_day) > end_of(was.last_day)):
            gains.append("a later last day" if now.last_day else "no last day")
        if was.first_day and (
            not now.first_day or start_of(now.first_day) < start_of(was.first_day)
        ):
            gains.append("an earlier first day" if now.first_day else "no first day")
        if both(was.hours, now.hours) != now.hours:
            gains.append("more hours")
        if now.card is not None and now.card != was.card:
            gains.append(f"card {now.card}")
        held = {EVERYONE, *map(self.fold, was.groups)}
        return gains + [f"the group {name}" for name in now.groups if self.fold(name) not in held]

    def _free_card(self, one: Match) -> None:
        """Before any card is given, so that cards can change hands in any order of the rows."""
        if one.person and not one.entry.faults:
            held = self.site.records[one.person.id].card
            if held is not None and held != one.entry.values.get("card", held):
                self.holders.pop(held, None)

    def _change(self, one: Match) -> Change:
        entry, person = one.entry, one.person
        known = show_id(person.id) if person else None
        change = Change(entry.line, entry.name, id=known, matched_by=one.by)
        if one.question or (entry.faults and not one.gone):
            change.action, change.question = "error", one.question
            change.notes = [*entry.faults, *([one.question.notice] if one.question else [])]
            return change
        if one.gone:
            change.action, change.notes = "skip", [one.gone]
        elif entry.revoked and not person and entry.id is None:
            change.action, change.notes = "skip", [Notice("has left, and is not on the site")]
        else:
            try:
                edit = self._edit(one)
            except SiteError as error:
                change.action, change.notes = "error", [notice_of(error)]
                return change
            self._note_edit(change, edit)
            change.notes = [*one.notes, *self._remarks(one, edit)]
        if not person and one.namesake:
            change.notes.append(Notice("someone else on the site has this name"))
        return change

    def _edit(self, one: Match) -> Edit:
        entry, person, values = one.entry, one.person, dict(one.entry.values)
        if visitor := self.site.visitor_with(entry.id, entry.staff_number):
            raise ConflictError(f"this is the visitor {visitor}, whom no import changes")
        was = self.site.records[person.id] if person else None
        if person and self._may_rename(one) and entry.key != self.site.keys[person.id]:
            values["name"] = new_name(entry.name)
        if number := entry.staff_number:
            if (holder := self.site.by_staff_number.get(staff_key(number))) and holder != person:
                raise ConflictError(f"staff number {number} belongs to {holder}")
            if holder:
                del values["staff_number"]  # it stays as first spelt, leading zeros and all
        if "groups" in values:
            # An export lists all of a person's groups. Any other file knows only its own.
            by_hand = self.site.given_by_hand.get(person.id, ()) if person else ()
            kept = by_hand if entry.id is None else ()
            names = {*map(self._group, values["groups"]), *kept} - {EVERYONE}
            values["groups"] = tuple(sorted(names, key=self.fold))
        now = Record(**vars(was) | values) if was else Record(new_name(entry.name), **values)
        if was and entry.is_short and now != was:
            raise InvalidError(
                "the row has fewer cells than there are headings, and would change them: "
                "if it is whole, add the missing separators"
            )
        # Someone who left before they began is revoked all the same.
        if was and entry.revoked and _ends_before_start(now.first_day, now.last_day):
            now = replace(now, first_day=was.first_day, last_day=was.last_day)
        terms.check_span(now.first_day, now.last_day)
        self._give_card(person or f"{entry.name} (line {entry.line})", was, now)
        revoke = entry.revoked and not (person and person.revoked)
        return Edit(person.id if person else entry.id, was, now, revoke, entry.id is not None)

    def _may_rename(self, one: Match) -> bool:
        return self.answers.rename or (one.by == BY_ANSWER and not one.entry.revoked)

    def _group(self, name: str) -> str:
        """As the site spells it."""
        if (folded := self.fold(name)) not in self.groups:
            self.groups[folded] = new_name(name)
            self.plan.new_groups.append(name)
        return self.groups[folded]

    def _give_card(self, who: Person | str, was: Record | None, now: Record) -> None:
        if now.card is None:
            return
        if (holder := self.holders.setdefault(now.card, who)) != who:
            raise ConflictError(f"card {now.card} belongs to {holder}")
        if why := _misfit(self.site.panels, was, now):
            raise ConflictError(why)

    def _note_edit(self, change: Change, edit: Edit) -> None:
        for key, (old, new) in edit.differences.items():
            change.fields[key] = self.shown(key, old), self.shown(key, new)
        if edit.revoke:
            change.fields["status"] = "active", "revoked"
        if change.fields or not edit.before:
            change.action = "change" if edit.before else "add"
            self.plan.edits.append(edit)

    def _remarks(self, one: Match, edit: Edit) -> list[Notice]:
        entry, was, now, remarks = one.entry, edit.before, edit.after, []
        if one.person and one.person.revoked and not entry.revoked:
            remarks.append(Notice("stays revoked", Remedy.REINSTATE))
        has_ended = entry.has_ended and now.last_day != (was and was.last_day)
        if (edit.revoke or has_ended) and was and (twins := self.matcher.second_records(entry)):
            names = name_some([str(twin) for twin in twins])
            remarks.append(Notice(f"may have a second record, which stays: {names}", Remedy.REVOKE))
        if entry.revoked:
            return remarks
        for name in now.groups if entry.id is None else ():
            if self.is_for_leavers(name):
                remarks.append(Notice(f"is in {name}, but no group revokes anyone", Remedy.REVOKE))
        if why := _misfit(self.site.keypads, was, now):
            remarks.append(Notice(f"{why}, so its keypad will never take it"))
        if has_ended:
            remarks.append(Notice("that last day has passed", Remedy.PUSH))
        if entry.status is Status.NOTICE and not now.last_day:
            remarks.append(Notice("is leaving, but has no last day"))
        if not was:
            return remarks
        blank = (key for key in dict.fromkeys(entry.blank) if key not in entry.values)
        if kept := [key for key in blank if getattr(was, key) is not None]:
            how = "none, or always for hours," if "hours" in kept else "none"
            remarks.append(Notice(f"keeps {', '.join(kept)}: write {how} in a cell to clear it"))
        if (listed := entry.values.get("groups")) is not None and now.groups != listed:
            folded = set(map(self.fold, listed))
            if kept := [name for name in now.groups if self.fold(name) not in folded]:
                remarks.append(Notice(f"stays in {', '.join(kept)}, as that was given by hand"))
        return remarks


def _misfit(readers: list[CardReader], was: Record | None, now: Record) -> str | None:
    """Why a door of theirs cannot take their card, if the card or a group is new to them."""
    if readers and (not was or now.card != was.card or not set(now.groups) <= set(was.groups)):
        for door, format, admitted in readers:
            if (why := cards.too_large(now.card, door, format)) and (
                admitted & {EVERYONE, *now.groups}
            ):
                return why
    return None


def _ends_before_start(first: date | None, last: date | None) -> bool:
    return bool(first and last and end_of(last) <= start_of(first))
