"""`palmgate group` and its sub-commands."""

import json
from typing import Annotated, Any

import typer

from tools.cli.options import Json, open_site
from tools.cli.terminal import say, show_value, table, warn
from tools.cli.terms import remind
from tools.common.errors import SiteError
from tools.common.names import show_id
from tools.site.db.store import Store
from tools.site.doors import doors
from tools.site.people import cards, groups, people, records
from tools.site.people.groups import EVERYONE, Group
from tools.site.people.hours import parse_hours, show_hours

app = typer.Typer()
Name = Annotated[str, typer.Argument(metavar="GROUP", help="Letter case does not count.")]
People = Annotated[list[str], typer.Argument(metavar="NAME...", help="Names or ids.")]
Doors = Annotated[list[str], typer.Argument(metavar="DOOR...", help="What you call the doors.")]
Weekly = Annotated[str, typer.Option(metavar="TEXT", help="Weekly hours, always or never.")]


@app.callback(invoke_without_command=True)
def default(context: typer.Context, as_json: Json = False) -> None:
    """Say who may pass which doors, and when. By itself, it lists the groups.

    Example: palmgate group add Cleaners --hours "Mon-Fri 18-22"
    """
    context.meta["json"] = as_json
    if context.invoked_subcommand is None:
        list_groups(context)


@app.command("list")
def list_groups(context: typer.Context, as_json: Json = False) -> None:
    """List the groups, with their hours and doors.

    Example: palmgate group list --json
    """
    store = open_site(context)
    members = groups.members(store)
    listed = [_listing(store, group, members[group.id]) for group in groups.every_group(store)]
    if as_json or context.meta["json"]:
        for one in listed:
            say(json.dumps(one))
        return
    rows = [(g["name"], len(g["members"]), g["hours"], show_value(g["doors"])) for g in listed]
    table(("GROUP", "PEOPLE", "HOURS", "DOORS"), rows)


@app.command()
def show(context: typer.Context, name: Name, as_json: Json = False) -> None:
    """Show a group and its members.

    Example: palmgate group show Cleaners
    """
    store = open_site(context)
    group = groups.find(store, name)
    members = groups.members(store)[group.id]
    if as_json or context.meta["json"]:
        say(json.dumps(_listing(store, group, members)))
        return
    _tell(store, name)
    for person in people.everyone(store):
        if person.id in members:
            say(f"  {person}")


@app.command()
def add(context: typer.Context, name: Name, hours: Weekly = "always") -> None:
    """Make a group. It opens no door until `group admit`.

    Example: palmgate group add Cleaners --hours "Mon-Fri 18-22"
    """
    store = open_site(context)
    _tell(store, groups.add(store, name, parse_hours(hours)).name)


@app.command("set")
def set_hours(context: typer.Context, name: Name, hours: Weekly) -> None:
    """Set a group's weekly hours, in the site's time zone.

    Example: palmgate group set Staff --hours "Mon-Fri 7-20; Sat 9-13"
    """
    store = open_site(context)
    groups.set_hours(store, groups.find(store, name), parse_hours(hours))
    _tell(store, name)
    remind(store)


@app.command()
def rename(
    context: typer.Context, name: Name, new: Annotated[str, typer.Argument(metavar="NEW_NAME")]
) -> None:
    """Change a group's name. Its members, hours and doors stay.

    Example: palmgate group rename Cleaners Facilities
    """
    store = open_site(context)
    groups.rename(store, groups.find(store, name), new)
    _tell(store, new)


@app.command()
def remove(context: typer.Context, name: Name) -> None:
    """Delete a group. Its members stay, and lose what it gave them.

    Example: palmgate group remove Cleaners
    """
    store = open_site(context)
    group = groups.find(store, name)
    admitting = groups.doors_of(store, group.id)
    groups.remove(store, group)
    say(f"Removed {group.name}.")
    _tell_doors(store, admitting)


@app.command()
def join(context: typer.Context, name: Name, who: People) -> None:
    """Put people in a group.

    Example: palmgate group join Cleaners Ada "Bo Chen"
    """
    store = open_site(context)
    records.join(store, groups.find(store, name), [people.find(store, one) for one in who])
    _tell(store, name)
    remind(store)


@app.command()
def leave(context: typer.Context, name: Name, who: People) -> None:
    """Take people out of a group.

    Example: palmgate group leave Cleaners Ada
    """
    store = open_site(context)
    records.leave(store, groups.find(store, name), [people.find(store, one) for one in who])
    _tell(store, name)
    remind(store)


@app.command()
def admit(context: typer.Context, name: Name, at: Doors) -> None:
    """Let a group in at doors, besides the groups that they admit already.

    Example: palmgate group admit Cleaners front lab
    """
    store = open_site(context)
    with store.writing():
        for door in [doors.find(store, one) for one in at]:
            groups.set_door_groups(store, door.id, [*groups.of_door(store, door.id), name])
    for misfit in cards.misfits(store):
        warn(misfit)
    _warn_of_everyone(store, groups.find(store, name))
    _tell_doors(store, at)


@app.command()
def drop(context: typer.Context, name: Name, at: Doors) -> None:
    """Stop doors admitting a group. A door with no group admits nobody.

    Example: palmgate group drop everyone lab
    """
    store = open_site(context)
    group = groups.find(store, name)
    with store.writing():
        for door in {doors.find(store, one) for one in at}:
            if group.name not in (admitted := groups.of_door(store, door.id)):
                raise SiteError(f"{door.name} does not admit {group.name}: nothing was changed")
            groups.set_door_groups(store, door.id, set(admitted) - {group.name})
    _tell_doors(store, at)


def _listing(store: Store, group: Group, members: set[int]) -> dict[str, Any]:
    return {
        "name": group.name,
        "hours": show_hours(group.hours),
        "doors": groups.doors_of(store, group.id),
        "members": sorted(map(show_id, members)),
    }


def _tell(store: Store, name: str) -> None:
    group = groups.find(store, name)
    size, at = len(groups.members(store)[group.id]), show_value(groups.doors_of(store, group.id))
    say(f"{group.name}: members {size}; hours {show_hours(group.hours)}; doors {at}")
    _warn_of_everyone(store, group)


def _warn_of_everyone(store: Store, group: Group) -> None:
    if group.id != EVERYONE and (open_to_all := ", ".join(groups.doors_of(store, EVERYONE))):
        warn(
            "These doors admit everyone, whatever their groups, "
            f"until `palmgate group drop everyone DOOR`: {open_to_all}"
        )


def _tell_doors(store: Store, names: list[str]) -> None:
    for door in (doors.find(store, name) for name in names):
        say(f"{door.name} admits {', '.join(groups.of_door(store, door.id)) or 'nobody'}.")
    if names:
        remind(store)
