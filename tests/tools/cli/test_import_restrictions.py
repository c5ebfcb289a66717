"""An import never drops or widens a restriction in silence. All run with --yes and no terminal."""

import io
import sys
from datetime import date, datetime

import pytest

from tests.support.workbooks import write_workbook

AHEAD = date.today().year + 4


class Site:
    def __init__(self, palmgate, folder):
        self.run, self.file = palmgate, folder / "people.csv"

    def load(self, *lines, options=(), status=0, end="\n"):
        self.file.write_text("\n".join(lines) + end, "utf-8")
        return self.run("people", "import", self.file, "--yes", *options, status=status)

    def refuse(self, *lines, **how):
        """Returns what was said, having checked that nothing changed."""
        before = self.run("people", "--json").lines
        said = self.load(*lines, status=2, **how).err
        assert self.run("people", "--json").lines == before
        return said

    def of(self, key):
        return {one["name"]: one[key] for one in self.run("people", "--json").lines}

    @property
    def revoked(self):
        return {name for name, status in self.of("status").items() if status == "revoked"}


@pytest.fixture
def site(palmgate, tmp_path):
    return Site(palmgate, tmp_path)


@pytest.fixture
def typing(monkeypatch):
    """Gives the command a terminal, at which these lines are typed."""

    def type_in(*lines):
        keyboard = io.StringIO("".join(f"{line}\n" for line in lines))
        keyboard.isatty = lambda: True
        monkeypatch.setattr(sys, "stdin", keyboard)

    return type_in


@pytest.mark.parametrize("options", [[], ["--column", "status=accountEnabled"]])
def test_a_disabled_account_is_revoked(site, options):
    header = "userPrincipalName,displayName,surname,givenName,id,accountEnabled"
    for enabled, revoked in ("True", set()), ("False", {"Mo Ito"}), ("True", {"Mo Ito"}):
        site.load(header, f"mo@example.org,Mo Ito,Ito,Mo,5f2c-41,{enabled}", options=options)
        assert (site.revoked, len(site.of("id"))) == (revoked, 1)


def test_someone_barred_is_skipped_and_a_first_day_is_kept(site):
    header = "First Name,Last Name,Valid From Date,Expiry Date,Is Barred"
    site.load(header, "Li,Wu,,31/12/2040,TRUE", "Mo,Ito,21/06/2040,31/12/2040,FALSE")
    assert site.of("first_day") == {"Mo Ito": "2040-06-21"}


def test_an_access_level_with_a_comma_is_one_group_also_in_an_export(site, tmp_path):
    header = "Surname,First name,Access level,Activation Date,Personnel number"
    site.load(header, 'Ito,Mo,"All hours, all doors",21/06/2040,5')
    assert site.of("first_day") == {"Mo Ito": "2040-06-21"}
    site.run("group", "add", "Lab")
    site.run("people", "set", "Mo Ito", "--groups", '"All hours, all doors", Lab')
    site.run("people", "export", tmp_path / "out.csv")
    site.run("init", other := tmp_path / "other")
    site.run("--site", other, "people", "import", tmp_path / "out.csv", "--yes")
    for folder in site.run.site, other:
        (mo,) = site.run("--site", folder, "people", "--json").lines
        assert mo["groups"] == ["All hours, all doors", "Lab"]


def test_of_several_first_and_last_days_the_strictest_count(site):
    header = "First name (legal),Last name (legal),Hire date,Valid from,Contract ends,Leaving date"
    site.load(header, "Li,Wu,01.02.2025,,30.11.2040,", "Mo,Ito,1.2.25,1.3.25,30.11.2040,1.5.2039")
    assert site.of("last_day") == {"Li Wu": "2040-11-30", "Mo Ito": "2039-05-01"}
    assert site.of("first_day") == {"Li Wu": "2025-02-01", "Mo Ito": "2025-03-01"}


def test_remarks_in_brackets_do_not_hide_a_heading(site):
    header = "First Name [Required],Last Name [Required],Status [READ ONLY],Employee ID"
    site.load(header, "Li,Wu,Active,1", "Mo,Ito,Suspended,2")
    assert site.of("status") == {"Li Wu": "active"}


