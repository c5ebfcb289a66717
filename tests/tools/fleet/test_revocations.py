import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from device.formats.envelope import Edition
from device.formats.keys import show_key
from device.formats.revocations import Ledger, Revocation
from tools.common.errors import SiteError
from tools.fleet import gallery_versions, states
from tools.site.db import schema
from tools.site.db.store import Store
from tools.site.doors import doors
from tools.site.people import people, revocations

KEY = show_key(X25519PrivateKey.generate().public_key())


@pytest.fixture
def store(tmp_path, monkeypatch):
    """A site of the first format, in which Bo is revoked and a door has had four galleries."""
    with monkeypatch.context() as first:
        first.setattr(schema, "STEPS", schema.STEPS[:1])
        with Store(tmp_path / "site", create=True) as old:
            old.db.execute("INSERT INTO people VALUES (1, 'Ada', '2030', NULL)")
            old.db.execute(
                "INSERT INTO people VALUES (2, 'Bo', '2030', '2030-01-01T00:00:00+00:00')"
            )
            old.db.execute("INSERT INTO doors VALUES (1, 'front', ?, '2030', 4, '2030')", (KEY,))
    with Store(tmp_path / "site") as store:
        yield store


def test_an_older_site_keeps_its_revocations_and_knows_its_galleries(store):
    door = doors.find(store, "front")
    assert revocations.ledger(store).standing == {(2, 1893456000)}
    known = gallery_versions.lineage(store, door)
    assert [known.includes(Edition(number, "ab")) for number in (4, 5)] == [True, False]
    assert states.may_admit(store, door) == {2}


def test_the_list_of_galleries_stays_short(store, monkeypatch):
    monkeypatch.setattr(gallery_versions, "KEPT", 3)
    door = doors.find(store, "front")
    for number in range(5, 15):
        gallery_versions.own(store, door, Edition(number, f"{number:02}"))
    known = gallery_versions.lineage(store, door)
    assert (known.up_to, known.digests) == (11, ("12", "13", "14"))


def test_a_door_can_neither_reinstate_nor_fill_the_list(store, monkeypatch):
    ours = revocations.ledger(store)
    assert revocations.adopt(store, "front", Ledger(ours.made, ours.made)) == []
    assert people.get(store, 2).revoked
    monkeypatch.setattr(revocations, "MOST_ADOPTED", 3)
    with pytest.raises(SiteError, match="too many"):
        revocations.adopt(store, "front", Ledger(frozenset(Revocation(1, n) for n in range(3))))
    assert revocations.ledger(store) == ours
