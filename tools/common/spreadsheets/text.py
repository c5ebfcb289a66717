"""Reads the rows of a CSV file, in any encoding that spreadsheets save."""

import codecs
import csv
import io
import re
from collections.abc import Iterator

from charset_normalizer import from_bytes

from tools.common.errors import InvalidError, Remedy
from tools.common.spreadsheets.write import unguard

SEPARATORS = ",;\t|"
# A few accented names are too little to tell one single-byte code page from another.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
ANY_MESS = 100  # a table of names and numbers need not look like prose
MOST_BAD_QUOTES = 100  # lines: each may be read on to the end of the file
AS_TEXT = re.compile(r'="(\d+)"')  # how programs keep Excel from dropping leading zeros

Line = tuple[int, list[str]]  # where a row starts in its file, from 1, and its stripped cells


def decode(data: bytes, encoding: str | None) -> tuple[str, str]:
    """Returns the text and the name of its encoding."""
    try:
        allowed = [codecs.lookup(encoding).name] if encoding else ENCODINGS
    except LookupError:
        raise InvalidError(f"{encoding} is not an encoding: give one such as cp1250") from None
    matches = from_bytes(data, cp_isolation=allowed, threshold=ANY_MESS)
    match = min(matches, key=lambda one: one.encoding == "cp1252", default=None)  # fits any bytes
    if match is None or "\0" in str(match):
        raise InvalidError("the file is not readable text", Remedy.CHOOSE_ENCODING)
    return str(match), match.encoding


def lines_of(
    text: str, separator: str, *, first: int = 1, faults: dict[int, str] | None = None
) -> Iterator[Line]:
    """From the line `first` on. With `faults`, quotes are checked, and bad lines noted there."""
    lines, line = io.StringIO(text, newline="").readlines(), first
    while line <= len(lines):
        start = line
        rest = map(lines.__getitem__, range(start - 1, len(lines)))
        reader = csv.reader(
            rest, delimiter=separator, skipinitialspace=True, strict=faults is not None
        )
        try:
            for cells in reader:
                yield line, [_value(cell.strip()) for cell in cells]
                line = start + reader.line_num
        except csv.Error as error:
            if faults is None:
                return
            faults[line] = f"it cannot be read, so check its quotes: {error}"
            if len(faults) > MOST_BAD_QUOTES:
                raise InvalidError(f"line {min(faults)}: {faults[min(faults)]}") from None
            yield line, [cell.strip(' "\r\n') for cell in lines[line - 1].split(separator)]
            line += 1


def _value(cell: str) -> str:
    if cell.startswith("=") and (found := AS_TEXT.fullmatch(cell)):
        return found[1]
    return unguard(cell) if "'" in cell else cell
