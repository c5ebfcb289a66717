"""Damage as a disk makes it: a sector of the real file is zeroed."""

import re
import sqlite3
from contextlib import closing

import pytest

from device.models.load import default_model
from tests.support import benched
from tests.support.benched import ADA, BO, CY
from tools.common.errors import ConflictError
from tools.common.progress import Feedback
from tools.logs import indexes
from tools.site.db import salvage, schema
from tools.site.db.store import DATABASE, Store
from tools.site.palms import templates
from tools.site.palms.model import save_model
from tools.site.people import people

fleet = benched.fleet
SECTOR, PAGE = 512, 4096
# A page's first sector holds its header, or the number of the next page of a long value. With
# that zeroed, SQLite can neither read nor delete the row.
ANYWHERE = pytest.mark.parametrize("page_start", [False, True], ids=["inside", "page-start"])


def zero(palmgate, select, *, page_start, share=0.5):
    """Zero the sector that holds part of a stored value, or the first sector of its page."""
    (value,) = palmgate.sql(select)[0]
    data = bytearray((path := palmgate.site / DATABASE).read_bytes())
    pieces = (value[at : at + 32] for at in range(int(len(value) * share), len(value) - 32, 32))
    places = (data.find(piece) for piece in pieces if data.count(piece) == 1)
    at = next(place for place in places if page_start or place % PAGE >= SECTOR)
    start = at - at % (PAGE if page_start else SECTOR)
    data[start : start + SECTOR] = bytes(SECTOR)
    path.write_bytes(data)


def zero_root(palmgate, name):
    ((page,),) = palmgate.sql(f"SELECT rootpage FROM sqlite_master WHERE name = '{name}'")
    with (palmgate.site / DATABASE).open("r+b") as file:
        file.seek((page - 1) * PAGE)
        file.write(bytes(SECTOR))


@pytest.fixture
def site(palmgate, photos):
    palmgate("enroll", "Ada", *photos("1R", 2))
    palmgate("enroll", "Bo", *photos("2R", 2))


@pytest.fixture
def earlier(tmp_path, monkeypatch):
    monkeypatch.setenv("PALMGATE_PASSPHRASE", "crème brûlée at noon")
    (path := tmp_path / "site.backup").write_bytes(b"Palmgate backup 1\nthe good one")
    return path


def test_a_sound_site_is_called_sound(palmgate, site):
    assert palmgate("check").out == "The site is sound. It holds 4 images.\n"
    assert palmgate("check", "--repair", "--json").lines[0]["sound"]


@ANYWHERE
def test_a_damaged_image_is_named_stops_nobody_and_can_be_removed(
    palmgate, site, photo, earlier, monkeypatch, page_start
):
    zero(palmgate, "SELECT png FROM frames WHERE id = 1", page_start=page_start)
    said = palmgate("backup", earlier, status=2).err
    assert "image 1R-0-0.png of Ada" in said
    assert "check --repair" in said
    assert earlier.read_bytes().endswith(b"the good one")

    monkeypatch.setattr(templates, "RECIPE", templates.RECIPE + 1)
    said = palmgate("identify", photo("1R", 3), photo("2R", 3))
    assert said.err.count("of Ada") == 1
    palmgate("enroll", "Cy", photo("3R"))
    palmgate("enroll", "Ada", photo("1R", 2))
    assert "1R-0-0.png  (damaged)" in palmgate("people", "show", "Ada").out
    (found,) = palmgate("check", "--json", status=1).lines
    assert [(one["name"], one["palm"]) for one in found["damaged_images"]] == [("Ada", 1)]
    assert found["broken_tables"] == ["frames"] * page_start

    assert "Ada" in palmgate("check", "--repair").err
    assert palmgate.palms() == {"Ada": [2], "Bo": [2], "Cy": [1]}
    palmgate("check")
    palmgate("erase", "Ada", "--yes")


def test_a_mended_site_can_be_backed_up_again(palmgate, site, photo, earlier):
    zero(palmgate, "SELECT png FROM frames WHERE id = 1", page_start=False)
    palmgate("check", status=1)
    assert "(1 new)" in palmgate("enroll", "Ada", photo("1R", 0)).out  # the original photograph
    palmgate("backup", earlier)
    assert earlier.stat().st_size > 100_000


def test_an_image_that_is_not_the_one_enrolled_is_damage(palmgate, site):
    palmgate.sql("UPDATE frames SET png = (SELECT png FROM frames WHERE id = 3) WHERE id = 1")
    assert "of Ada" in palmgate("check", status=1).out


def test_an_only_palm_that_is_damaged_is_named_and_can_go(palmgate, photo):
    palmgate("enroll", "Ada", photo("1R"))
    zero(palmgate, "SELECT png FROM frames", page_start=False)
    palmgate.sql("UPDATE templates SET checksum = NULL")
    palmgate.sql("DELETE FROM summaries")
    assert "its stored images are damaged" in palmgate("identify", photo("1R"), status=1).err
    palmgate("people", "remove-palm", "Ada", 1)
    palmgate("check")


