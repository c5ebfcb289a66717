"""`palmgate group` and its sub-commands."""

import json
from typing import Annotated, Any

import typer

from tools.cli.options import Json, open_site
from tools.cli.outcomes import remind
from tools.cli.terminal import say, show_value, table, warn
from tools.common.names import show_id
from tools.services import doors, groups
from tools.services.actor import Actor
from tools.services.groups import Admissions, Overview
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
    listed = [_listing(one) for one in groups.overviews(open_site(context))]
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
    (overview,) = groups.overviews(actor := open_site(context), name)
    if as_json or context.meta["json"]:
        say(json.dumps(_listing(overview)))
        return
    _tell(actor, name)
    for person in overview.members:
        say(f"  {person}")


@app.command()
def add(context: typer.Context, name: Name, hours: Weekly = "always") -> None:
    """Make a group. It opens no door until `group admit`.

    Example: palmgate group add Cleaners --hours "Mon-Fri 18-22"
    """
    actor = open_site(context)
    _tell(actor, groups.add(actor, name, parse_hours(hours)).name)


@app.command("set")
def set_hours(context: typer.Context, name: Name, hours: Weekly) -> None:
    """Set a group's weekly hours, in the site's time zone.

    Example: palmgate group set Staff --hours "Mon-Fri 7-20; Sat 9-13"
    """
    groups.set_hours(actor := open_site(context), name, parse_hours(hours))
    _tell(actor, name)
    remind(actor)


@app.command()
def rename(
    context: typer.Context, name: Name, new: Annotated[str, typer.Argument(metavar="NEW_NAME")]
) -> None:
    """Change a group's name. Its members, hours and doors stay.

    Example: palmgate group rename Cleaners Facilities
    """
    groups.rename(actor := open_site(context), name, new)
    _tell(actor, new)


@app.command()
def remove(context: typer.Context, name: Name) -> None:
    """Delete a group. Its members stay, and lose what it gave them.

    Example: palmgate group remove Cleaners
    """
    group, admissions = groups.remove(actor := open_site(context), name)
    say(f"Removed {group.name}.")
    _tell_doors(actor, admissions)


@app.command()
def join(context: typer.Context, name: Name, who: People) -> None:
    """Put people in a group.

    Example: palmgate group join Cleaners Ada "Bo Chen"
    """
    groups.join(actor := open_site(context), name, who)
    _tell(actor, name)
    remind(actor)


@app.command()
def leave(context: typer.Context, name: Name, who: People) -> None:
    """Take people out of a group.

    Example: palmgate group leave Cleaners Ada
    """
    groups.leave(actor := open_site(context), name, who)
    _tell(actor, name)
    remind(actor)


@app.command()
def admit(context: typer.Context, name: Name, at: Doors) -> None:
    """Let a group in at doors, besides the groups that they admit already.

    Example: palmgate group admit Cleaners front lab
    """
    admissions = groups.admit(actor := open_site(context), name, at)
    for misfit in doors.card_misfits(actor):
        warn(misfit)
    _warn_of_everyone(*groups.overviews(actor, name))
    _tell_doors(actor, admissions)


@app.command()
def drop(context: typer.Context, name: Name, at: Doors) -> None:
    """Stop doors admitting a group. A door with no group admits nobody.

    Example: palmgate group drop everyone lab
    """
    actor = open_site(context)
    _tell_doors(actor, groups.drop(actor, name, at))


def _listing(one: Overview) -> dict[str, Any]:
    members = sorted(show_id(person.id) for person in one.members)
    hours = show_hours(one.group.hours)
    return {"name": one.group.name, "hours": hours, "doors": one.doors, "members": members}


def _tell(actor: Actor, name: str) -> None:
    (one,) = groups.overviews(actor, name)
    hours, at = show_hours(one.group.hours), show_value(one.doors)
    say(f"{one.group.name}: members {len(one.members)}; hours {hours}; doors {at}")
    _warn_of_everyone(one)


def _warn_of_everyone(one: Overview) -> None:
    if one.open_doors:
        warn(
            "These doors admit everyone, whatever their groups, "
            f"until `palmgate group drop everyone DOOR`: {', '.join(one.open_doors)}"
        )


def _tell_doors(actor: Actor, admissions: Admissions) -> None:
    for door, admitted in admissions.items():
        say(f"{door} admits {', '.join(admitted) or 'nobody'}.")
    if admissions:
        remind(actor)
