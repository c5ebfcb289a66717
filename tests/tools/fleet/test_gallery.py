import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from device.formats.keys import show_key
from device.formats.members import Terms
from device.formats.rules import DoorRules
from device.pipeline.recipe import RECIPE
from tests.support.galleries import opened
from tests.support.rig import ROOT
from tests.support.sites import enrolled
from tools.common.errors import SiteError
from tools.common.progress import Feedback
from tools.fleet.gallery import make_gallery
from tools.fleet.listing import list_members
from tools.site.db.store import Store
from tools.site.doors import doors, identity
from tools.site.people import people

KEY = X25519PrivateKey.generate()


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "site", create=True) as store:
        yield store


@pytest.fixture
def door(store):
    identity.set_time_zone(store, "UTC")
    return doors.pair(store, "front", show_key(KEY.public_key()))


def fingerprint(store, members, rules):
    return list_members(store, members, rules).fingerprint


def everyone(store):
    return {person.id: Terms() for person in people.everyone(store)}


def made(store, door, members, **how):
    result = make_gallery(store, door, members, out := io.BytesIO(), **how)
    return result, out.getvalue()


def test_several_threads_get_their_own_numbers_and_people(store, door):
    ada, bo = enrolled(store, "Ada", 0), enrolled(store, "Bo", 1)
    site, lists = identity.signing_key(store).public_key(), [[ada], [bo], [ada, bo]]
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda ids: made(store, door, dict.fromkeys(ids, Terms())), lists))
    assert sorted(result.number for result, _ in results) == [1, 2, 3]
    for ids, (result, file) in zip(lists, results, strict=True):
        edition, contents = opened(file, site, KEY)
        assert (edition.digest, contents.fingerprint) == (result.digest, result.fingerprint)
        assert [palm.person for palm in contents.palms] == ids


def test_someone_revoked_since_the_members_were_listed_is_left_out(store, door):
    enrolled(store, "Ada", 0)
    members = everyone(store)
    store.db.execute("UPDATE people SET revoked_at = '2030-01-01T00:00:00+00:00'")
    assert made(store, door, members)[0].palms == 0


def test_someone_erased_while_it_is_written_is_left_out(store, door):
    ada, _ = enrolled(store, "Ada", 0), enrolled(store, "Bo", 1)

    class Meanwhile(Feedback):
        def track(self, items, task):
            store.db.execute("DELETE FROM people WHERE id = ?", (ada,))
            yield from items

    result, file = made(store, door, everyone(store), feedback=Meanwhile())
    assert (result.people, result.palms) == (1, 1)
    assert ada not in opened(file, identity.signing_key(store).public_key(), KEY)[1].members


def test_too_many_palms_are_refused_before_anything_is_written(store, door, monkeypatch):
    enrolled(store, "Ada", 0)
    monkeypatch.setattr("device.formats.envelope.MOST_PALMS", 0)
    with pytest.raises(SiteError, match="front: a door holds at most 0 palms"):
        make_gallery(store, door, everyone(store), out := io.BytesIO())
    assert (out.getvalue(), doors.find(store, "front").gallery) == (b"", 0)


def test_the_fingerprint_changes_just_when_the_gallery_would(store, door):
    members = {(ada := enrolled(store, "Ada", 0)): Terms()}
    seen = [made(store, door, members)[0].fingerprint]
    enrolled(store, "Bo", 1)
    people.rename(store, ada, "Ida")
    palmless = people.add(store, "Cy").id
    assert fingerprint(store, members | {palmless: Terms(card=1)}, DoorRules()) == seen[0]
    seen += [
        fingerprint(store, other, DoorRules())
        for other in ({}, {ada: Terms(card=1)}, everyone(store))
    ]
    for change in (
        lambda: store.db.execute("UPDATE frames SET digest = randomblob(32)"),
        lambda: identity.set_time_zone(store, "Asia/Tokyo"),
        lambda: store.db.execute(
            "INSERT INTO model VALUES (1, ?, '', '{}', NULL, NULL)", (RECIPE,)
        ),
    ):
        change()
        seen.append(fingerprint(store, members, DoorRules()))
    assert len(set(seen)) == len(seen)


def test_the_fingerprint_needs_no_kernel():
    script = "import sys, tools.fleet.gallery; sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True, cwd=ROOT)