def test_a_heading_may_give_the_order_of_the_names(site):
    header = '"Employee #","Last name, First name",Status,"Employment Status"'
    site.load(header, '1,"Wu, Li",Active,Full-Time', '2,"Ito, Mo",Active,Terminated')
    assert site.of("staff_number") == {"Li Wu": "1"}


@pytest.mark.parametrize("heading", ["Personnel ID", "Worker No.", "Mitarbeiter-Nr.", "user_id"])
def test_a_staff_number_under_another_heading_makes_no_second_person(site, heading):
    site.load(f"{heading},First Name,Last Name,Card Number", "101,Li,Wu,0004512345")
    married = f"{heading},First Name,Last Name,Card Number", "101,Li,King,0004512399"
    assert "--rename" in site.refuse(*married)
    site.load(*married, options=["--rename"])
    assert (site.of("staff_number"), site.of("card")) == ({"Li King": "101"}, {"Li King": 4512399})


def test_another_systems_numbers_make_no_second_person(site):
    site.load("staff number,name", "1028,Li Wu")
    assert "could be Li Wu (P-" in site.refuse("user_id,name", "5,Li Wu")


@pytest.mark.parametrize("first", ["4100 People Operations", "Total", "Printed circuits"])
def test_a_last_row_that_starts_like_a_footer_is_still_a_person(site, first):
    site.load("name", "Li Wu", "Mo Ito")
    site.load(
        "Cost centre,Name,Status", "3,Mo Ito,Active", f"{first},Li Wu,Terminated", "2 people,,"
    )
    assert site.revoked == {"Li Wu"}


@pytest.mark.parametrize(
    ("written", "first", "last"),
    [
        ("2040-03-18T06:59:59Z", "2040-03-18", "2040-03-17"),
        ("2040-03-18T07:00:00Z", "2040-03-18", "2040-03-17"),
        ("2040-03-18T00:00:00+01:00", "2040-03-17 16:00", "2040-03-17 16:00"),
        ("2040-03-18 17:00", "2040-03-18 17:00", "2040-03-18 17:00"),
        ("2040-03-18 00:00:00", "2040-03-18", "2040-03-18"),
    ],
)
def test_an_instant_is_taken_on_the_sites_clock(site, tmp_path, written, first, last):
    site.run("door", "time-zone", "America/Los_Angeles")
    site.load("name,valid from,valid until", f"Li Wu,,{written}", f"Mo Ito,{written},")
    assert (site.of("first_day")["Mo Ito"], site.of("last_day")["Li Wu"]) == (first, last)
    site.run("people", "add", "Cy", "--until", "2040-03-18 00:00")
    site.run("people", "export", tmp_path / "out.csv")
    assert "3 unchanged" in site.run("people", "import", tmp_path / "out.csv").out


@pytest.mark.parametrize(
    "none", ["31.12.99", "1900-01-01", "0000-00-00", "31/12/9999", "01.01.1970", "Never"]
)
def test_a_date_that_stands_for_none_is_no_last_day(site, none):
    site.load("Name,End date", f"Li Wu,{none}")
    assert site.of("last_day") == {"Li Wu": None}


def test_a_date_that_may_stand_for_none_is_refused_and_a_zero_date_lifts_no_limit(site):
    assert "write the day in full, or none" in site.refuse("Name,End date", "Li Wu,30.06.98")
    assert "has passed" in site.load("id,Name,End date", "1,Li Wu,2020-06-30").out
    assert "keeps last_day" in site.load("id,Name,End date", "1,Li Wu,0000-00-00").out


@pytest.mark.parametrize(
    ("status", "last", "stays"),
    [
        ("Resigned", f"{AHEAD}-06-30", True),
        ("Retired", f"{AHEAD}-06-30", True),
        ("Resigned", "2020-06-30", False),
        ("Resigned", "", False),
        ("Resigned", "9999-12-31", False),
        *((word, f"{AHEAD}-06-30", False) for word in ("Terminated", "Dismissed", "Suspended")),
    ],
)
def test_only_someone_who_serves_notice_stays_until_their_last_day(site, status, last, stays):
    site.load("name", "Li Wu")
    site.load("Name,Status,End date", f"Li Wu,{status},{last}")
    assert site.revoked == (set() if stays else {"Li Wu"})
    assert not stays or site.of("last_day") == {"Li Wu": last}


