import pytest
from hypothesis import given
from hypothesis import strategies as st

from tools.common.errors import SiteError
from tools.common.progress import Feedback
from tools.services.actor import Actor
from tools.services.groups import remove
from tools.site.db.store import Store
from tools.site.people import groups, people, terms
from tools.site.people.admission import members_of
from tools.site.people.hours import both, either, parse_hours, show_hours


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "site", create=True) as store:
        yield store


def door(store, name):
    insert = "INSERT INTO doors (name, key, paired_at) VALUES (:name, :name, '')"
    return store.db.execute(insert, {"name": name}).lastrowid


def admitted(store, door):
    members = members_of(store, door).items()
    return {people.get(store, person).name: show_hours(own.hours) for person, own in members}


def test_a_new_door_admits_everyone_only_on_a_site_without_groups(store):
    people.add(store, "Ada")
    first = door(store, "front")
    groups.add(store, "Staff")
    assert (admitted(store, first), admitted(store, door(store, "lab"))) == ({"Ada": "always"}, {})


def test_hours_are_those_of_any_admitted_group_within_ones_own(store):
    for name, hours in (("Early", "Mon 6-12"), ("Late", "Mon 11-20"), ("Other", "always")):
        groups.add(store, name, parse_hours(hours))
    ada, bo, cy = (people.add(store, name).id for name in ("Ada", "Bo", "Cy"))
    groups.set_person_groups(store, ada, ["early", "LATE", "Other"])
    groups.set_person_groups(store, bo, ["Early"])
    groups.set_person_groups(store, cy, ["Other"])
    terms.change(store, ada, hours=parse_hours("daily 8-22"))
    terms.change(store, bo, hours=parse_hours("Tue 6-12"))
    groups.set_door_groups(store, lab := door(store, "lab"), ["Early", "Late"])
    assert admitted(store, lab) == {"Ada": "Mon 08:00-20:00", "Bo": "never"}
    store.db.execute("UPDATE people SET revoked_at = '2030' WHERE id = ?", (ada,))
    assert admitted(store, lab) == {"Bo": "never"}


def test_taking_groups_away_never_opens_a_door(store):
    front, ada = door(store, "front"), people.add(store, "Ada").id
    staff = groups.add(store, "Staff")
    groups.set_person_groups(store, ada, ["Staff"])
    groups.set_door_groups(store, front, ["Staff"])
    with pytest.raises(SiteError, match="no group is called Staf"):
        groups.set_door_groups(store, front, ["Staf"])
    assert admitted(store, front) == {"Ada": "always"}
    remove(Actor(store, Feedback()), staff.name)
    assert admitted(store, front) == {}
    groups.set_person_groups(store, ada, [groups.add(store, "Staff").name])
    assert admitted(store, front) == {}


span = st.tuples(st.integers(0, 20), st.integers(1, 9)).map(lambda s: ((s[0], sum(s)),))
hours = st.none() | st.lists(span, max_size=4).map(either)


@given(hours, hours)
def test_combined_hours_are_the_union_and_the_intersection(one, other):
    def minutes(spans):
        return {m for m in range(32) if spans is None or any(a <= m < b for a, b in spans)}

    assert minutes(either([one, other])) == minutes(one) | minutes(other)
    assert minutes(both(one, other)) == minutes(one) & minutes(other)
