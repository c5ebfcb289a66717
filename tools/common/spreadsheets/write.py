"""Writing CSV that spreadsheets open as it is, and `read_table` reads back whole."""

import codecs
import csv
from collections.abc import Iterable, Sequence
from typing import BinaryIO

from tools.common.spreadsheets.formulas import guard


def write_csv(out: BinaryIO, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """UTF-8 with the mark that Excel needs to see so. None is an empty cell; numbers stay bare."""
    writer = csv.writer(codecs.getwriter("utf-8-sig")(out, "backslashreplace"))
    writer.writerow(header)
    writer.writerows([guard(c) if isinstance(c, str) else c for c in row] for row in rows)


def beginning(header: Sequence[str]) -> bytes:
    """How such a file starts, by which it is told from any other."""
    return ",".join(header[:3]).encode("utf-8-sig")