def test_someone_who_is_yet_to_start_is_added(site):
    site.load("First name (legal),Last name (legal),Status,Hire date", "Mo,Ito,Onboarding,1.2.2040")
    assert site.of("first_day") == {"Mo Ito": "2040-02-01"}


def test_card_zero_is_no_card(site):
    site.load("user_id,name,card", "2,Li Wu,0", "3,Mo Ito,000")
    assert site.of("card") == {"Li Wu": None, "Mo Ito": None}


def test_a_short_row_is_refused_where_it_may_have_been_cut(site):
    site.load("id,Name,Card,Groups", "1,Li Wu,1234,Lab")
    header, whole = "id,Name,Card,Groups", "2,Mo Ito,1,Staff"
    assert "cut short" in site.refuse(header, whole, "1,Li Wu,12", end="")
    assert "cut short" in site.refuse(header, whole, "3,Cy Ray,12", end="")
    assert "fewer cells" in site.refuse(header, "1,Li Wu,12", whole)
    site.load(header, "3,Cy Ray", whole)
    assert len(site.of("id")) == 3


def test_a_column_that_is_not_understood_stops_the_import_until_the_site_is_told(site):
    header = "id,Name,E-mail,Phone,Job title,Office,Pääsy,Loppu,Canteen"
    row = "{},li@example.org,555-0100,Nurse,2,{},30.6.2040,yes".format
    said = site.refuse(header, row("1,Li Wu", "kyllä"))
    asked = [word for word in header.split(",") if f'column "{word}"' in said]
    assert asked == ["Pääsy", "Loppu", "Canteen"]
    told = ["--column", "active=Pääsy", "--column", "last_day=loppu", "--ignore", "Canteen"]
    site.load(header, row("1,Li Wu", "kyllä"), options=[*told, "--dry-run"])
    site.refuse(header, row("1,Li Wu", "kyllä"))
    site.load(header, row("1,Li Wu", "kyllä"), options=told)
    assert "Ignoring Canteen, as told" in site.load(header, row("1,Li Wu", "ei")).err
    assert (site.revoked, site.of("last_day")) == ({"Li Wu"}, {"Li Wu": "2040-06-30"})


def test_a_row_whose_values_are_like_headings_is_not_taken_for_the_header(site):
    said = site.refuse("Name,Kind,Standing", "Li Wu,Student,Active", "Mo Ito,Student,Blocked")
    assert 'the column "Standing"' in said


def test_choosing_a_column_for_a_limit_does_not_drop_another(site):
    options = ["--column", "last_day=Visa"]
    site.load("name,Visa,End date", "Li Wu,2041-01-31,2040-01-31", options=options)
    assert site.of("last_day") == {"Li Wu": "2040-01-31"}


def test_an_unknown_status_is_a_question_whose_answer_is_remembered(site):
    site.load("name", "Li Wu", "Mo Ito")
    assert "--status" in site.refuse("name,estado", "Li Wu,Baja")
    site.load("name,estado", "Li Wu,Baja", options=["--status", "baja=revoked"])
    site.load("name,estado", "Mo Ito,BAJA")
    assert site.revoked == {"Li Wu", "Mo Ito"}


def test_an_empty_cell_among_ticks_is_not_taken_for_yes(site):
    assert "may mean no" in site.refuse("name,Active", "Li Wu,x", "Mo Ito,")


