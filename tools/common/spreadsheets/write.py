"""Writes CSV that spreadsheets open without running any of it, and `read_table` reads back."""

import codecs
import csv
import re
from collections.abc import Iterable, Sequence
from typing import BinaryIO

# A spreadsheet that splits lines at semicolons or tabs starts a cell after each of them too.
_START = r"(^|[;\t\r\n])"
_FORMULA = r"""(?=['" ]*[-=+@－＝＋＠])"""
_BARE, _GUARDED = re.compile(_START + _FORMULA), re.compile(f"{_START}'{_FORMULA}")


def write_csv(out: BinaryIO, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Writes UTF-8 with the byte order mark that Excel needs. None becomes an empty cell."""
    writer = csv.writer(codecs.getwriter("utf-8-sig")(out, "backslashreplace"))
    writer.writerow(header)
    writer.writerows([guard(c) if isinstance(c, str) else c for c in row] for row in rows)


def beginning(header: Sequence[str]) -> bytes:
    """The first bytes of a file with this header, by which an earlier export is recognised."""
    return ",".join(header[:3]).encode("utf-8-sig")


def guard(text: str) -> str:
    """Puts an apostrophe before whatever a spreadsheet would run as a formula."""
    return _BARE.sub(r"\1'", text)


def unguard(text: str) -> str:
    return _GUARDED.sub(r"\1", text)
