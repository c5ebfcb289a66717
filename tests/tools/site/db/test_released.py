"""`released/` holds a site of format 1 with two drawn hands, as commit 4bbd7ce wrote it, and what
`people --json` then printed."""

import json
import lzma
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tools.common.progress import Feedback
from tools.site.db import schema
from tools.site.db.store import DATABASE, Store
from tools.site.doors import doors
from tools.site.palms import frames
from tools.site.palms.search import Search
from tools.site.people import people, records, terms
from tools.site.people.admission import members_of

RELEASED = Path(__file__).parent / "released"


@pytest.fixture
def site(tmp_path):
    (tmp_path / DATABASE).write_bytes(lzma.decompress((RELEASED / "site.db.xz").read_bytes()))
    return tmp_path


def test_every_row_survives_the_migration(site):
    with closing(sqlite3.connect(site / DATABASE)) as db:
        assert schema.version_of(db) == 1
        tables = [
            name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type='table'")
        ]
        before = {name: set(db.execute(f"SELECT * FROM {name}")) for name in tables}
    with Store(site) as store:
        assert schema.version_of(store.db) == len(schema.STEPS)
        for name, rows in before.items():
            width = max(map(len, rows), default=0)
            assert rows <= {row[:width] for row in store.db.execute(f"SELECT * FROM {name}")}
        assert store.db.execute("PRAGMA foreign_key_check").fetchall() == []


def test_people_are_listed_matched_and_admitted_as_before(site):
    printed = map(json.loads, (RELEASED / "people.jsonl").read_text().splitlines())
    with Store(site) as store:
        search = Search(store, Feedback())
        for person, then in zip(people.everyone(store), printed, strict=True):
            del then["palms"]
            if then["last_day"]:  # in 2021
                then["status"] = "expired"
            assert then.items() <= records.listing(person, records.of_person(store, person)).items()
            palm = frames.palms_of(store, person.id)[0]
            frame = frames.load_frame(store, palm.id, palm.frames[0].id)
            answer = search.identify(search.extractor.extract(frame.pixels, cropped=True))
            assert (answer.candidate, answer.matched) == (person, not person.revoked)
        zoe, front = people.find(store, "Zoë").id, doors.find(store, "front")
        assert members_of(store, front.id) == {zoe: terms.of_person(store, zoe)}
        assert front.gallery == 7