@pytest.mark.parametrize(
    "row",
    [
        "Rob Other,1234,Terminated,",
        "José García,,Terminated,",
        "Garcia Jose,,Terminated,",
        "Jose M. Garcia,,Inactive,",
        "Jose Garcai,,,2020-01-31",
        f"Garcia Jose,,Resigned,{AHEAD}-01-31",
    ],
)
def test_a_leaver_who_nearly_fits_someone_is_never_skipped(site, row):
    site.load("Name,Badge", "Jose Garcia,1234")
    lines = "Name,Badge,Status,End date", row
    assert "could be Jose Garcia (P-" in site.refuse(*lines)
    site.load(*lines, options=["--match", "2=Jose Garcia"])
    assert len(site.of("id")) == 1
    assert site.revoked or any(site.of("last_day").values())


def test_each_doubtful_leaver_is_named_with_who_they_may_be(site):
    site.load("Name,Badge", "Bob Ito,1", "Jose Ruiz,2", "Li Wu,")
    rows = "Robert Ito,1,Terminated", "José Ruiz,2,Terminated", "Wu Li,,Terminated"
    said = site.refuse("Name,Badge,Status", *rows)
    assert all(f"who may be {name} (P-" in said for name in site.of("id"))


def test_a_leaver_who_is_someone_else_is_asked_about_once(site):
    site.load("name", "Jon Smith")
    lines = "name,status", "John Smith,Left", "Quite Another,Left"
    site.refuse(*lines)
    site.load(*lines, options=["--match", "2=new"])
    assert "2 skipped" in site.load(*lines).out
    assert not site.revoked


def test_a_past_leaver_is_no_question_if_the_file_itself_tells_them_apart(site):
    lines = "id,name,card,status", "1,Li Wu,7,Left", "2,Li Wu,7,Active"
    for _ in range(2):
        assert "1 skipped" in site.load(*lines).out


@pytest.mark.parametrize("name", ["Olga Rosi", "001028"])
def test_a_newcomer_who_may_be_on_the_site_already_is_a_question(site, name):
    site.load("name", name)
    assert f"could be {name} (P-" in site.refuse("id,name", "1028,Olga Rossi")
    site.load("id,name", "1028,Olga Rossi", options=["--match", f"2={name}"])
    assert site.of("staff_number") == {"Olga Rossi": "1028"}


@pytest.mark.parametrize(
    ("heading", "wider", "narrower"),
    [
        ("End date", "2041-01-01", "2039-01-01"),
        ("End date", "none", "2039-12-31 17:00"),
        ("Start date", "2019-01-01", "2021-01-01"),
        ("Hours", "Mon 8-19", "Mon 9-17"),
        ("Hours", "always", "never"),
        ("Groups", "Lab;Vault", "none"),
        ("Card", "2", "none"),
    ],
)
def test_a_name_alone_narrows_rights_and_never_widens_them(site, heading, wider, narrower):
    site.load("name,card,from,until,hours,groups", "Li Wu,1,2020-01-01,2039-12-31,Mon 8-18,Lab")
    assert "only the name says" in site.refuse(f"name,{heading}", f"Li Wu,{wider}")
    assert "1 to change" in site.load(f"name,{heading}", f"Li Wu,{narrower}").out
    trusted = site.load(f"name,{heading}", f"Li Wu,{wider}", options=["--trust-names"])
    assert "1 to change" in trusted.out


def test_a_former_namesake_gets_neither_a_newcomers_dates_nor_their_number(site):
    site.load("Name,End date", "John Smith,2020-03-31")
    assert "staff number 9001" in site.refuse("Employee ID,Name", "9001,John Smith")
    lines = "Employee ID,Name,Start date,End date", "9001,John Smith,2020-12-01,2040-01-01"
    assert "a later last day" in site.refuse(*lines)
    site.load(*lines, options=["--match", "2=new"])
    assert "1 unchanged" in site.load(*lines).out
    last_days = {one["last_day"] for one in site.run("people", "--json").lines}
    assert last_days == {"2020-03-31", "2040-01-01"}


