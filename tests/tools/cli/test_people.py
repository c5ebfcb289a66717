import pytest

from tools.site.db.store import DATABASE

NAMES = [
    "李小龍",
    "محمد",
    "O'Neil\"; DROP TABLE people;--",
    "[/b]x[red] :smile:",
    "../x",
    "%",
    "-7",
]


@pytest.mark.parametrize("name", NAMES)
def test_a_name_stays_text(palmgate, photo, name):
    assert name in palmgate("enroll", "--", name, photo("1R")).out
    assert name in palmgate("people").out
    assert name in palmgate("people", "show", "--", name).out
    assert name in palmgate("identify", photo("1R")).out
    assert palmgate.who(photo("1R")) == [name]
    assert name in palmgate("revoke", "--", name).out
    assert [path.name for path in palmgate.site.iterdir()] == [DATABASE]


def test_a_file_name_cannot_drive_the_terminal(palmgate):
    out = palmgate("identify", "\x1b[2J\n\udce9.jpg", status=2).out
    assert out == "\\x1b[2J\\n\\udce9.jpg: error: no such file\n"


def test_renaming_keeps_the_id_and_namesakes_are_told_apart_by_it(palmgate, photo):
    palmgate("enroll", "Ada", photo("1R"))
    (ada,) = palmgate("people", "list", "--json").lines
    palmgate("people", "rename", "Ada", "Kim")
    palmgate("enroll", "Kim", photo("2R"), "--new")
    assert ada["id"] in palmgate("revoke", "Kim", status=2).err
    palmgate("enroll", ada["id"], photo("1R", 1))
    palmgate("revoke", ada["id"])
    assert palmgate.who(photo("1R"), photo("2R")) == [None, "Kim"]
    (shown,) = palmgate("people", "show", ada["id"], "--json").lines
    assert (shown["name"], shown["status"]) == ("Kim", "revoked")


def test_a_misspelt_name_changes_nothing(palmgate, photo):
    palmgate("enroll", "Ada", photo("1R"))
    assert "did you mean Ada?" in palmgate("erase", "ada", "--yes", status=2).err
    assert "--yes" in palmgate("erase", "Ada", status=2).err
    assert palmgate.palms() == {"Ada": [1]}


def test_erasing_leaves_no_bytes_behind(palmgate, photo, photos):
    palmgate("enroll", "Augusta Byron", *photos("1R"))
    blobs = palmgate.sql(
        "SELECT png FROM frames UNION SELECT digest FROM frames UNION SELECT data FROM templates"
    )
    traces = [blob[len(blob) // 2 :][:16] for (blob,) in blobs] + [b"Byron", b"Lovelace", b"1R-0"]
    palmgate("enroll", "Bob", *photos("2R"))
    palmgate("people", "rename", "Augusta Byron", "Ada Lovelace")

    def found():
        held = b"".join(path.read_bytes() for path in palmgate.site.iterdir())
        return [trace for trace in traces if len(set(trace)) > 3 and trace in held]

    assert len(found()) > 6
    palmgate("erase", "Ada Lovelace", "--yes")
    assert found() == []
    assert palmgate.who(photo("1R"), photo("2R", 3)) == [None, "Bob"]


def test_part_of_a_name_lists_people_but_changes_nobody(palmgate):
    palmgate("group", "add", "Staff")
    palmgate("people", "add", "Jonas Müller", "--groups", "Staff", "--staff-number", "1028")
    palmgate("people", "add", "Eva Müller")
    palmgate("people", "add", "Olga Rossi", "--groups", "Staff")

    def listed(*words):
        return [one["name"] for one in palmgate("people", *words, "--json").lines]

    assert listed("list", "mull") == ["Eva Müller", "Jonas Müller"]
    assert listed("list", "01028") == listed("list", "Mueller", "--group", "staff")
    assert listed("--group", "staff") == ["Jonas Müller", "Olga Rossi"]
    assert listed("--group", "Staff", "list", "ross") == listed("show", "ross") == ["Olga Rossi"]
    assert listed("list", "\udce9") == []
    assert "no group is called Stuff" in palmgate("people", "--group", "Stuff", status=2).err
    assert "one of Eva Müller, Jonas Müller?" in palmgate("people", "show", "müller", status=2).err
    for command in ["revoke"], ["erase", "--yes"], ["people", "set", "--card", "1"]:
        assert "did you mean Olga Rossi?" in palmgate(*command, "Olga", status=2).err
    assert {one["status"] for one in palmgate("people", "--json").lines} == {"active"}


def test_a_last_day_in_the_past_is_taken_with_a_warning_and_exports_as_it_is(palmgate, tmp_path):
    assert "in the past" in palmgate("people", "add", "Ada", "--until", "2020-01-31").err
    assert palmgate("people", "add", "Bo", "--until", "tomorrow").err == ""
    palmgate("people", "add", "Cy", "--from", "2090-06-04 13:30", "--until", "2090-06-04 17:00")
    assert (
        "is before" in palmgate("people", "set", "Cy", "--until", "2090-06-04 13:00", status=2).err
    )
    before = palmgate("people", "--json").lines
    assert [one["status"] for one in before] == ["expired", "active", "active"]
    assert (before[0]["last_day"], before[2]["last_day"]) == ("2020-01-31", "2090-06-04 17:00")
    palmgate("people", "export", tmp_path / "people.csv")
    palmgate("people", "import", tmp_path / "people.csv", "--yes")
    assert palmgate("people", "--json").lines == before
