from datetime import UTC, date, datetime

import pytest

from tools.site.db.store import Store
from tools.site.doors import holidays

NEXT = datetime.now(UTC).year + 1


def days(palmgate, year=NEXT):
    listed = palmgate("holiday", "list", "--year", year, "--json").lines
    return {one["day"][5:]: one["name"] for one in listed}


def test_a_calendar_is_shown_before_it_is_taken(palmgate):
    refused = palmgate("holiday", "import", "de", status=2)
    assert ("German Unity Day" in refused.out, "BY" in refused.err) == (True, True)
    assert days(palmgate) == {}
    palmgate("holiday", "import", "de-bayern", "--yes")
    assert days(palmgate)["01-06"] == "Epiphany"
    assert "12-25" in days(palmgate, NEXT + 9)
    palmgate("holiday", "add", f"{NEXT}-12-23", "Winter break", "--until", f"{NEXT}-12-25")
    assert "replaces the calendar DE-BY" in palmgate("holiday", "import", "US", "--yes").err
    assert ("01-06" in days(palmgate), "07-04" in days(palmgate)) == (False, True)
    palmgate("holiday", "import", "none", "--yes")
    assert days(palmgate) == dict.fromkeys(["12-23", "12-24", "12-25"], "Winter break")
    actions = [one["action"] for one in palmgate("audit", "--json").lines]
    assert (actions.count("holiday import"), actions.count("holiday add")) == (3, 1)


def test_a_calendar_renews_itself_and_keeps_out_what_was_removed(palmgate, monkeypatch):
    palmgate("holiday", "import", "US", "--yes")
    palmgate("holiday", "remove", f"{NEXT}-07-04")
    palmgate("holiday", "remove", "veterans day")
    assert days(palmgate, NEXT + 20) == {}

    class Later(datetime):
        @classmethod
        def now(cls, zone):
            return datetime(NEXT + 15, 1, 1, tzinfo=zone)

    monkeypatch.setattr(holidays, "datetime", Later)
    with Store(palmgate.site) as store:
        holidays.renew(store)
    monkeypatch.setattr(holidays, "datetime", datetime)  # that clock was wrong: nothing is lost
    assert ("07-04" in days(palmgate), "12-25" in days(palmgate)) == (False, True)
    assert "07-04" in days(palmgate, NEXT + 20)
    assert not [year for year in range(NEXT, NEXT + 25) if "Vet" in str(days(palmgate, year))]


def test_a_day_can_be_removed_and_added_again(palmgate):
    palmgate("holiday", "import", "FR", "--yes")
    palmgate("holiday", "add", day := date(NEXT, 7, 14))
    palmgate("holiday", "remove", day)
    assert "07-14" not in days(palmgate)
    assert "not a holiday" in palmgate("holiday", "remove", day, status=2).err
    palmgate("holiday", "add", day, "=Fête")
    assert days(palmgate)["07-14"] == "=Fête"


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (("import", "XX", "--yes"), "no calendar for XX"),
        (("import", "utils", "--yes"), "no calendar"),
        (("import", "DE-XX", "--yes"), "BY"),
        (("add", "25/12/2030"), "YYYY-MM-DD"),
        (("add", "2030-12-25 12:00"), "whole day"),
        (("add", "2030-12-24", "--until", "2031-12-31"), "100 days"),
        (("remove", "2030-13-01"), "YYYY-MM-DD"),
    ],
)
def test_what_is_not_understood_changes_nothing(palmgate, words, said):
    assert said in palmgate("holiday", *words, status=2).err
    assert palmgate("holiday", "list", "--json").out == ""