def test_the_missing_are_named_and_revoked_only_on_request(site):
    site.load("name", "Li Wu", "Mo Ito")
    site.run("people", "add", "Guest", "--card", 9)
    site.run.sql("INSERT INTO visitors (person) SELECT id FROM people WHERE name = 'Guest'")
    assert "card 9 belongs to Guest" in site.refuse("name,card", "Cy Ray,9")
    said = site.load("name", "Li Wu", "Cy Ray").out
    assert "Mo Ito (P-" in said
    assert "--revoke-missing" in said
    assert "Guest" not in said
    assert not site.revoked
    assert "no rows" in site.refuse("name", options=["--revoke-missing"])
    site.load("name", "Li Wu", "Cy Ray", options=["--revoke-missing"])
    assert site.revoked == {"Mo Ito"}


def test_groups_given_by_hand_outlive_departments_but_not_an_edited_export(site, tmp_path):
    site.load("id,name,Department", "1,Li Wu,Sales", options=["--column", "groups=Department"])
    site.run("group", "add", "Lab")
    site.run("group", "join", "Lab", "Li Wu")
    assert "stays in Lab" in site.load("id,name,Department", "1,Li Wu,Support").out
    assert site.of("groups") == {"Li Wu": ["Lab", "Support"]}
    site.load("id,name,groups", f"{site.of('id')['Li Wu']},Li Wu,Support")
    assert site.of("groups") == {"Li Wu": ["Support"]}


def test_a_bad_row_leaves_no_termination_unsaid_and_they_can_be_applied_alone(site):
    site.load("id,name", "1,Li Wu", "2,Mo Ito", "3,Cy Ray", "4,Di Eze")
    lines = [
        "id,name,card,status,until",
        "1,Li Wu,oops,Terminated,",
        "2,Mo Ito,8,Active,2040-01-31",
        "5,New Comer,1,2,3,4,5",
        "6,Al Fine,9,Active,",
    ]
    said = site.refuse(*lines)
    assert "to be revoked" in said.partition("line 2: Li Wu (P-")[2]
    assert "last day 2040-01-31" in said
    assert "--leavers-only" in said
    site.load(*lines, options=["--leavers-only"])
    assert (site.revoked, site.of("last_day")["Mo Ito"]) == ({"Li Wu"}, "2040-01-31")
    assert site.of("card") == dict.fromkeys(["Li Wu", "Mo Ito", "Cy Ray", "Di Eze"])
    doubtful = "3,Ray, Cy,,Left,", "4,Di Eze,,Left,", "4,Di Eze,,Active,"
    said = site.load(*lines, *doubtful, options=["--leavers-only"], status=1).err
    assert "line 6: Ray" in said
    assert "line 7: Di Eze, who may be Di Eze (P-" in said
    assert site.revoked == {"Li Wu"}


def test_an_open_quote_does_not_hide_the_leavers_below_it(site):
    site.load("name", "Li Wu")
    said = site.refuse("name,status", '"Mo Ito,Active', "Li Wu,Left")
    assert "check its quotes" in said
    assert "line 3: Li Wu (P-" in said


def test_a_leavers_likely_second_record_is_pointed_out(site):
    site.load("id,name", "1028,Olga Rossi")
    site.run.sql("INSERT INTO people (id, name, enrolled_at) VALUES (1, 'olga_rosi', '')")
    said = site.load("id,name,status", "1028,Olga Rossi,Left").out
    assert "second record, which stays: olga_rosi" in said


def test_an_old_export_does_not_bring_back_a_merged_record(site):
    site.load("name", "Li Wu", "Ms Lee")
    old = site.of("id")["Ms Lee"]
    site.run("people", "merge", "Ms Lee", "Li Wu", "--yes")
    assert "was merged into Li Wu" in site.load("id,name,status", f"{old},Ms Lee,active").out
    assert "who may be Li Wu" in site.refuse("id,name,status", f"{old},Ms Lee,revoked")
    assert site.of("status") == {"Li Wu": "active"}


def test_what_was_said_of_other_files_does_not_hold_for_an_export(site):
    told = ["--ignore", "status", "--column", "card=id"]
    site.load("id,name,status", "7,Li Wu,single", options=told)
    site.load("id,name,status", f"{site.of('id')['Li Wu']},Li Wu,revoked")
    assert (site.revoked, site.of("card")) == ({"Li Wu"}, {"Li Wu": 7})


