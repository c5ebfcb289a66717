"""`palmgate visitor`, and `people pin`."""

import json
from typing import Annotated

import typer

from tools.cli.options import Json, Status, Who, open_site
from tools.cli.outcomes import names_of, report
from tools.cli.terminal import results_aside, say, show_value, table, warn
from tools.common.names import show_id
from tools.services import people
from tools.services.directory import typed
from tools.services.rules import pins, visitors
from tools.services.rules.pins import Sent
from tools.site.people.validity import show_when

app = typer.Typer(no_args_is_help=True)
ONCE = "The PIN is shown only now. At the keypad, # follows it."


@app.callback()
def visitor() -> None:
    """Let someone in for a while by PIN, with no palm.

    Example: palmgate visitor add "Grace Hopper" --door front --until 17:00
    """


@app.command()
def add(
    context: typer.Context,
    name: Annotated[str, typer.Argument(metavar="NAME", help="Any script or punctuation.")],
    doors: Annotated[
        list[str], typer.Option("--door", metavar="DOOR", help="Give it once for each door.")
    ],
    first: Annotated[
        str | None,
        typer.Option("--from", metavar="WHEN", help='A day or "YYYY-MM-DD HH:MM". Default: now.'),
    ] = None,
    last: Annotated[
        str | None,
        typer.Option("--until", metavar="WHEN", help="Default: the end of the visit's first day."),
    ] = None,
    new: Annotated[
        bool, typer.Option("--new", help="This is another person, though the name is taken.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Add a visitor, draw their PIN and push it. The record is erased 30 days after the visit.

    A time without a day is on the visit's first day. Exits with 1 if a door was not reached.

    Example: palmgate visitor add Grace --door front --from "tomorrow 13:00" --until 17:00
    """
    actor = open_site(context)
    start, end = typed.span(actor, first, last)
    visit = visitors.add(actor, name, doors, start, end, namesake=new)
    person, since, until = visit.person, start and show_when(start), show_when(visit.last)
    if as_json:
        listed = {"id": show_id(person.id), "name": person.name, "pin": visit.pin}
        where = [door.name for door in visit.doors]
        say(json.dumps(listed | {"doors": where, "first_day": since, "last_day": until}))
    else:
        who = f"{'Renewed the' if visit.returning else 'Added the'} visitor {person}"
        say(f"{who}: {names_of(visit.doors)}, from {since or 'now'} until {until}.")
        say(f"PIN: {visit.pin}")
        warn(ONCE)
    with results_aside(as_json):
        raise typer.Exit(_report(visitors.send(actor, visit)))


@app.command("list")
def list_visitors(context: typer.Context, as_json: Json = False) -> None:
    """List the visitors. `people set`, `people pin`, `revoke` and `erase` work on them too.

    Example: palmgate visitor list
    """
    found = visitors.everyone(open_site(context))
    listed = [one.listing for one in found]
    if as_json:
        for one in listed:
            say(json.dumps(one))
    elif listed:
        keys = "id", "status", "first_day", "last_day", "doors", "name"
        rows = [[show_value(one[key]) for key in keys] for one in listed]
        table(("ID", "STATUS", "FROM", "UNTIL", "DOORS", "NAME"), rows)
    else:
        say("There are no visitors.")


def pin(
    context: typer.Context,
    who: Who,
    remove: Annotated[bool, typer.Option("--remove", help="Take their PIN away.")] = False,
    as_json: Json = False,
) -> None:
    """Draw a person a new PIN in place of any that they had, show it once, and push.

    Exits with 1 if a door was not reached.

    Example: palmgate people pin "Ada Lovelace"
    """
    actor = open_site(context)
    person, drawn = people.find(actor, who), None
    if remove:
        pins.remove(actor, person)
    else:
        drawn = pins.draw(actor, person)
    if as_json := as_json or context.meta["json"]:
        say(json.dumps({"id": show_id(person.id), "name": person.name, "pin": drawn}))
    elif drawn:
        say(f"PIN of {person}: {drawn}")
        warn(ONCE)
    else:
        say(f"{person} has no PIN any more.")
    with results_aside(as_json):
        raise typer.Exit(_report(pins.send(actor, person)))


def _report(sent: Sent) -> Status:
    status = report(sent.outcomes)
    if names := names_of([one.door for one in sent.outcomes if not one.ok]):
        warn(f"These doors may go on as before until `palmgate push` or `sync` succeeds: {names}")
    if names := names_of(sent.by_hand):
        warn(f"These doors go on as before until `palmgate stick write` or `door gallery`: {names}")
    return status
