"""Making and changing groups, their members, and the doors that admit them."""

from collections.abc import Sequence
from dataclasses import dataclass

from device.formats.members import Hours
from tools.common.errors import ConflictError, NotFoundError, Remedy, about
from tools.common.names import clean_group, fold, new_name
from tools.services.actor import Actor
from tools.site.doors import doors
from tools.site.doors.doors import Door
from tools.site.people import groups, people, records
from tools.site.people.groups import EVERYONE, Group
from tools.site.people.people import Person
from tools.site.privacy import audit

Admissions = dict[str, list[str]]  # some doors, each with the groups that it now admits


@dataclass(frozen=True)
class Overview:
    group: Group
    members: list[Person]
    doors: list[str]
    open_doors: list[str]  # these admit everyone, so this group's limits do not hold there


@dataclass(frozen=True)
class Summary:
    group: Group
    size: int
    doors: list[str]

    @property
    def is_everyone(self) -> bool:
        return self.group.id == EVERYONE


def overviews(actor: Actor, name: str | None = None) -> list[Overview]:
    """Of every group, or of the named one alone."""
    store = actor.store
    members, everyone = groups.members(store), people.everyone(store)
    return [
        Overview(
            group,
            [person for person in everyone if person.id in members[group.id]],
            groups.doors_of(store, group.id),
            [] if group.id == EVERYONE else groups.doors_of(store, EVERYONE),
        )
        for group in (groups.every_group(store) if name is None else [groups.find(store, name)])
    ]


def summaries(actor: Actor) -> list[Summary]:
    """Of every group. Unlike `overviews`, it reads no person."""
    store = actor.store
    sizes = groups.sizes(store)
    return [
        Summary(group, sizes.get(group.id, 0), groups.doors_of(store, group.id))
        for group in groups.every_group(store)
    ]


def get(actor: Actor, number: int) -> Summary:
    for one in summaries(actor):
        if one.group.id == number:
            return one
    raise NotFoundError("there is no such group")


def some_members(actor: Actor, group: Group, offset: int, most: int) -> list[Person]:
    ids = groups.some_members(actor.store, group.id, offset, most)
    return [person for one in ids if (person := people.get(actor.store, one))]


def set_doors(actor: Actor, name: str, at: Sequence[str]) -> None:
    """Have these doors admit the group, and no others."""
    with (store := actor.store).writing():
        before = set(groups.doors_of(store, groups.find(store, name).id))
        wanted = {doors.find(store, one).name for one in at}
        if added := sorted(wanted - before):
            admit(actor, name, added)
        if dropped := sorted(before - wanted):
            drop(actor, name, dropped)


def admitted_at(actor: Actor, door: Door) -> list[str]:
    return groups.of_door(actor.store, door.id)


def set_admitted(actor: Actor, door: Door, names: Sequence[str]) -> None:
    """Have a door admit these groups, and no others."""
    groups.set_door_groups(actor.store, door.id, names)


def change(
    actor: Actor, group: Group, name: str, hours: Hours | None, at: Sequence[str]
) -> Summary:
    """Change whatever differs, all or nothing."""
    with actor.store.writing():
        if hours != group.hours:
            set_hours(actor, group.name, hours)
        set_doors(actor, group.name, at)
        if name != group.name:
            rename(actor, group.name, name)
        return get(actor, group.id)


def create(actor: Actor, name: str, hours: Hours | None, at: Sequence[str]) -> Summary:
    """Add a group, and have these doors admit it."""
    with actor.store.writing():
        group = add(actor, name, hours)
        set_doors(actor, group.name, at)
        return get(actor, group.id)


def add(actor: Actor, name: str, hours: Hours | None) -> Group:
    return groups.add(actor.store, name, hours)


def set_hours(actor: Actor, name: str, hours: Hours | None) -> None:
    groups.set_hours(actor.store, groups.find(actor.store, name), hours)


def rename(actor: Actor, name: str, new: str) -> None:
    store, group = actor.store, _changeable(actor, name, "renamed")
    new = new_name(clean_group(new))
    with store.writing():
        if fold(new) != fold(group.name):
            groups.refuse_taken(store, new)
        update = "UPDATE groups SET name = ?, folded = ? WHERE id = ?"
        store.db.execute(update, (new, fold(new), group.id))
        audit.record(store, "group rename", group=group.name, to=new)


def remove(actor: Actor, name: str) -> tuple[Group, Admissions]:
    """Its members lose what it gave them. A door left without groups admits nobody."""
    store, group = actor.store, _changeable(actor, name, "removed")
    with store.writing():
        admitting = groups.doors_of(store, group.id)
        store.db.execute("DELETE FROM groups WHERE id = ?", (group.id,))
        audit.record(store, "group remove", group=group.name)
    return group, _admissions(actor, admitting)


def join(actor: Actor, name: str, who: Sequence[str]) -> None:
    store, group = actor.store, groups.find(actor.store, name)
    with store.writing():
        for person in [people.find(store, one) for one in who]:
            joined = (*groups.of_person(store, person.id), group.name)
            with about(str(person)):
                records.change(store, person, {"groups": joined})
            groups.keep_through_imports(store, person.id, group)


def leave(actor: Actor, name: str, who: Sequence[str]) -> None:
    store, group = actor.store, groups.find(actor.store, name)
    if group.id == EVERYONE:
        raise ConflictError(f"nobody can leave {group.name}", Remedy.REVOKE)
    with store.writing():
        for person in [people.find(store, one) for one in who]:
            others = set(groups.of_person(store, person.id)) - {group.name}
            groups.set_person_groups(store, person.id, others)


def admit(actor: Actor, name: str, at: Sequence[str]) -> Admissions:
    store = actor.store
    with store.writing():
        for door in doors.chosen(store, at):
            groups.set_door_groups(store, door.id, [*groups.of_door(store, door.id), name])
    return _admissions(actor, at)


def drop(actor: Actor, name: str, at: Sequence[str]) -> Admissions:
    store, group = actor.store, groups.find(actor.store, name)
    with store.writing():
        for door in doors.chosen(store, at):
            if group.name not in (admitted := groups.of_door(store, door.id)):
                raise ConflictError(f"{door.name} does not admit {group.name}: nothing was changed")
            groups.set_door_groups(store, door.id, set(admitted) - {group.name})
    return _admissions(actor, at)


def _changeable(actor: Actor, name: str, verb: str) -> Group:
    if (group := groups.find(actor.store, name)).id == EVERYONE:
        raise ConflictError(f"{group.name} always holds every person, and cannot be {verb}")
    return group


def _admissions(actor: Actor, names: Sequence[str]) -> Admissions:
    found = (doors.find(actor.store, name) for name in names)
    return {door.name: groups.of_door(actor.store, door.id) for door in found}
