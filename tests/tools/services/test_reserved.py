"""Reception cannot reinstate or erase anyone by a side road."""

from dataclasses import replace
from datetime import timedelta

import pytest

from tools.common.errors import ConflictError, ForbiddenError
from tools.common.progress import Feedback
from tools.common.roles import Role
from tools.common.uploads import Upload
from tools.services import access, merge, people, retention, roster
from tools.services.actor import make_site, open_site
from tools.services.rules import visitors
from tools.site.people.roster.answers import Answers


@pytest.fixture
def admin(tmp_path):
    make_site(tmp_path / "site", "test")
    with open_site(tmp_path / "site", "test", Feedback()) as actor:
        for number, name in enumerate(["Olga Rossi", "Bo Chen"], 1):
            people.add(actor, name, {"card": number, "staff_number": f"E{number}"}, namesake=False)
        access.revoke(actor, people.find(actor, "Olga Rossi"))
        yield actor


@pytest.fixture
def desk(admin):
    return replace(admin, role=Role.RECEPTION)


def preview(actor, lines, **answers):
    text = f"staff number,name,card,last day\n{lines}\n"
    return roster.preview(actor, Upload("staff.csv", text.encode()), Answers(**answers))


def cards(actor):
    return {one.person.name: one.record.card for one in people.everyone(actor)}


@pytest.mark.parametrize("name", ["Olga Rossi", "ROSSI, Olga", "Olga Rosi", "Ольга Росси"])
def test_a_revoked_name_is_not_added_invited_or_taken(admin, desk, name):
    with pytest.raises(ForbiddenError, match="may be Olga Rossi"):
        people.add(desk, name, {"card": 9}, namesake=True)
    with pytest.raises(ForbiddenError, match="may be Olga Rossi"):
        visitors.add(desk, name, ["front"], None, None, namesake=True)
    with pytest.raises(ForbiddenError, match="may be Olga Rossi"):
        people.rename(desk, people.find(desk, "Bo Chen"), name)
    assert cards(desk) == {"Bo Chen": 2, "Olga Rossi": 1}
    namesake, _ = people.add(admin, name, {}, namesake=True)
    assert people.change(desk, namesake, {"name": "Olga M. Rossi", "card": 9}).card == 9


@pytest.mark.parametrize("change", [{"card": None}, {"name": "X Y"}, {"staff_number": None}])
def test_nothing_is_taken_off_a_revoked_record(admin, desk, change):
    olga = people.find(desk, "Olga Rossi")
    for person in olga, replace(olga, revoked_at=None):  # as read just before the revocation
        with pytest.raises(ForbiddenError, match="is revoked"):
            people.change(desk, person, change)
    with pytest.raises(ForbiddenError, match="is revoked"):
        people.remove_palm(desk, olga, 1)
    people.change(admin, olga, change)


def test_a_merge_deletes_a_record_and_so_needs_an_admin(desk):
    twin, _ = people.add(desk, "Cy Young", {}, namesake=False)
    with pytest.raises(ForbiddenError):
        merge.merge(desk, merge.preview(desk, twin, people.find(desk, "Bo Chen")))


def test_an_import_leaves_the_revoked_as_they_are_and_takes_the_rest(desk):
    planned = preview(desk, "E1,Someone Else,none,\nE7,Olga Rossi,7,\nE8,Di Wu,8,", rename=True)
    assert [one.action for one in planned.plan.changes] == ["skip", "skip", "add"]
    roster.apply(desk, planned)
    assert cards(desk) == {"Bo Chen": 2, "Di Wu": 8, "Olga Rossi": 1}


@pytest.mark.parametrize("rows", ["E1,Olga Rossi,none,\nE8,Di Wu,1,", "E2,Olga Rossi,2,"])
def test_an_import_hands_on_neither_their_card_nor_their_name(admin, desk, rows):
    assert not preview(desk, rows, rename=True).is_sound
    assert preview(admin, rows, rename=True).is_sound


def test_saying_that_a_row_is_someone_new_does_not_bring_them_back(desk):
    assert preview(desk, ",Olga Rosi,7,").plan.changes[0].question
    assert preview(desk, ",Olga Rosi,7,", rows={2: None}).plan.edits == []


def test_a_preview_from_before_a_revocation_is_not_applied(admin, desk):
    planned = preview(desk, "E2,Bo Chen,none,\nE8,Di Wu,2,")
    access.revoke(admin, people.find(admin, "Bo Chen"))
    with pytest.raises(ConflictError, match="has changed"):
        roster.apply(desk, planned)


def test_a_last_day_long_past_does_not_get_anyone_purged(admin, desk):
    bo, long_ago = people.find(desk, "Bo Chen"), desk.today - timedelta(400)
    assert people.change(desk, bo, {"last_day": long_ago}).expired  # the site keeps its leavers
    people.change(desk, bo, {"last_day": None})
    retention.set_periods(admin, {"leavers": 365})
    with pytest.raises(ForbiddenError, match="hastens their erasure"):
        people.change(desk, bo, {"last_day": long_ago})
    for answers in {"leavers_only": True}, {}:
        people.change(desk, bo, {"last_day": None})
        roster.apply(desk, preview(desk, f"E2,Bo Chen,2,{long_ago}", **answers))
        assert people.profile(desk, bo).record.expired
        assert not retention.due(admin)
    assert preview(desk, f"E2,Bo Chen,2,{long_ago}").plan.edits == []
