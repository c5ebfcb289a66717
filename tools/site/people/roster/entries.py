"""What each row of a roster says, without regard to any site."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from tools.common.errors import InvalidError, Notice, Remedy, SiteError, notice_of
from tools.common.names import clean_name, clean_staff_number, fold, parse_groups, parse_id
from tools.common.spreadsheets.dates import Order, order_of, parse_day
from tools.common.spreadsheets.read import Row, Table
from tools.site.people.cards import parse_card
from tools.site.people.hours import parse_hours
from tools.site.people.roster.columns import DAYS

MOST_ROWS = 100_000  # an import holds the site meanwhile, and a revocation would wait
BLANK = {"", "-", "--", "–", "—", "n/a", "na", "null", "nan"}
SHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?]|#+)")
SCIENTIFIC = re.compile(r"(\d)[.,]?(\d*)e\+(\d\d?\d?)", re.IGNORECASE)
# As a spreadsheet groups digits. "12,345" and "12 345" may be a facility code and a number.
THOUSANDS = re.compile(r"(?<=\d)[\xa0\u202f'’](?=\d{3}\b)")
WHOLE = re.compile(r"'?(\d+)(?:[.,]00?)?")


@dataclass
class Entry:
    line: int
    name: str
    id: int | None = None
    values: dict[str, Any] = field(default_factory=dict)  # of a record; an empty cell gives none
    blank: list[str] = field(default_factory=list)
    revoked: bool = False
    faults: list[Notice] = field(default_factory=list)

    @property
    def staff_number(self) -> str | None:
        return self.values.get("staff_number")

    @property
    def card(self) -> int | None:
        return self.values.get("card")


def entries_of(table: Table, order: Order | None = None) -> list[Entry]:
    if "name" not in table.headings and not {"first_name", "last_name"} <= table.headings.keys():
        raise InvalidError("no column holds names", Remedy.MAP_COLUMN)
    if len(table.rows) > MOST_ROWS:
        raise InvalidError(f"the file has {len(table.rows):,} rows: the limit is {MOST_ROWS:,}")
    order = order or order_of(row.cells.get(key, "") for row in table.rows for key in DAYS)
    readers: dict[str, Callable[[str], Any]] = {
        "staff_number": lambda text: clean_staff_number(_number(text)),
        "card": lambda text: parse_card(_number(text)),
        "hours": parse_hours,
        **dict.fromkeys(DAYS, partial(parse_day, order=order)),
    }
    return [_entry(row, readers, table.headings) for row in table.rows]


def _entry(row: Row, readers: dict[str, Callable[[str], Any]], headings: dict[str, str]) -> Entry:
    cells = dict(row.cells)
    id = parse_id(cells.get("id", ""))
    entry = Entry(row.line, _name(cells, known=id is not None), id)
    if entry.id is None and "id" in cells and "staff_number" not in cells:
        cells["staff_number"] = cells["id"]  # to a personnel system, "ID" is its own number
    for key, text in cells.items():
        try:
            if SHEET_ERROR.fullmatch(text) and not (key == "name" and entry.id is not None):
                raise InvalidError(f"{text} is an error of the spreadsheet")
            if key == "groups":
                entry.values[key] = tuple(parse_groups(text))
            elif key == "status":
                entry.revoked = fold(text) not in BLANK and has_left(text)
            elif key in readers and fold(text) in BLANK:
                entry.blank.append(key)
            elif key in readers:
                # "none" for hours could be meant as no limit or as no entry.
                cleared = fold(text) == "none" and key != "hours"
                entry.values[key] = None if cleared else readers[key](text)
        except SiteError as error:
            entry.faults.append(notice_of(error, f"{headings.get(key) or headings['id']}: "))
    try:
        entry.name = clean_name(entry.name)
    except SiteError as error:
        entry.faults.append(notice_of(error))
    return entry


def _name(cells: dict[str, str], known: bool) -> str:
    """Beside only one of the two parts, "Name" is the other: "Name;Vorname", "Name,Surname"."""
    name, first, last = (cells.get(key) for key in ("name", "first_name", "last_name"))
    if not name or (first and last is None and fold(first) not in fold(name).split()):
        name = f"{first or ''} {name or last or ''}"
    elif last and first is None and not f" {fold(name)}".endswith(f" {fold(last)}"):
        name = f"{name} {last}"
    return name.strip() if known else " ".join(name.replace("\u200b", "").split())


def _number(text: str) -> str:
    if found := SCIENTIFIC.fullmatch(text):
        if len(found[2]) == int(found[3]):
            return found[1] + found[2]
        raise InvalidError(
            f"the spreadsheet has rounded this number to {text}: "
            "format the column as text, and fill it in again"
        )
    return whole[1] if (whole := WHOLE.fullmatch(THOUSANDS.sub("", text))) else text


_GONE = re.compile(
    r"(revoked|inactive|not active|terminated|left|leaver|former|resigned|retired|dismissed"
    r"|deceased|separated|withdrawn|suspended|disabled|deactivated|blocked|expired"
    r"|ausgetreten|ausgeschieden|inaktiv|gesperrt|inactif|inactivo|inactief)\b"
)
_HERE = re.compile(
    r"((active|current|employed|employee|staff|enabled|new|hire|starter|pending|probation"
    r"|(full|part)[- ]?time|permanent|temporary|contractor|intern"
    r"|on|(un)?paid|parental|maternity|paternity|sick|leave|of absence|notice"
    r"|aktiv|elternzeit|actif|activo|activa|actief)\b\W*)+"
)


def has_left(status: str) -> bool:
    """A word that is not known is refused: taken as "active", it would leave a leaver in."""
    if _GONE.match(fold(status)):
        return True
    if _HERE.fullmatch(fold(status)):
        return False
    raise InvalidError(f'"{status}" does not say whether they have left: write active or revoked')
