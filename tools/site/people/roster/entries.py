"""What each row of a roster says, without regard to the people on the site."""

import re
from collections.abc import Container
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo

from device.formats.members import end_of, start_of
from tools.common.errors import InvalidError, Notice, Remedy, SiteError, notice_of
from tools.common.names import clean_name, clean_staff_number, fold, name_key, parse_id
from tools.common.spreadsheets.dates import Order, order_of, parse_day
from tools.common.spreadsheets.read import RawRow, Sheet, heading_key
from tools.site.people.cards import parse_card
from tools.site.people.hours import parse_hours
from tools.site.people.roster.answers import Question, Topic
from tools.site.people.roster.cells import (
    ZERO_DATE,
    DoubtfulDateError,
    Empty,
    groups_of,
    limit_of,
    number_of,
)
from tools.site.people.roster.columns import Layout
from tools.site.people.roster.headings import DAYS, FLAGS, NAMES, SURNAME_FIRST
from tools.site.people.roster.statuses import Status, flag_of, is_blank, status_of
from tools.site.people.roster.unknown_columns import is_word_for_leavers
from tools.site.people.validity import has_expired

MOST_ROWS = 100_000
LONGEST_NOTICE = 2099  # the year: a last day from then on stands for none
SHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?]|#+)")
STRICTNESS = {status: rank for rank, status in enumerate(Status)}
# Headings over lists of groups. Under any other, such as "Department", a comma is part of a name.
LIST_HEADING = re.compile(r".*(gr[ou]+p|groep).*|.*(s|en)|memberof")


@dataclass(slots=True)
class Entry:
    line: int
    name: str = ""
    key: str = ""  # the name, for comparing
    id: int | None = None
    values: dict[str, Any] = field(default_factory=dict)  # of a record; an empty cell gives none
    blank: list[str] = field(default_factory=list)
    status: Status = Status.ACTIVE
    revoked: bool = False
    has_ended: bool = False  # its last day has passed
    is_short: bool = False  # the row lacks its last cells
    is_legible: bool = True  # the cells that say whom it is about can be trusted
    faults: list[Notice] = field(default_factory=list)

    @property
    def staff_number(self) -> str | None:
        return self.values.get("staff_number")

    @property
    def card(self) -> int | None:
        return self.values.get("card")

    @property
    def is_leaver(self) -> bool:
        return self.revoked or self.has_ended or self.status is not Status.ACTIVE


@dataclass(frozen=True)
class Context:
    """What the reading of a cell depends on, besides the file."""

    now: datetime  # on the site's clock
    zone: ZoneInfo | None  # None is this computer's
    groups: Container[str]  # folded
    statuses: dict[str, Status]  # the meanings that the operator has given, by folded word
    order: Order | None


def entries_of(
    sheet: Sheet, layout: Layout, context: Context
) -> tuple[list[Entry], list[Question]]:
    """Also returns a question for each status that is not known."""
    if len(sheet.rows) > MOST_ROWS:
        raise InvalidError(f"the file has {len(sheet.rows):,} rows: the limit is {MOST_ROWS:,}")
    reader = _Reader(sheet, layout, context)
    return [reader.entry(row) for row in sheet.rows], list(reader.questions.values())


