import pytest

from device.formats.rules import Mode
from tests.support.logbook import Logbook
from tools.common.progress import Feedback
from tools.fleet import states
from tools.fleet.listing import Listings, current_fingerprint
from tools.services import doors, groups, people
from tools.services.actor import make_site, open_site
from tools.services.live import pusher
from tools.services.rules import door_rules, visitors
from tools.site.privacy import audit

NAMES = [f"door {number}" for number in range(pusher.AT_ONCE + 2)]


@pytest.fixture
def actor(tmp_path):
    make_site(tmp_path, "test")
    with open_site(tmp_path, "test", Feedback()) as actor:
        for name in NAMES:
            doors.pair(actor, name, Logbook().key, replace=False)
        yield actor


@pytest.fixture
def step(actor, monkeypatch):
    """Runs the pusher once, and returns the doors that it took in hand."""
    taken, own = [], pusher.Pusher(dict, lambda: None)

    def sync_state(_store, door, _fingerprints):
        taken.append(door.name)
        return states.SyncState.CURRENT

    def step():
        taken.clear()
        own.step(actor)
        return list(taken)

    monkeypatch.setattr(states, "sync_state", sync_state)
    assert step() + step() + step() == NAMES
    return step


def test_a_door_that_loses_someone_goes_before_those_that_only_gain(actor, step):
    people.add(actor, "Ada", {}, namesake=True)
    groups.drop(actor, "everyone", NAMES[-1:])
    assert step() == NAMES[-1:]
    assert step() + step() == NAMES[:-1]


def test_a_run_of_changes_leaves_no_door_waiting(actor, step):
    taken = set()
    for name in ("Ada", "Bo"):
        people.add(actor, name, {}, namesake=True)
        taken.update(step())
    assert taken == set(NAMES)


def test_an_unlock_has_no_gallery_worked_out_again(actor, step):
    audit.record(actor.store, "door unlock", door=NAMES[0])
    assert step() == []


def test_doors_share_a_fingerprint_only_if_they_admit_alike(actor):
    store, every = actor.store, doors.every_door(actor)
    people.add(actor, "Ada", {"card": 7}, namesake=True)
    for door in every[1:]:
        door_rules.set_mode(actor, door, Mode.ANY, None)
    groups.drop(actor, "everyone", NAMES[2:3])
    visitors.add(actor, "Bo", NAMES[3:4], None, None, namesake=True)
    shared = Listings().fingerprint
    found = [shared(store, door) for door in every]
    assert found == [current_fingerprint(store, door) for door in every]
    assert len(set(found)) == 4
