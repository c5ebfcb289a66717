"""Reads a table from CSV with any separator and encoding, skipping title and footer rows."""

import codecs
import csv
import io
import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from charset_normalizer import from_bytes

from tools.common.errors import SiteError
from tools.common.spreadsheets.write import unguard

LARGEST = 20 * 2**20  # bytes: some 100,000 rows
SEPARATORS = ",;\t|"
HEADER_WITHIN = 50  # rows
# A few accented names are too little to tell one single-byte code page from another.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
ANY_MESS = 100  # a table of names and numbers need not look like prose
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
AS_TEXT = re.compile(r'="(\d+)"')  # how programs keep Excel from dropping leading zeros
FOOTER = re.compile(
    r"((grand )?totals?|summe|gesamt|(row |record |head)?count)\b[\s\d:]*(rows|records|employees)?$"
    r"|(report )?(generated|printed|exported|created)\b|end of (report|file|list)|(source|notes?):"
    r"|page \d|\(?\d+ (rows?|records?|employees|people)\b",
    re.IGNORECASE,
)

Columns = Mapping[str, Collection[str]]  # each column's key, and other headings that it may have


@dataclass(frozen=True)
class Row:
    line: int  # where it starts in the file, from 1
    cells: dict[str, str]  # by key, for each wanted column that the file has; stripped


@dataclass(frozen=True)
class Table:
    headings: dict[str, str]  # by key, as the file spells them
    ignored: list[str]  # the other headings
    rows: list[Row]  # without empty ones
    footer: list[int]  # the lines of totals and the like, which are not among the rows
    encoding: str


def read_table(
    path: Path,
    columns: Columns,
    *,
    encoding: str | None = None,
    chosen: Mapping[str, str] | None = None,
) -> Table:
    """The header is the row with most of the wanted headings. Case and punctuation do not count.

    `chosen` names the heading to use for some keys. An empty name leaves that key out.
    """
    text, encoding = _text(path, encoding)
    remedy = "rename one" if chosen is None else "rename one, or choose with --column"
    chosen = chosen or {}
    keys = {_plain(n): key for key in columns if key not in chosen for n in (key, *columns[key])}
    keys |= {_plain(heading): key for key, heading in chosen.items() if _plain(heading)}
    candidates = [
        (len(known), -line, len(cells), separator)
        for separator in SEPARATORS
        for line, cells in islice(_records(text, separator, strict=False), HEADER_WITHIN)
        if (known := {keys.get(_plain(cell)) for cell in cells} - {None})
    ]
    if not candidates:
        raise SiteError(f"{path} has no row of headings, such as {', '.join(columns)}")
    _, above, _, separator = max(candidates, key=lambda candidate: candidate[:3])
    records = _records(text, separator, strict=True, first=-above)
    _, header = next(records)
    places: dict[str, int] = {}
    for place, heading in enumerate(header):
        if (key := keys.get(_plain(heading))) and places.setdefault(key, place) != place:
            raise SiteError(
                f'"{header[places[key]]}" and "{heading}" both seem to be {key}: {remedy}'
            )
    if missing := [name for key, name in chosen.items() if name and key not in places]:
        raise SiteError(f'no column is headed "{missing[0]}": there are {", ".join(header)}')
    # A printed report repeats its header on each page.
    body = [(line, cells) for line, cells in records if any(cells) and cells != header]
    footer = []
    while body and FOOTER.match(next(filter(None, body[-1][1]))):
        footer.append(body.pop()[0])
    rows = []
    for line, cells in body:
        if any(cells[len(header) :]):
            raise SiteError(
                f"line {line} has more cells than there are headings: "
                f"put quotes around any cell that holds {separator!r}"
            )
        cells += [""] * len(header)
        rows.append(Row(line, {key: _value(cells[place]) for key, place in places.items()}))
    ignored = [name for at, name in enumerate(header) if name and at not in places.values()]
    return Table({key: header[at] for key, at in places.items()}, ignored, rows, footer, encoding)


def _text(path: Path, encoding: str | None) -> tuple[str, str]:
    with path.open("rb") as file:
        data = file.read(LARGEST + 1)
    if len(data) > LARGEST:
        raise SiteError(f"{path} is larger than {LARGEST // 2**20} MB")
    if data.startswith(WORKBOOKS):
        raise SiteError(f'{path} is a workbook: save it as "CSV UTF-8"')
    try:
        allowed = [codecs.lookup(encoding).name] if encoding else ENCODINGS
    except LookupError:
        raise SiteError(f"{encoding} is not an encoding: give one such as cp1250") from None
    matches = from_bytes(data, cp_isolation=allowed, threshold=ANY_MESS)
    match = min(matches, key=lambda one: one.encoding == "cp1252", default=None)  # fits any bytes
    if match is None or "\0" in str(match):
        raise SiteError(f'{path} is not readable text: save it as "CSV UTF-8", or give --encoding')
    return str(match), match.encoding


def _records(
    text: str, separator: str, *, strict: bool, first: int = 1
) -> Iterator[tuple[int, list[str]]]:
    lines = islice(io.StringIO(text, newline=""), first - 1, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = first
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = first + reader.line_num
    except csv.Error as error:
        if strict:
            raise SiteError(f"line {line} cannot be read, so check its quotes: {error}") from None


def _plain(heading: str) -> str:
    bare = re.sub(r"(?<=\w) ?\([^()]*\)", "", heading)  # "Valid until (DD/MM/YYYY)"
    letters = unicodedata.normalize("NFKD", bare.casefold().replace("#", "number"))
    return "".join(filter(str.isalnum, letters))


def _value(cell: str) -> str:
    return found[1] if (found := AS_TEXT.fullmatch(cell)) else unguard(cell)
