import pytest

STAFF = """Staff list;;;;;;
Employee No.;First name;Surname;Badge #;Access groups;Valid until;Consent date
007;José;Müller;11;Staff, Lab;31/12/2030;01/02/2026
8;Kim;Lee;12.0;staff;;
9;Kim;Lee;1,3E+01;NULL;;
"""


@pytest.fixture
def load(palmgate, tmp_path):
    def run(text, *options, status=0):
        (tmp_path / "staff.csv").write_bytes(text.encode("cp1252"))
        return palmgate("people", "import", tmp_path / "staff.csv", *options, status=status)

    return run


def listed(palmgate, *keys):
    return sorted(tuple(one[key] for key in keys) for one in palmgate("people", "--json").lines)


def id_of(palmgate, card):
    return next(one["id"] for one in palmgate("people", "--json").lines if one["card"] == card)


def test_a_personnel_list_is_previewed_then_imported_once(palmgate, load):
    assert "line 3: add José Müller" in load(STAFF, "--dry-run").out
    assert "add --yes" in load(STAFF, status=2).err
    assert (listed(palmgate), len(palmgate("group", "--json").lines)) == ([], 1)
    load(STAFF, "--yes")
    assert listed(palmgate, "card", "name", "staff_number", "groups", "last_day", "consent") == [
        (11, "José Müller", "007", ["Lab", "Staff"], "2030-12-31", "2026-02-01"),
        (12, "Kim Lee", "8", ["Staff"], None, None),
        (13, "Kim Lee", "9", [], None, None),
    ]
    again = load(STAFF.replace("007", "7"), "--json").lines
    assert [row["action"] for row in again] == ["same"] * 3


def test_every_bad_row_is_named_and_nothing_is_imported(palmgate, load):
    rows = ["Ada,1,,New", "Bo,1,,", "Cy,1.2E+11,,", ",4,,", "Di,5,01/02/2030,", "#REF!,6,,"]
    error = load("\n".join(["name,card,until,groups", *rows]), "--yes", status=2).err
    for words in (
        "3: error Bo: card 1 belongs to Ada (line 2)",
        "rounded",
        "empty",
        "--dates",
        "5 bad rows",
    ):
        assert words in error
    assert (listed(palmgate), len(palmgate("group", "--json").lines)) == ([], 1)


def test_an_export_imports_back_unchanged_here_and_whole_elsewhere(palmgate, tmp_path):
    names = [
        "=1+1",
        "'=1+1",
        "a; rm -rf x",
        "<b>",
        "../x",
        '"A,  b"',
        "#N/A",
        "Kim",
        "Kim",
        "Total",
    ]
    palmgate("group", "add", "@all")
    for name in names:
        palmgate("people", "add", name, "--new", "--groups", "@all", "--hours", "Sun 22:00-06:00")
    palmgate("people", "set", "<b>", "--card", 2**60, "--staff-number", "-07", "--consent", "today")
    palmgate("revoke", "../x")
    palmgate("people", "export", first := tmp_path / "first.csv")
    assert ",'=1+1," in first.read_text()
    assert "0 to add, 0 to change, 10 unchanged" in palmgate("people", "import", first).out
    palmgate("init", other := tmp_path / "other")
    palmgate("--site", other, "people", "import", first, "--yes")
    palmgate("--site", other, "people", "export", second := tmp_path / "second.csv")
    assert sorted(second.read_text().splitlines()) == sorted(first.read_text().splitlines())