class _Reader:
    def __init__(self, sheet: Sheet, layout: Layout, context: Context) -> None:
        self.headings, self.context = layout.headings, context
        self.questions: dict[str, Question] = {}
        places = dict(layout.places)
        self.id_place = places.pop("id", [None])[0]
        self.id_is_number = self.id_place is not None and "staff_number" not in places
        self.name_places = [places.pop(key, [None])[0] for key in NAMES]
        self.surname_first = self.name_places[0] is not None and bool(
            re.fullmatch(SURNAME_FIRST, heading_key(self.headings[self.name_places[0]]))
        )
        self.columns = [(key, place) for key, some in places.items() for place in some]
        days = {cell for key, at in self.columns if key in DAYS for cell in sheet.column(at)}
        self.order = context.order or order_of(days)
        # Where the only mark is a tick, an empty cell may well mean no.
        self.ticked = {
            place
            for place in places.get("active", ())
            if {flag_of(cell) for cell in set(sheet.column(place)) if cell} == {True}
        }
        self.value = cache(self._value)  # most columns repeat a few values

    def entry(self, row: RawRow) -> Entry:
        cells, entry = row.cells, Entry(row.line, is_short=row.is_short)
        columns = self.columns
        if self.id_place is not None:
            entry.id = parse_id(cells[self.id_place])
            if entry.id is None and self.id_is_number:  # a personnel system's own "ID"
                columns = [*columns, ("staff_number", self.id_place)]
        self._name(entry, cells)
        if row.fault:  # its cells may stand under the wrong headings
            entry.faults, entry.is_legible = [Notice(row.fault)], False
            entry.revoked = any(status_of(cell) is Status.REVOKED for cell in cells)
            return entry
        doubts = []
        for key, place in columns:
            try:
                self._take(entry, key, self.value(key, place, cells[place], entry.id is not None))
            except DoubtfulDateError as error:
                doubts.append(notice_of(error, f"{self.headings[place]}: "))
            except SiteError as error:
                entry.faults.append(notice_of(error, f"{self.headings[place]}: "))
                entry.is_legible &= key != "staff_number"
                if status_of(cells[place]) is Status.REVOKED:  # as when the cells have slipped
                    entry.status, entry.is_legible = Status.REVOKED, False
        self._settle_status(entry)
        entry.faults += [] if entry.revoked else doubts
        return entry

    def _name(self, entry: Entry, cells: list[str]) -> None:
        """Beside only one of the two parts, "Name" is the other: "Name;Vorname"."""
        name, first, last = (None if at is None else cells[at] for at in self.name_places)
        errors = [part for part in (name, first, last) if part and SHEET_ERROR.fullmatch(part)]
        if name and self.surname_first:
            name = " ".join(reversed(name.split(",", 1)))
        if not name or (first and last is None and fold(first) not in fold(name).split()):
            name = f"{first or ''} {name or last or ''}"
        elif last and first is None and not f" {fold(name)}".endswith(f" {fold(last)}"):
            name = f"{name} {last}"
        is_exported = entry.id is not None
        entry.name = name.strip() if is_exported else " ".join(name.replace("\u200b", "").split())
        try:
            if errors and not is_exported:
                raise InvalidError(f"{errors[0]} is an error of the spreadsheet")
            if not is_exported and len(entry.name) < 30 and is_word_for_leavers(entry.name):
                raise InvalidError(
                    "this seems to head a list of leavers: give each of them a status instead"
                )
            entry.name = clean_name(entry.name)
        except SiteError as error:
            entry.faults.append(notice_of(error))
            entry.is_legible = False
        entry.key = name_key(entry.name)

    def _value(self, key: str, place: int, text: str, exported: bool) -> Any:
        if SHEET_ERROR.fullmatch(text):
            raise InvalidError(f"{text} is an error of the spreadsheet")
        if key == "groups":
            is_list = bool(LIST_HEADING.fullmatch(heading_key(self.headings[place])))
            return groups_of(text, self.context.groups, is_list=is_list)
        if key == "status" or key in FLAGS:
            return self._status(key, place, text)
        if is_blank(text):
            return Empty.CELL
        if key == "hours":  # "none" could be meant as no limit or as no entry, and is refused
            return parse_hours(text)
        if text.lower() == "none":
            return None
        if key == "staff_number":
            return clean_staff_number(number_of(text))
        if key == "card":  # access systems write 0 for no card
            return parse_card(number_of(text)) or (0 if exported else None)
        if key == "consent":
            return Empty.CELL if ZERO_DATE.fullmatch(text) else parse_day(text, self.order)
        last = key == "last_day"
        return limit_of(text, self.order, self.context.zone, last=last, exported=exported)

    def _status(self, key: str, place: int, text: str) -> Status:
        if is_blank(text):
            if place in self.ticked:
                raise InvalidError("an empty cell may mean no here: write yes or no")
            return Status.ACTIVE
        flag = flag_of(text)
        if key in FLAGS and flag is not None:
            return Status.REVOKED if flag == (key == "barred") else Status.ACTIVE
        if status := self.context.statuses.get(fold(text)) or status_of(text):
            return status
        remedy = Remedy.MAP_STATUS if flag is None else Remedy.MAP_FLAG
        words = f'"{text[:200]}" in "{self.headings[place]}" does not say whether they have left'
        self.questions.setdefault(fold(text), Question(Topic.STATUS, text, Notice(words, remedy)))
        return Status.ACTIVE

    @staticmethod
    def _take(entry: Entry, key: str, value: Any) -> None:
        """Of several columns for one field, the strictest counts."""
        if isinstance(value, Status):
            entry.status = max(entry.status, value, key=STRICTNESS.__getitem__)
        elif value is Empty.CELL:
            entry.blank.append(key)
        elif (other := entry.values.get(key)) is None:
            entry.values[key] = value
        elif value is not None and key == "first_day":
            entry.values[key] = max(value, other, key=start_of)
        elif value is not None:
            entry.values[key] = min(value, other, key=end_of)

    def _settle_status(self, entry: Entry) -> None:
        last = entry.values.get("last_day")
        entry.has_ended = has_expired(last, self.context.now)
        if entry.status is Status.LEAVING:
            has_notice = last is not None and not entry.has_ended and last.year < LONGEST_NOTICE
            entry.revoked = not has_notice and not entry.faults
        else:
            entry.revoked = entry.status is Status.REVOKED
