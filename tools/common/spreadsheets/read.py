"""Finds the table in a CSV file or a workbook, among titles, empty rows and footers."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice, takewhile
from pathlib import Path

from tools.common.errors import InvalidError, NotFoundError, Remedy
from tools.common.spreadsheets.text import SEPARATORS, Line, decode, lines_of
from tools.common.spreadsheets.workbooks import is_workbook, sheets_of
from tools.common.uploads import Upload

LARGEST = 20 * 2**20  # bytes: some 100,000 rows
HEADER_WITHIN = 50  # rows
# A row that starts like this is a footer, unless it is filled in like someone's row.
FOOTER_LABEL = re.compile(
    r"(report )?(generated|printed|exported|created)( (on|by|at|from|with)\b|\s*[:\d]|$)"
    r"|end of (report|file|list)|(source|notes?):$|page \d|```$",
    re.IGNORECASE,
)
# This may as well be a cost centre or a company, so it depends on the other cells.
FOOTER = re.compile(
    r"((grand )?totals?|summe|gesamt|(row |record |head)?count)\b[\s\d:]*(rows|records|employees)?$"
    r"|(report )?(generated|printed|exported|created)\b|(source|notes?):"
    r"|\(?\d+ (rows?|records?|employees|people)\b",
    re.IGNORECASE,
)

KeyOf = Callable[[str], str | None]  # says what a heading stands for, if it is known
Columns = Mapping[str, Collection[str]]  # each column's key, and other headings that it may have


@dataclass(slots=True)
class RawRow:
    line: int  # where it starts in the file, from 1
    cells: list[str]  # stripped, and at least as many as the header has
    fault: str | None = None  # why its cells cannot be trusted
    is_short: bool = False  # it lacked its last cells, and the file's other rows do not


@dataclass
class Sheet:
    header: list[str]
    rows: list[RawRow]  # without empty ones
    footer: list[int]  # the lines of totals and the like, which are not among the rows
    encoding: str | None = None  # of a CSV file
    name: str | None = None  # in a workbook
    titles: list[str] = field(default_factory=list)  # the cells above the header
    others: list[str] = field(default_factory=list)  # the workbook's other sheets that hold text

    def column(self, place: int) -> list[str]:
        return [row.cells[place] for row in self.rows]


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]  # by key, for each wanted column that the file has


@dataclass(frozen=True)
class Table:
    headings: dict[str, str]  # by key, as the file spells them
    rows: list[Row]


def read_sheet(
    path: Path | Upload,
    key_of: KeyOf,
    subjects: Collection[str],
    *,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Sheet:
    """The header is the row with most known headings.

    `subjects` are the keys of the columns that say what a row is about. They tell a last row from
    a footer, and a second table from a sheet of notes. A workbook with two tables is refused,
    unless `sheet` names one.
    """
    with path.open("rb") as file:
        data = file.read(LARGEST + 1)
    if len(data) > LARGEST:
        raise InvalidError(f"{path} is larger than {LARGEST // 2**20} MB")
    if is_workbook(data):
        return _from_workbook(data, key_of, subjects, sheet)
    if sheet is not None:
        raise InvalidError(f"{path} is not a workbook, and has no sheets")
    return _from_text(data, key_of, subjects, encoding)


def read_table(path: Path, columns: Columns, *, encoding: str | None = None) -> Table:
    """For a file with a fixed set of columns, where each may occur once."""
    keys = {heading_key(name): key for key in columns for name in (key, *columns[key])}
    sheet = read_sheet(path, lambda text: keys.get(heading_key(text)), columns, encoding=encoding)
    places: dict[str, int] = {}
    for place, heading in enumerate(sheet.header):
        if (key := keys.get(heading_key(heading))) and places.setdefault(key, place) != place:
            raise InvalidError(
                f'"{sheet.header[places[key]]}" and "{heading}" both seem to be {key}: rename one'
            )
    rows = []
    for row in sheet.rows:
        if row.fault:
            raise InvalidError(f"line {row.line}: {row.fault}")
        rows.append(Row(row.line, {key: row.cells[place] for key, place in places.items()}))
    return Table({key: sheet.header[place] for key, place in places.items()}, rows)


def heading_key(heading: str) -> str:
    """The same for all spellings of a heading: case, accents and punctuation do not count."""
    bare = re.sub(r"(?<=\w) ?(\([^()]*\)|\[[^][]*\])", "", heading)  # "Valid until (DD/MM/YYYY)"
    letters = unicodedata.normalize("NFKD", bare.casefold().replace("#", "number"))
    return "".join(filter(str.isalnum, letters))


class NoHeaderError(InvalidError):
    def __init__(self) -> None:
        super().__init__("the file has no row of headings that are known")


def _from_text(
    data: bytes, key_of: KeyOf, subjects: Collection[str], encoding: str | None
) -> Sheet:
    text, encoding = decode(data, encoding)
    ranks = {
        separator: rank
        for separator in SEPARATORS
        if (rank := _header_rank(lines_of(text, separator), key_of))
    }
    if not ranks:
        raise NoHeaderError
    separator = max(ranks, key=ranks.__getitem__)
    faults: dict[int, str] = {}
    lines = list(lines_of(text, separator, first=-ranks[separator][1], faults=faults))
    sheet = _sheet(lines, key_of, subjects)
    sheet.encoding, sheet.titles = encoding, _above(lines[0][0], lines_of(text, separator))
    _check_lengths(sheet, separator, None if text.endswith(("\n", "\r")) else lines[-1][0])
    for row in sheet.rows:
        row.fault = faults.pop(row.line, row.fault)
    if faults:  # in the header or a footer
        raise InvalidError(f"line {min(faults)}: {faults[min(faults)]}")
    return sheet


def _check_lengths(sheet: Sheet, separator: str, unended_line: int | None) -> None:
    """Marks the rows with too many cells or too few, and pads the short ones."""
    width = len(sheet.header)
    needed = max(place for place, heading in enumerate(sheet.header, 1) if heading)
    short = sum(len(row.cells) < needed for row in sheet.rows)
    # Some programs leave out the empty cells at the end of every row.
    is_habit = short > 1 and all(row.cells[-1] for row in sheet.rows)
    for row in sheet.rows:
        if any(row.cells[width:]):
            row.fault = (
                "it has more cells than there are headings: "
                f"put quotes around any cell that holds {separator!r}"
            )
        elif len(row.cells) < needed and row.line == unended_line:
            row.fault = (
                f"it has only {len(row.cells)} of {needed} cells, and the file ends there, "
                "so it seems to be cut short"
            )
        row.is_short = len(row.cells) < needed and not is_habit
        row.cells += [""] * (width - len(row.cells))


def _from_workbook(
    data: bytes, key_of: KeyOf, subjects: Collection[str], wanted: str | None
) -> Sheet:
    names: list[str] = []
    found: list[tuple[tuple[bool, bool, int], Sheet]] = []
    for name, is_visible, lines in sheets_of(data):
        if not (filled := [line for line in lines if any(line[1])]):
            continue
        names.append(name)
        is_wanted = wanted is None or wanted.strip().casefold() == name.strip().casefold()
        if is_wanted and (rank := _header_rank(filled, key_of)):
            known, start = rank[0], -rank[1]
            sheet = _sheet([line for line in filled if line[0] >= start], key_of, subjects)
            sheet.name, sheet.titles = name, _above(start, filled)
            # One known word further down a sheet of notes does not make a table.
            has_subject = any(key_of(heading) in subjects for heading in sheet.header)
            is_table = has_subject and bool(sheet.rows) and (known > 1 or start == filled[0][0])
            found.append(((is_table, is_visible, known), sheet))
    if not found and wanted is not None:
        listed = ", ".join(names)
        raise NotFoundError(f'no sheet called "{wanted}" has known headings: there are {listed}')
    if not found:
        raise NoHeaderError
    best, sheet = max(found, key=lambda pair: pair[0])
    if len(rivals := [f'"{one.name}"' for rank, one in found if rank[:2] == (True, best[1])]) > 1:
        raise InvalidError(
            f"the sheets {' and '.join(rivals)} each hold a table, and only one can be read",
            Remedy.CHOOSE_SHEET,
        )
    sheet.others = [name for name in names if name != sheet.name]
    return sheet


def _header_rank(lines: Iterable[Line], key_of: KeyOf) -> tuple[int, int, int] | None:
    """Of the likeliest header: its number of known headings, its line negated, and its width."""
    ranks = [
        (len(known), -line, len(cells))
        for line, cells in islice(lines, HEADER_WITHIN)
        if (known := {key_of(cell) for cell in cells if cell} - {None})
    ]
    return max(ranks, default=None)


def _above(header: int, lines: Iterable[Line]) -> list[str]:
    return [cell for _, cells in takewhile(lambda line: line[0] < header, lines) for cell in cells]


def _sheet(lines: list[Line], key_of: KeyOf, subjects: Collection[str]) -> Sheet:
    """`lines` start with the header, which a printed report repeats on each page."""
    header = lines[0][1]
    rows = [RawRow(line, cells) for line, cells in lines if cells != header and _says_much(cells)]
    places = [place for place, heading in enumerate(header) if key_of(heading) in subjects]
    footer: list[int] = []
    while rows and _is_footer(rows[-1].cells, places):
        footer.insert(0, rows.pop().line)
    return Sheet(header, rows, footer)


def _says_much(cells: list[str]) -> bool:
    """A row of dashes is a ruled line."""
    return bool("".join(cells).strip("-–—"))


def _is_footer(cells: list[str], subjects: list[int]) -> bool:
    first = next(filter(None, cells))
    named = (cell for place, cell in enumerate(cells) if place in subjects)
    has_subject = any(any(map(str.isalpha, cell)) and not FOOTER.match(cell) for cell in named)
    # "Generated by, Ada Lovelace" is a footer, and "Printed, Ada Lovelace, Terminated" is none.
    if has_subject and cells.index(first) not in subjects and sum(map(bool, cells)) > 2:
        return False
    return bool(FOOTER_LABEL.match(first) or (FOOTER.match(first) and not has_subject))
