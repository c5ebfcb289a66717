import pytest

from tests.support.logbook import Logbook


@pytest.fixture
def site(palmgate):
    palmgate("door", "pair", "front", Logbook().key)
    palmgate("people", "add", "Ada")
    return palmgate


def doors(site):
    return site("people", "show", "Ada", "--json").lines[0]["doors"]


def test_a_door_is_narrowed_from_everyone_to_a_group(site):
    assert "admit everyone" in site("group", "add", "Staff", "--hours", "Mon 8-18").err
    assert "admit everyone" in site("group", "admit", "staff", "front").err
    assert site("group", "drop", "everyone", "front").out == "front admits Staff.\n"
    assert doors(site) == []
    site("group", "join", "Staff", "Ada")
    site("group", "rename", "Staff", "Crew")
    site("group", "set", "Crew", "--hours", "Tue 8-18")
    assert doors(site) == ["front"]
    crew = site("group", "--json").lines[1]
    assert (crew["name"], crew["hours"], len(crew["members"])) == ("Crew", "Tue 08:00-18:00", 1)
    site("group", "leave", "Crew", "Ada")
    assert doors(site) == []
    assert "front admits nobody" in site("group", "remove", "Crew").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("group", "add", "STAFF"), "already a group"),
        (("group", "add", "a;b"), "cannot name a group"),
        (("group", "remove", "everyone"), "cannot be removed"),
        (("group", "leave", "everyone", "Ada"), "nobody can leave"),
        (("group", "join", "Staff", "Ada", "Bo"), "nobody is called Bo"),
        (("group", "drop", "Staff", "front"), "does not admit"),
        (("people", "add", "ADA"), "--new"),
        (("people", "add", "Bo", "--groups", "Staf"), "no group is called"),
    ],
)
def test_a_mistake_changes_nothing(site, arguments, message):
    site("group", "add", "Staff")
    before = site("group", "--json").out
    assert message in site(*arguments, status=2).err
    assert site("group", "--json").out == before


def test_a_card_must_fit_the_doors_that_admit_its_holder(site, tmp_path):
    site.sql("""UPDATE doors SET config = 'output = "osdp"'""")
    assert "0 to 65535" in site("people", "set", "Ada", "--card", 65536, status=2).err
    (sheet := tmp_path / "a.csv").write_text("name,card\nBo,65535\nCy,65536\n")
    assert "line 3: error Cy: card 65536" in site("people", "import", sheet, "--yes", status=2).err
    site("group", "drop", "everyone", "front")
    site("people", "set", "Ada", "--card", 65536)
    site("group", "add", "Staff")
    site("group", "admit", "Staff", "front")
    assert "does not fit the door front" in site("group", "join", "Staff", "Ada", status=2).err
    assert "card 65536 does not fit" in site("group", "admit", "everyone", "front").err


def test_the_reminder_fits_how_each_door_is_reached(site):
    assert "`door gallery`: front" in site("people", "set", "Ada", "--hours", "never").err
    site.sql("UPDATE doors SET address = 'pi@front'")
    told = site("people", "set", "Ada", "--hours", "always").err
    assert told == "These doors go on as before until `palmgate push`: front\n"
