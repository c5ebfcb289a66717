"""Whom each door admits, when, and by what."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache

from device.formats.members import Hours, Terms
from device.formats.rules import DoorRules, Mode
from tools.common.names import natural_key
from tools.site.db.store import Store
from tools.site.doors import holidays
from tools.site.doors import rules as door_rules
from tools.site.people import groups, pins, terms, visitors
from tools.site.people.hours import both, either


def members_of(store: Store, door_id: int, only: int | None = None) -> dict[int, Terms]:
    """Everyone not revoked whom the door admits, with a palm or not; or `only` this one of them.

    A member's hours are those in which any of their groups is admitted, cut down to their own. A
    visitor has their own alone, and no group admits them, not even `everyone`.
    """
    with store.reading():
        hours = {group.id: group.hours for group in groups.every_group(store)}
        own = terms.of_everyone(store) if only is None else {only: terms.of_person(store, only)}
        guests = visitors.ids(store)
        verifiers = (
            pins.verifiers(store) if asks_for_pins(door_rules.of_door(store, door_id)) else {}
        )
        seconds = dict(store.db.execute("SELECT person, seconds FROM unlock_times"))
        rows = store.db.execute(
            f"""SELECT id, group_id FROM people, door_groups AS admitted
            WHERE door = ?1 AND revoked_at IS NULL AND coalesce(?2, id) = id
            AND id NOT IN (SELECT person FROM visitors)
            AND (group_id = {groups.EVERYONE} OR EXISTS (
                SELECT 1 FROM memberships WHERE person = id AND group_id = admitted.group_id
            ))
            UNION ALL SELECT id, NULL FROM people JOIN visitor_doors ON person = id
            WHERE door = ?1 AND revoked_at IS NULL AND coalesce(?2, id) = id ORDER BY 1, 2""",
            (door_id, only),
        ).fetchall()
    through: dict[int, list[Hours | None]] = defaultdict(list)
    for person, group in rows:
        through[person].append(None if group is None else hours[group])
    joint = cache(lambda personal, *given: both(personal, either(given)))
    return {
        person: own[person].model_copy(
            update={
                "hours": joint(own[person].hours, *given),
                "visitor": person in guests,
                "pin": verifiers.get(person),
                "unlock_seconds": seconds.get(person),
            }
        )
        for person, given in through.items()
    }


def basis_of(store: Store, door_id: int) -> tuple[object, ...]:
    """All that `members_of` and `rules_of` read of one door. Doors with the same admit alike."""
    selects = (
        "SELECT group_id FROM door_groups WHERE door = ? ORDER BY 1",
        "SELECT person FROM visitor_doors WHERE door = ? ORDER BY 1",
        "SELECT rules FROM door_rules WHERE door = ?",
    )
    return tuple(tuple(store.db.execute(select, (door_id,))) for select in selects)


def rules_of(store: Store, door_id: int) -> DoorRules:
    """As the door's gallery carries them."""
    with store.reading():
        own = door_rules.of_door(store, door_id)
        days = tuple(one.day for one in holidays.every(store))
        salt = pins.salt(store) if asks_for_pins(own) else ""
    return own.model_copy(update={"holidays": days, "pin_salt": salt})


def without_palms(store: Store, members: Mapping[int, Terms], rules: DoorRules) -> list[int]:
    """The members who have no palm, and whom the door must know by their card or PIN."""
    if Mode.ANY not in rules.modes:
        return []
    enrolled = {person for (person,) in store.db.execute("SELECT person FROM palms")}
    return [
        person
        for person, own in members.items()
        if person not in enrolled and (own.card is not None or own.pin)
    ]


def known_to(store: Store, members: Mapping[int, Terms], rules: DoorRules) -> dict[int, Terms]:
    """The members who have something that the door can know them by. No others go to it."""
    known = {person for (person,) in store.db.execute("SELECT person FROM palms")}
    known.update(without_palms(store, members, rules))
    return {person: own for person, own in members.items() if person in known}


def asks_for_pins(rules: DoorRules) -> bool:
    """Any other door is given no verifier, which a thief could try every PIN against."""
    return bool(rules.modes & {Mode.ANY, Mode.PALM_AND_PIN})


def doors_of(store: Store, person: int) -> dict[int, str]:
    """The doors, by id and name, that admit a person or a group of theirs, revoked or not."""
    if visitors.is_visitor(store, person):
        select = "SELECT id, name FROM doors JOIN visitor_doors ON door = id WHERE person = ?"
    else:
        select = f"""SELECT DISTINCT id, name FROM doors JOIN door_groups ON door = id
            WHERE group_id = {groups.EVERYONE}
            OR group_id IN (SELECT group_id FROM memberships WHERE person = ?)"""
    return dict(sorted(store.db.execute(select, (person,)), key=lambda row: natural_key(row[1])))