def test_an_export_replaces_only_an_export(palmgate, load, tmp_path):
    load(STAFF, "--yes")
    assert "choose another" in palmgate("people", "export", tmp_path / "staff.csv", status=2).err
    for _ in range(2):
        palmgate("people", "export", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").stat().st_mode & 0o777 == 0o600


def test_an_old_file_undoes_neither_a_revocation_nor_an_erasure(palmgate, load, tmp_path):
    load(STAFF, "--yes")
    palmgate("people", "export", export := tmp_path / "old.csv")
    palmgate("revoke", "José Müller")
    palmgate("erase", id_of(palmgate, 12), "--yes")
    for result in (load(STAFF, "--yes"), palmgate("people", "import", export, "--yes")):
        assert "stays revoked" in result.out
        assert "skip Kim Lee: was erased" in result.out
    assert "who was erased" in load("name,groups\nKim Lee,Lab", "--yes", status=2).err
    assert listed(palmgate, "card", "status") == [(11, "revoked"), (13, "active")]
    palmgate("people", "add", "Kim Lee", "--new", "--staff-number", "8")
    assert "1 to change" in load(STAFF, "--yes").out


def test_a_status_can_revoke(palmgate, load):
    load("name,status\nAda,Active\nBo,On leave\nCy,Left\n", "--yes")
    assert "active -> revoked" in load("name,status\nAda,Terminated\n", "--yes").out
    assert listed(palmgate, "name", "status") == [("Ada", "revoked"), ("Bo", "active")]


@pytest.mark.parametrize("status", ["Retired", "Terminated - voluntary", "NOT ACTIVE"])
def test_a_leaver_is_known_by_other_words_too(palmgate, load, status):
    load("name,status\nAda,Active (full-time)\nBo,n/a", "--yes")
    load(f"name,status\nAda,{status}", "--yes")
    assert listed(palmgate, "name", "status") == [("Ada", "revoked"), ("Bo", "active")]


@pytest.mark.parametrize("status", ["No", "Baja", "Active until dismissed"])
def test_an_unknown_status_is_not_taken_for_active(load, status):
    error = load(f"name,status\nAda,{status}", "--yes", status=2).err
    assert "whether they have left" in error
    assert "--ignore" in error
    assert "1 to add" in load(f"name,status\nAda,{status}", "--yes", "--column", "status=").out


def test_a_leaver_who_has_a_namesakes_name_and_another_number_is_a_question(load):
    load("id,name\n1000,Ada", "--yes")
    assert "could be Ada (P-" in load("id,name,status\n1.000,Ada,Left", status=2).err


def test_namesakes_are_told_apart_by_card_and_never_guessed(palmgate, load):
    assert "another row has this name" in load("name\nKim\nKim", "--yes", status=2).err
    load("name,card,groups\nKim,1,A\nKim,2,B", "--yes")
    load("name,card,groups\nKim,2,B\nKIM,1,C", "--yes")
    assert "could be Kim (P-" in load("name,groups\nKim,Vault", "--yes", status=2).err
    assert listed(palmgate, "card", "groups") == [(1, ["C"]), (2, ["B"])]


def test_an_enrolled_person_does_not_get_the_rights_of_a_namesake(palmgate, load):
    load("name,card\nKim Lee,1", "--yes")
    palmgate.sql("INSERT INTO palms (person, number) SELECT id, 1 FROM people")
    assert "may be someone else" in load("name,card,groups\nKim Lee,2,Vault", status=2).err
    assert "by name alone" in load('name,id\n"LEE, Kim",5', "--yes").out
    assert "someone else on the site" in load("name,id,card,groups\nKim Lee,6,2,Vault", "--yes").out
    assert listed(palmgate, "card", "groups") == [(1, []), (2, ["Vault"])]


def test_a_known_number_under_another_name_needs_saying(palmgate, load):
    load("id,name\n1,Ada Byron", "--yes")
    assert "--rename" in load("id,name\n1,Ada King", "--yes", status=2).err
    assert "line 2 has the same" in load("id,name\n2,Bo\n02,Cy", "--yes", status=2).err
    load("id,name\n1,Ada King", "--yes", "--rename")
    assert listed(palmgate, "name") == [("Ada King",)]


def test_cards_can_change_hands_and_an_empty_cell_lifts_no_limit(palmgate, load):
    load("name,card,until,hours,groups\nAda,1,2030-01-01,never,A\nBo,2,2030-01-01,,A", "--yes")
    text = "name,card,until,hours,groups\nAda,2,,,\nBo,1,none,,A"
    result = load(text, "--yes", "--trust-names")
    assert "keeps last_day, hours" in result.out
    assert listed(palmgate, "name", "card", "last_day", "hours", "groups") == [
        ("Ada", 2, "2030-01-01", "never", []),
        ("Bo", 1, None, "always", ["A"]),
    ]


def test_columns_and_the_order_of_dates_can_be_chosen(palmgate, load):
    text = "Name,Vorname,Team,Hours,Bis\nLee,Kim,Lab,37.5,01/02/2030"
    load(text, "--yes", "--column", "groups=team", "--column", "hours=", "--dates", "mdy")
    assert listed(palmgate, "name", "groups", "last_day") == [("Kim Lee", ["Lab"], "2030-01-02")]
    assert "both seem to be card" in load("Name,Badge,Fob\nAda,1,2", status=2).err
    assert "no column is headed" in load(text, "--column", "card=Fob", status=2).err


def test_an_id_that_is_known_only_as_revoked_comes_in_revoked(palmgate, load):
    palmgate.sql("INSERT INTO revocations (person, token) VALUES (0xA, 1)")
    load("id,name,status\nP-000000000A,Ada,active", "--yes")
    assert listed(palmgate, "id", "status") == [("P-000000000A", "revoked")]


def test_too_many_rows_are_refused_before_the_site_is_locked(load):
    assert "limit is 100,000" in load("name\n" + "A\n" * 100_001, status=2).err