@ANYWHERE
@pytest.mark.parametrize("table", ["templates", "summaries"])
def test_a_damaged_cache_stops_nothing_and_is_made_again(
    palmgate, site, photo, earlier, table, page_start
):
    before = palmgate.sql(f"SELECT * FROM {table}")
    zero(palmgate, f"SELECT data FROM {table} ORDER BY rowid DESC", page_start=page_start)
    palmgate("backup", earlier, status=2)
    assert earlier.read_bytes().endswith(b"the good one")
    assert palmgate.who(photo("1R", 3), photo("2R", 3)) == ["Ada", "Bo"]
    assert "enrolled as Bo" in palmgate("enroll", "Eve", photo("2R", 3), status=1).err
    palmgate("check", "--repair")
    assert palmgate.sql(f"SELECT * FROM {table}") == before
    palmgate("check")


@ANYWHERE
@pytest.mark.parametrize("has_checksum", [True, False])
def test_a_damaged_template_is_never_pushed(palmgate, fleet, monkeypatch, has_checksum, page_start):
    whole = {data for (data,) in palmgate.sql("SELECT data FROM templates")}
    if not has_checksum:  # as format 2 stored them
        palmgate.sql("UPDATE templates SET checksum = NULL")
    zero(palmgate, "SELECT data FROM templates", page_start=page_start)
    pushed = []

    def of_palm(*arguments, real=templates.of_palm):
        pushed.extend(found := real(*arguments))
        return found

    monkeypatch.setattr(templates, "of_palm", of_palm)
    front = fleet.door("front")
    palmgate("push")
    assert {template.to_bytes() for template in pushed} == whole
    assert [front.present(palm) for palm in (ADA, BO, CY)] == [None, None, "no_match"]


def test_a_push_that_meets_a_damaged_image_names_its_owner_and_goes_on(palmgate, fleet):
    palmgate.sql("UPDATE templates SET checksum = NULL")
    zero(palmgate, "SELECT png FROM frames", page_start=True)
    front = fleet.door("front")
    assert "of Ada" in palmgate("push").err
    assert [front.present(ADA), front.present(BO)] == [None, None]


def test_a_damaged_forest_is_dropped(palmgate):
    with Store(palmgate.site) as store:
        save_model(store, default_model())
    zero(palmgate, "SELECT forest FROM model", page_start=False)
    assert "model is damaged" in palmgate("check").err
    assert palmgate.sql("SELECT * FROM model") == []


def test_lost_limits_are_never_pushed_or_passed_off_as_repaired(palmgate, fleet):
    front = fleet.door("front")
    palmgate("people", "set", "Ada", "--hours", "never")
    ((page,),) = palmgate.sql("SELECT rootpage FROM sqlite_master WHERE name = 'terms'")
    with (palmgate.site / DATABASE).open("r+b") as file:
        file.seek(page * PAGE - SECTOR)
        file.write(bytes(SECTOR))
    said = palmgate("push", status=None)
    assert said.status
    assert "palmgate check" in said.err
    assert front.present(ADA)
    assert "palmgate restore" in palmgate("check", status=1).out
    assert "beyond repair in: terms" in palmgate("check", "--repair", status=2).err


@pytest.mark.parametrize("name", ["sqlite_autoindex_frames_1", "events_by_time", "templates"])
def test_a_repair_loses_nothing_that_can_be_read(palmgate, site, name):
    def everything():
        with closing(sqlite3.connect(palmgate.site / DATABASE)) as db:
            return {line for line in db.iterdump() if "audit" not in line}

    before = everything()
    zero_root(palmgate, name)
    palmgate("check", status=1)
    palmgate("check", "--repair")
    assert everything() == before
    palmgate("check")


@ANYWHERE
def test_damaged_events_are_pulled_again(palmgate, fleet, page_start):
    front = fleet.door("front")
    palmgate("push")
    for palm in ADA, BO, CY:
        front.present(palm)
    palmgate("sync")
    before = palmgate.sql("SELECT line FROM events")
    select = "SELECT CAST(line AS BLOB) FROM events WHERE kind = 'presentation'"
    zero(palmgate, select, page_start=page_start)
    palmgate("check", status=1)
    palmgate("check", "--repair")
    palmgate("sync")
    assert set(palmgate.sql("SELECT line FROM events")) >= set(before)
    palmgate("logs", "verify")


def test_a_repair_never_undoes_what_another_command_did_meanwhile(palmgate, tmp_path, monkeypatch):
    def copy(*arguments, real=salvage._copy):
        real(*arguments)
        with Store(palmgate.site) as other:
            people.add(other, "Latecomer")

    monkeypatch.setattr(salvage, "_copy", copy)
    with Store(palmgate.site) as store, pytest.raises(ConflictError, match="meanwhile"):
        salvage.rewrite(store, ["frames"], tmp_path / "scratch")
    assert list(palmgate.palms()) == ["Latecomer"]


def test_a_broken_log_stops_neither_an_upgrade_nor_a_revocation(palmgate, fleet):
    front = fleet.door("front")
    palmgate("sync")
    with closing(sqlite3.connect(palmgate.site / DATABASE)) as db:
        for table in re.findall(r"CREATE TABLE (\w+)", "".join(sum(schema.STEPS[3:], ()))):
            db.execute(f"DROP TABLE {table}")
        db.execute("PRAGMA user_version = 3")
    zero_root(palmgate, "events")
    palmgate("revoke", "Ada")
    assert front.present(ADA) == "revoked"
    with Store(palmgate.site) as store:
        indexes.make(store, Feedback())
        assert indexes.missing(store)
        palmgate("check", "--repair")
        indexes.make(store, Feedback())
        assert not indexes.missing(store)
    palmgate("sync")
    palmgate("check")
