"""`palmgate erase`."""

import json
from dataclasses import asdict

import typer

from tools.cli.access import holding, tell_doors
from tools.cli.options import Json, Status, Who, Yes, confirm, open_site
from tools.cli.terminal import count, results_aside, say
from tools.common.names import show_id
from tools.services import erasure
from tools.services.erasure import Erasure
from tools.site.db.store import Store
from tools.site.doors.doors import every_door
from tools.site.people import people


def erase(
    context: typer.Context,
    who: Who,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Remove a person's name, images and templates from the site and its doors, for good.

    It lists the copies that it cannot reach. Exits with 1 if a door on the network is among them.

    Example: palmgate erase "Ada Lovelace" --yes
    """
    store = open_site(context)
    person = people.find(store, who)
    confirm(f"Erase {person}, which cannot be undone", f"erasing {person} cannot be undone", yes)
    raise typer.Exit(follow_up(store, [erasure.erase(store, person)], as_json))


def follow_up(store: Store, erasures: list[Erasure], as_json: bool = False) -> Status:
    """Tell the user, tell the doors, and only then take the time to rewrite the site's file."""
    with results_aside(as_json):
        for one in erasures:
            events = f", and their id from {count(one.events, 'event')}" if one.events else ""
            say(f"Erased {one.person}{events}.")
        if any(one.forest for one in erasures):
            say("The site's trained forest went too. The default is in use until `palmgate train`.")
        say("Out of reach, for you to delete:")
        for copy in dict.fromkeys(copy for one in erasures for copy in one.copies):
            say(f"  {copy.kind} of {copy.at[:10]}: {copy.place}")
        say("  the original image files, imported spreadsheets, and copies made by hand")
        if every_door(store):
            say("Each door's own log keeps the bare id until newer events push it out.")
        try:
            status = tell_doors(store, [one.withdrawal for one in erasures], erased=True)
        finally:
            erasure.scrub(store)
    for one in erasures if as_json else ():
        listed = {"id": show_id(one.person.id), "name": one.person.name, "events": one.events}
        doors = [door.name for door in holding(store, one.person.id)]
        say(json.dumps(listed | {"doors": doors, "copies": [asdict(copy) for copy in one.copies]}))
    return status
