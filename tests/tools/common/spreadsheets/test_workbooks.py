import random
from datetime import date, datetime

import pytest

from tests.support.workbooks import write_workbook
from tools.common.errors import InvalidError, Remedy, SiteError
from tools.common.spreadsheets import workbooks
from tools.common.spreadsheets.read import read_sheet

STAFF = [["name", "card"], ["Ada", 1]]


def read(path, **options):
    return read_sheet(path, {"name": "name", "card": "card"}.get, ["name"], **options)


@pytest.fixture(params=[".xlsx", ".ods"])
def book(request, tmp_path):
    return lambda **sheets: write_workbook(tmp_path / f"a{request.param}", sheets)


def test_typed_cells_read_as_plain_text_and_keep_their_row_numbers(book):
    cells = [" Zoë ", 12, 1.5, True, date(2030, 3, 4), datetime(2030, 3, 4, 17, 30), 10**17 + 3]
    sheet = read(book(Staff=[[], [None, "Title"], [None, "name", *"bcdefg"], [], [None, *cells]]))
    (row,) = sheet.rows
    assert row.line == 5
    assert row.cells[:4] == ["Zoë", "12", "1.5", "TRUE"]
    assert row.cells[4:] == ["2030-03-04", "2030-03-04 17:30:00", "1.00000000000000E+17"]


def test_the_one_table_is_found_among_other_sheets(book):
    notes = [["Field", "Meaning"], ["name", "as in the passport"], ["card", "its number"]]
    sheet = read(book(Notes=notes, Staff=STAFF, Empty=[]))
    assert (sheet.name, sheet.others, sheet.column(0)) == ("Staff", ["Notes"], ["Ada"])


def test_of_two_tables_neither_is_dropped(book):
    path = book(Staff=STAFF, Leavers=[["name"], ["Bo"]])
    with pytest.raises(InvalidError, match='"Staff" and "Leavers"') as refusal:
        read(path)
    assert refusal.value.remedy is Remedy.CHOOSE_SHEET
    assert read(path, sheet="leavers").column(0) == ["Bo"]
    with pytest.raises(SiteError, match="there are Staff, Leavers"):
        read(path, sheet="Joiners")


def test_hidden_sheets_merged_cells_and_errors(tmp_path):
    rows = [["name", "status", "card"], ["Ada", "Left", "#N/A"], ["Bo"], ["Cy"]]
    sheets = {"Old": STAFF, "New": rows}
    sheet = read(write_workbook(tmp_path / "a.xlsx", sheets, hidden=["Old"], merged="B2:B3"))
    assert (sheet.column(1), sheet.column(2)) == (["Left", "Left", ""], ["#N/A", "", ""])


@pytest.mark.parametrize(
    ("limit", "words"), [("LARGEST_UNPACKED", "unpacks"), ("MOST_CELLS", "spans")]
)
def test_a_workbook_past_a_limit_is_refused(book, monkeypatch, limit, words):
    monkeypatch.setattr(workbooks, limit, 3)
    with pytest.raises(InvalidError, match=words):
        read(book(Staff=STAFF))


def test_a_damaged_workbook_is_read_rightly_or_refused(book):
    path, chance = book(Staff=STAFF), random.Random(1)
    whole = path.read_bytes()
    for _ in range(200):
        at = chance.randrange(4, len(whole))
        rest = whole[at + 1 :] if chance.random() < 0.9 else b""
        path.write_bytes(whole[:at] + chance.randbytes(1) + rest)
        try:
            rows = read(path).rows
        except SiteError:
            continue
        assert [row.cells for row in rows] == [["Ada", "1"]]
