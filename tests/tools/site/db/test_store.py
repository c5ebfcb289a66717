import sqlite3

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra import numpy as arrays

from tools.common.errors import SiteError
from tools.site.db import schema
from tools.site.db.store import DATABASE, Store
from tools.site.palms import frames
from tools.site.people import people


@pytest.fixture
def folder(tmp_path):
    with Store(tmp_path / "site", create=True) as store:
        people.add(store, "Ada")
    return store.folder


def names(folder):
    with Store(folder) as store:
        return [person.name for person in people.everyone(store)]


def test_only_the_owner_can_open_a_site(folder):
    assert folder.stat().st_mode & 0o777 == 0o700
    assert (folder / DATABASE).stat().st_mode & 0o777 == 0o600


def test_making_a_site_again_loses_nobody(folder):
    with Store(folder, create=True) as store:
        assert not store.is_new
    assert names(folder) == ["Ada"]


def test_a_shared_folder_is_not_taken_over(tmp_path):
    tmp_path.chmod(0o755)
    (tmp_path / "notes.txt").touch()
    with pytest.raises(SiteError, match="holds other files"):
        Store(tmp_path, create=True)
    assert tmp_path.stat().st_mode & 0o777 == 0o755


def test_opening_what_is_no_site_makes_none(tmp_path):
    with pytest.raises(SiteError, match="no site in"):
        Store(tmp_path)
    assert not list(tmp_path.iterdir())


def test_another_programs_database_is_left_alone(tmp_path):
    db = sqlite3.connect(tmp_path / DATABASE)
    db.execute("CREATE TABLE theirs (x)")
    db.close()
    with pytest.raises(SiteError, match="another program"):
        Store(tmp_path, create=True)


def test_an_older_format_is_migrated_and_a_newer_one_refused(folder, monkeypatch):
    with monkeypatch.context() as newer:
        newer.setattr(schema, "STEPS", [*schema.STEPS, ("ALTER TABLE people ADD card TEXT",)])
        with Store(folder) as store:
            assert store.db.execute("SELECT name, card FROM people").fetchall() == [("Ada", None)]
    with pytest.raises(SiteError, match="newer Palmgate"):
        Store(folder)


def test_a_failed_migration_changes_nothing(folder, monkeypatch):
    with monkeypatch.context() as newer:
        newer.setattr(schema, "STEPS", [*schema.STEPS, ("DELETE FROM people", "NONSENSE")])
        with pytest.raises(sqlite3.Error):
            Store(folder)
    assert names(folder) == ["Ada"]


@given(arrays.arrays(np.uint8, arrays.array_shapes(min_dims=2, max_dims=2, max_side=20)))
def test_a_frame_comes_back_exactly(tmp_path_factory, pixels):
    with Store(tmp_path_factory.mktemp("site"), create=True) as store:
        frame = frames.Frame(pixels, True, "caf\udce9.jpg")
        with store.writing():
            palm = frames.add_palm(store, people.add(store, "Ada").id, 1)
            number = frames.add_frame(store, palm, frame)
        assert frames.load_frame(store, palm, number).digest == frame.digest


def test_a_reader_holds_up_no_writer_and_keeps_its_view(folder):
    with Store(folder) as reader, Store(folder) as writer, reader.reading():
        assert len(people.everyone(reader)) == 1
        writer.db.execute("PRAGMA busy_timeout = 0")
        people.add(writer, "Bo")
        assert len(people.everyone(reader)) == 1
    assert names(folder) == ["Ada", "Bo"]
