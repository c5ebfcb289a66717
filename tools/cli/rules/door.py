"""`palmgate door schedule` and `door mode`."""

import json
from typing import Annotated

import typer

from device.formats.rules import Mode
from tools.cli.options import DoorName, Json, open_site
from tools.cli.outcomes import remind
from tools.cli.terminal import say
from tools.services import doors
from tools.services.rules import door_rules
from tools.services.rules.door_rules import MEANINGS
from tools.site.people.hours import parse_hours, show_hours


def schedule(
    context: typer.Context,
    name: DoorName,
    hours: Annotated[
        str | None,
        typer.Argument(metavar="[HOURS|never]", help="Without them, it shows the schedule."),
    ] = None,
    first_in: Annotated[
        bool, typer.Option("--first-in", help="Unlock only once a member has come that day.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Have a door stand unlocked in weekly hours. Holidays are skipped, unless they are named.

    Example: palmgate door schedule front "Mon-Fri 9-17" --first-in
    """
    if first_in and hours is None:
        context.fail("Give the hours with --first-in.")
    actor = open_site(context)
    door = doors.find(actor, name)
    if hours is not None:
        wanted = parse_hours(hours, whole_days=False)
        door_rules.set_schedule(actor, door, wanted, first_in=first_in)
    rules = door_rules.of_door(actor, door)
    shown = show_hours(rules.schedule)
    if as_json:
        say(json.dumps({"door": door.name, "schedule": shown, "first_in": rules.first_in}))
    elif rules.schedule:
        once = ", once a member has come" * rules.first_in
        say(f"{door.name} stands unlocked {shown} ({doors.time_zone(actor)}){once}.")
    else:
        say(f"{door.name} has no unlock schedule.")
    if hours is not None:
        remind(actor, [door])


def mode(
    context: typer.Context,
    name: DoorName,
    wanted: Annotated[
        Mode | None,
        typer.Argument(
            metavar="[palm|any|palm+pin|palm+card]",
            case_sensitive=False,
            help="`any` is a palm, a card or a PIN. Without a mode, it shows them.",
        ),
    ] = None,
    hours: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="Only in these weekly hours. Default: at all times."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Set what a door with a keypad asks for. At first it is a palm.

    Example: palmgate door mode front any --hours "Mon-Fri 8-18"
    """
    if hours is not None and wanted is None:
        context.fail("Give the mode for these hours.")
    actor = open_site(context)
    door = doors.find(actor, name)
    if wanted:
        door_rules.set_mode(actor, door, wanted, None if hours is None else parse_hours(hours))
    rules = door_rules.of_door(actor, door)
    timed = {one: show_hours(spans) for spans, one in rules.timed_modes}
    if as_json:
        say(json.dumps({"door": door.name, "mode": rules.mode, "timed": timed}))
    else:
        for one, shown in timed.items():
            say(f"{door.name} asks for {MEANINGS[one]} {shown}.")
        when = "at all other times" if timed else "at all times"
        say(f"{door.name} asks for {MEANINGS[rules.mode]} {when}.")
    if wanted:
        remind(actor, [door])
