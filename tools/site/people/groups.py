"""Groups: their weekly hours, their members, and the doors that admit them."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from device.formats.members import Hours
from tools.common.errors import ConflictError, NotFoundError, Remedy
from tools.common.names import clean_group, fold, natural_key, new_name
from tools.site.db.migrations.format_2 import EVERYONE as EVERYONE
from tools.site.db.store import Store
from tools.site.people.hours import load_hours, show_hours
from tools.site.privacy import audit


@dataclass(frozen=True)
class Group:
    id: int
    name: str
    hours: Hours | None


def every_group(store: Store) -> list[Group]:
    """`everyone` first."""
    rows = store.db.execute("SELECT id, name, hours FROM groups")
    found = [Group(id, name, load_hours(hours)) for id, name, hours in rows]
    return sorted(found, key=lambda group: (group.id != EVERYONE, fold(group.name)))


def look_up(store: Store, name: str) -> Group | None:
    """Letter case does not count."""
    select = "SELECT id, name, hours FROM groups WHERE folded = ?"
    row = store.db.execute(select, (fold(name).encode(errors="replace").decode(),)).fetchone()
    return Group(row[0], row[1], load_hours(row[2])) if row else None


def find(store: Store, name: str) -> Group:
    if group := look_up(store, name):
        return group
    known = ", ".join(group.name for group in every_group(store))
    raise NotFoundError(f"no group is called {name}, only {known}", Remedy.ADD_GROUP)


def add(store: Store, name: str, hours: Hours | None = None) -> Group:
    """No door admits it yet."""
    name = new_name(clean_group(name))
    with store.writing():
        refuse_taken(store, name)
        insert(store, name, hours)
        return find(store, name)


def insert(store: Store, name: str, hours: Hours | None = None) -> None:
    """For a name that has been checked. An import's may hold a comma."""
    row = name, fold(name), json.dumps(hours)
    store.db.execute("INSERT INTO groups VALUES (NULL, ?, ?, ?)", row)
    audit.record(store, "group add", group=name, hours=show_hours(hours))


def set_hours(store: Store, group: Group, hours: Hours | None) -> None:
    with store.writing():
        store.db.execute("UPDATE groups SET hours = ? WHERE id = ?", (json.dumps(hours), group.id))
        audit.record(store, "group hours", group=group.name, hours=show_hours(hours))


def of_person(store: Store, person: int) -> list[str]:
    """Their names, without `everyone`."""
    select = "SELECT name FROM groups JOIN memberships ON group_id = id WHERE person = ?"
    return sorted((name for (name,) in store.db.execute(select, (person,))), key=fold)


def members(store: Store) -> dict[int, set[int]]:
    """The people of each group, revoked or not."""
    found = defaultdict(set)
    select = f"""SELECT group_id, person FROM memberships UNION SELECT {EVERYONE}, id FROM people
        WHERE id NOT IN (SELECT person FROM visitors)"""
    for group, person in store.db.execute(select):
        found[group].add(person)
    return found


def sizes(store: Store) -> dict[int, int]:
    """How many `members` each group has, if any."""
    select = f"""SELECT group_id, count(*) FROM memberships GROUP BY group_id UNION ALL
        SELECT {EVERYONE}, (SELECT count(*) FROM people) - (SELECT count(*) FROM visitors)"""
    return dict(store.db.execute(select))


def some_members(store: Store, group: int, offset: int, most: int) -> list[int]:
    """In the order of their names."""
    held = "IN (SELECT person FROM memberships WHERE group_id = :group)"
    if group == EVERYONE:
        held = "NOT IN (SELECT person FROM visitors)"
    select = f"""SELECT id FROM people WHERE id {held}
        ORDER BY name COLLATE NOCASE, id LIMIT :most OFFSET :offset"""
    values = {"group": group, "most": most, "offset": offset}
    return [person for (person,) in store.db.execute(select, values)]


def set_person_groups(store: Store, person: int, names: Iterable[str]) -> None:
    """In place of those that they are in. Those that are new to them count as given by hand."""
    with store.writing():
        wanted = {find(store, name).id for name in names} - {EVERYONE}
        before = of_person(store, person)
        store.db.execute(
            """DELETE FROM memberships
            WHERE person = ? AND group_id NOT IN (SELECT value FROM json_each(?))""",
            (person, json.dumps(list(wanted))),
        )
        join = "INSERT OR IGNORE INTO memberships (person, group_id) VALUES (?, ?)"
        store.db.executemany(join, [(person, group) for group in wanted])
        if (after := of_person(store, person)) != before:
            audit.record(store, "people groups", person=person, groups=after)


def keep_through_imports(store: Store, person: int, group: Group) -> None:
    """Count a membership as given by hand, even if an import gave it first."""
    update = "UPDATE memberships SET imported = 0 WHERE person = ? AND group_id = ?"
    store.db.execute(update, (person, group.id))


def of_door(store: Store, door_id: int) -> list[str]:
    """The names of the groups that a door admits. With none, it admits nobody."""
    select = "SELECT name FROM groups JOIN door_groups ON group_id = id WHERE door = ?"
    return sorted((name for (name,) in store.db.execute(select, (door_id,))), key=fold)


def doors_of(store: Store, group: int) -> list[str]:
    select = "SELECT name FROM doors JOIN door_groups ON door = id WHERE group_id = ?"
    return sorted((name for (name,) in store.db.execute(select, (group,))), key=natural_key)


def set_door_groups(store: Store, door_id: int, names: Iterable[str]) -> None:
    """In place of those that it admits. Each must exist: a misspelt name changes nothing."""
    with store.writing():
        wanted = {find(store, name).id for name in names}
        (door,) = store.db.execute("SELECT name FROM doors WHERE id = ?", (door_id,)).fetchone()
        store.db.execute("DELETE FROM door_groups WHERE door = ?", (door_id,))
        rows = [(door_id, group) for group in wanted]
        store.db.executemany("INSERT INTO door_groups VALUES (?, ?)", rows)
        audit.record(store, "door groups", door=door, groups=of_door(store, door_id))


def refuse_taken(store: Store, name: str) -> None:
    if taken := look_up(store, name):
        raise ConflictError(f"there is already a group called {taken.name}")
