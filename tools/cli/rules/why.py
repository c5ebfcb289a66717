"""`palmgate why`."""

import json
from typing import Annotated

import typer

from tools.cli.options import DoorName, Json, Status, Who, open_site
from tools.cli.remedies import in_words
from tools.cli.terminal import say, warn
from tools.common.names import show_id
from tools.services import doors, people
from tools.services.directory import typed
from tools.services.rules import why as asking
from tools.site.people.validity import show_when


def why(
    context: typer.Context,
    who: Who,
    name: DoorName,
    at: Annotated[
        str | None,
        typer.Option(metavar="TIME", help='"YYYY-MM-DD HH:MM" at the site. Default: now.'),
    ] = None,
    as_json: Json = False,
) -> None:
    """Say whether a person would pass a door, and which rule decides. Exits with 1 if not.

    Example: palmgate why "Ada Lovelace" front --at "tomorrow 07:30"
    """
    actor = open_site(context)
    person, door = people.find(actor, who), doors.find(actor, name)
    answer = asking.why(actor, person, door, None if at is None else typed.minute(actor, at))
    notes = [f"{in_words(notice).rstrip('.')}." for notice in answer.notices]
    if as_json:
        asked = {"id": show_id(person.id), "name": person.name, "door": door.name}
        said = {"at": show_when(answer.at), "passes": not answer.reason, "reason": answer.reason}
        more = {"rule": answer.rule, "mode": answer.mode, "by": answer.ways}
        say(json.dumps(asked | said | more | {"standing": answer.standing, "notes": notes}))
    else:
        verdict = "would not pass" if answer.reason else "would pass"
        moment = f"{answer.at:%a} {show_when(answer.at)} ({answer.at.tzinfo})"
        for line in f"{person} {verdict} {door.name} on {moment}.", answer.rule, *answer.limits:
            say(line)
        for note in notes:
            warn(note)
    raise typer.Exit(Status.REFUSED if answer.reason else Status.DONE)
