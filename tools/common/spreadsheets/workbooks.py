"""Reads the sheets of an Excel or OpenDocument workbook, with each cell as a CSV file has it."""

import io
import zipfile
from collections.abc import Iterator
from datetime import datetime

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from tools.common.errors import InvalidError
from tools.common.spreadsheets.text import Line

ZIP, OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # how the files start
LARGEST_UNPACKED = 200 * 2**20  # bytes
MOST_CELLS = 5_000_000  # in all sheets, counting the empty ones among them
EXACT_BELOW = 10**15  # a spreadsheet keeps 15 digits of a number


def is_workbook(data: bytes) -> bool:
    return data.startswith((ZIP, OLD_EXCEL))


def sheets_of(data: bytes) -> Iterator[tuple[str, bool, list[Line]]]:
    """Yields each sheet's name, whether it is visible, and its rows."""
    try:
        can_be_merged = True
        if data.startswith(ZIP):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                can_be_merged = "content.xml" not in archive.namelist()  # unread in OpenDocument
                if sum(part.file_size for part in archive.infolist()) > LARGEST_UNPACKED:
                    raise InvalidError(
                        f"the workbook unpacks to more than {LARGEST_UNPACKED // 2**20} MB"
                    )
        book, cells = CalamineWorkbook.from_filelike(io.BytesIO(data)), 0
        for about in book.sheets_metadata:
            if about.typ == SheetTypeEnum.WorkSheet:
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=can_be_merged)
                if (cells := cells + sheet.height * sheet.width) > MOST_CELLS:
                    raise InvalidError(
                        f"the workbook spans more than {MOST_CELLS:,} cells: "
                        f'look for a stray one in the sheet "{about.name}"'
                    )
                merged = sheet.merged_cell_ranges if can_be_merged else []
                yield about.name, about.visible == SheetVisibleEnum.Visible, _lines(sheet, merged)
    except PasswordError:
        raise InvalidError("the workbook has a password: save a copy without one") from None
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
        raise InvalidError(f"the file cannot be read as a workbook: {error}") from None


def _lines(
    sheet: CalamineSheet, merged: list[tuple[tuple[int, int], tuple[int, int]]]
) -> list[Line]:
    top, left = sheet.start or (0, 0)
    rows = [list(map(_text, row)) for row in sheet.to_python(preserve_errors=True)]
    # A cell that is merged down over several rows speaks for each of them.
    for (first, column), (last, _) in merged:
        if 0 <= first - top < len(rows) and 0 <= column - left < sheet.width:
            for row in rows[first - top + 1 : last - top + 1]:
                row[column - left] = rows[first - top][column - left]
    return list(enumerate(rows, top + 1))


def _text(cell: object) -> str:
    match cell:
        case str():
            return cell.strip()
        case bool():
            return str(cell).upper()
        case int() | float() if abs(cell) >= EXACT_BELOW:
            return f"{cell:.14E}"  # which shows that digits were lost
        case float() if cell.is_integer():
            return str(int(cell))
        case datetime():
            return cell.isoformat(" ", "seconds")
        case CellError():
            return cell.value
    return str(cell)
