"""`palmgate audit`."""

import json
from datetime import datetime
from typing import Annotated, Any

import typer

from tools.cli.options import Json, open_site
from tools.cli.terminal import say, show_value, table
from tools.common.names import parse_id, show_id
from tools.site.people import people
from tools.site.privacy import audit as trail

COLUMNS = ("at", "operator", "action", "door", "person", "name")


def audit(
    context: typer.Context,
    person: Annotated[
        str | None, typer.Option(metavar="NAME", help="A name, or an id, even of someone erased.")
    ] = None,
    door: Annotated[
        str | None, typer.Option("--door", metavar="DOOR", help="Only this door.")
    ] = None,
    since: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help="In UTC.")
    ] = None,
    as_json: Json = False,
) -> None:
    """List what administrators have done, oldest first.

    Example: palmgate audit --person "Ada Lovelace" --since 2030-01-01
    """
    store = open_site(context)
    who = None
    if person is not None and (who := parse_id(person)) is None:
        who = people.find(store, person).id
    names = {show_id(one.id): one.name for one in people.everyone(store)}
    entries: list[dict[str, Any]] = [
        entry | {"name": names.get(entry["person"])}
        for entry in trail.entries(store, person=who, door=door, since=since and since.date())
    ]
    if as_json:
        for entry in entries:
            say(json.dumps(entry))
    elif entries:
        rows = [
            (
                *(entry[key] or "" for key in COLUMNS),
                "; ".join(f"{key} {show_value(value)}" for key, value in entry["details"].items()),
            )
            for entry in entries
        ]
        table([*map(str.upper, COLUMNS), "DETAILS"], rows)
    else:
        say("Nothing is recorded.")
