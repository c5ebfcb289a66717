import csv
import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tools.common.errors import SiteError
from tools.common.spreadsheets import read
from tools.common.spreadsheets.read import read_table
from tools.common.spreadsheets.write import write_csv

COLUMNS = {"name": ["full name"], "card": ["card number"]}
CLEAN = 'name,card\n"Müller, José",7\nZoë,\n'


@pytest.fixture
def table(tmp_path):
    def save_and_read(data, **options):
        (tmp_path / "a.csv").write_bytes(data if isinstance(data, bytes) else data.encode())
        return read_table(tmp_path / "a.csv", COLUMNS, **options)

    return save_and_read


@pytest.mark.parametrize(
    "data",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        CLEAN.replace("\n", "\r"),
        'sep=;\r\nStaff, by name;;\r\n;;\r\nCARD #;Room;Full-Name:\r\n="7";1;Müller, José\r\n;;Zoë',
        "\tname \tcard (5 digits)\n\t Müller, José\t7\n\n\tZoë\nTotal: 2\nPrinted on Monday\n",
        'Name\nname|card\n"Müller, José"|7\nname|card\nZoë||\n',
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(table, data):
    expected = [{"name": "Müller, José", "card": "7"}, {"name": "Zoë", "card": ""}]
    assert [row.cells for row in table(data).rows] == expected


def test_rows_keep_the_lines_of_the_file(table):
    assert [row.line for row in table('Staff\nname,x\nA,"1\n2"\n\nB,\n').rows] == [3, 6]


def test_utf8_with_names_in_several_scripts_is_not_taken_for_a_code_page(table):
    assert table("name,card\nИван Müller,0\n").rows[0].cells["name"] == "Иван Müller"


def test_another_code_page_can_be_named(table):
    assert table("name\nИван".encode("cp1251"), encoding="1251").rows[0].cells == {"name": "Иван"}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "no row of headings"),
        (b"PK\x03\x04...", "cannot be read as a workbook"),
        (b"name\0\0\1", "not readable text"),
        ("name,card\nLovelace, Ada,7\n", "line 2: it has more cells"),
        ('name,card\nAda,1\n"Bo,2\nCy,3\n', "line 3: it cannot be read"),
        ("name,full name\n", "both seem to be"),
        ("name,card\nAda,1\nB", "line 3: .* cut short"),
        ("name\n" + "x" * 100, "larger than"),
    ],
)
def test_what_cannot_be_read_says_why(table, monkeypatch, data, message):
    monkeypatch.setattr(read, "LARGEST", 100)
    with pytest.raises(SiteError, match=message):
        table(data)


@given(st.text("=+-@';,\"\t\n 1é李", max_size=8).map(str.strip))
@example('="1"')
@example("'=1+1")
def test_any_text_is_written_as_no_formula_and_read_back(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("wb") as out:
        write_csv(out, ["card", "name"], [[1, text]])
    assert read_table(path, COLUMNS).rows[0].cells["name"] == text
    for separator in ",;\t":
        with path.open(encoding="utf-8-sig", newline="") as file:
            cells = [cell for row in csv.reader(file, delimiter=separator) for cell in row]
        assert not any(re.match(" *[-=+@]", cell) for cell in cells)
