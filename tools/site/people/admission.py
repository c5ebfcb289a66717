"""Whom each door admits, and when."""

from collections import defaultdict
from functools import cache

from device.formats.members import Terms
from tools.site.db.store import Store
from tools.site.people import groups, terms
from tools.site.people.hours import both, either


def members_of(store: Store, door_id: int) -> dict[int, Terms]:
    """Everyone not revoked who is in one of the door's groups, whether they have a palm or not.

    Their hours are those in which any of these groups is admitted, cut down to their own.
    """
    with store.reading():
        hours = {group.id: group.hours for group in groups.every_group(store)}
        own = terms.of_everyone(store)
        rows = store.db.execute(
            f"""SELECT id, group_id FROM people, door_groups AS admitted
            WHERE door = ? AND revoked_at IS NULL AND (group_id = {groups.EVERYONE} OR EXISTS (
                SELECT 1 FROM memberships WHERE person = id AND group_id = admitted.group_id
            )) ORDER BY id, group_id""",
            (door_id,),
        ).fetchall()
    through = defaultdict(list)
    for person, group in rows:
        through[person].append(hours[group])
    joint = cache(lambda personal, *given: both(personal, either(given)))
    return {
        person: own[person].model_copy(update={"hours": joint(own[person].hours, *given)})
        for person, given in through.items()
    }


def doors_of(store: Store, person: int) -> dict[int, str]:
    """The doors, by id and name, that admit one of a person's groups, even if they are revoked."""
    select = f"""SELECT DISTINCT id, name FROM doors JOIN door_groups ON door = id
        WHERE group_id = {groups.EVERYONE}
        OR group_id IN (SELECT group_id FROM memberships WHERE person = ?) ORDER BY name"""
    return dict(store.db.execute(select, (person,)).fetchall())