def test_a_terminal_is_asked_each_question_even_with_yes(site, typing):
    site.load("name", "Jose Garcia", "Mo Ito")
    lines = "name,Zustand", "José García,weg"
    typing("", "status", "stop")
    site.load(*lines, status=1)
    assert not site.revoked
    typing("status", "revoked", "1")
    site.load(*lines)
    assert site.revoked == {"Jose Garcia"}


def test_a_terminal_is_offered_to_revoke_the_missing(site, typing):
    site.load("name", "Li Wu", "Mo Ito")
    site.file.write_text("name,groups\nLi Wu,Lab\n")
    typing("all", "", "n")
    site.run("people", "import", site.file, status=1)
    typing("all", "y", "y")
    site.run("people", "import", site.file)
    assert (site.revoked, site.of("groups")["Li Wu"]) == ({"Mo Ito"}, ["Lab"])


@pytest.mark.parametrize("name", ["staff.xlsx", "staff.ods"])
def test_a_workbook_is_imported_with_its_types(site, tmp_path, name):
    rows = [
        ["Staff list"],
        ["Employee ID", "Name", "Card", "Start date", "End date", "Enabled"],
        [101, "Zoë Wu", 4512345, date(2040, 2, 1), datetime(2040, 3, 4, 17), True],
        [102, "Mo Ito", None, None, None, False],
    ]
    path = write_workbook(tmp_path / name, {"Cover": [["For the doors"]], "Staff": rows})
    assert "and not Cover" in site.run("people", "import", path, "--yes").err
    (zoe,) = site.run("people", "--json").lines
    shown = [zoe[key] for key in ("name", "staff_number", "card", "first_day", "last_day")]
    assert shown == ["Zoë Wu", "101", 4512345, "2040-02-01", "2040-03-04 17:00"]


@pytest.mark.parametrize("first", ["Printed", "Created by HR", "Exported 2030-01-01"])
def test_a_last_row_that_starts_like_a_footer_still_revokes(site, first):
    site.load("Name", "Ada Lovelace")
    site.load("Remark,Name,Status", f"{first},Ada Lovelace,Terminated", options=["--ignore=Remark"])
    assert site.revoked == {"Ada Lovelace"}


@pytest.mark.parametrize("title", ["Leavers", "TERMINATED:", "Former staff"])
def test_a_title_over_leavers_is_not_taken_for_a_person(site, title):
    said = site.refuse("Name,Card", "Ada Lovelace,1", "", f"{title},", "Bo Chen,2")
    assert "a list of leavers" in said


def test_a_group_of_leavers_is_said_to_revoke_nobody(site):
    rows = "Name,Staff number,Groups", "Bo Chen,2,Leavers"
    site.load(*rows)
    assert "is in Leavers, but no group revokes anyone" in site.load(*rows).out


def test_a_last_day_that_has_passed_names_a_second_record(site):
    site.load("Name,Staff number", "Olga Rossi,7")
    site.run("people", "add", "Olga Rosi", "--new")
    said = site.load("Name,Staff number,End date", "Olga Rossi,7,2020-01-31").out
    assert "may have a second record, which stays: Olga Rosi" in said


def test_a_last_day_that_has_passed_is_not_said_to_be_at_the_doors(site):
    said = site.load("Name,End date", "Bo Chen,2020-01-31").out
    assert "that last day has passed: see `palmgate push`" in said


def test_a_list_of_leavers_with_no_status_adds_nobody(site, tmp_path):
    book = write_workbook(
        tmp_path / "staff.xlsx", {"Staff": [["Name"], ["Ada"]], "Leavers": [["Name"], ["Bo"]]}
    )
    said = site.run("people", "import", book, "--yes", "--sheet", "Leavers", status=2).err
    assert "seems to list leavers" in said
    assert "seems to list leavers" in site.refuse("Leavers", "", "Name,Staff number", "Bo Chen,2")
    site.file = tmp_path / "Terminations June 2030.csv"
    assert "seems to list leavers" in site.refuse("Name,Staff number", "Bo Chen,2")
    site.load("Name,Status", "Bo Chen,Terminated")
