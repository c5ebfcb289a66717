"""`palmgate revoke` and `reinstate`."""

import json

import typer

from tools.cli.options import Json, Status, Who, open_site
from tools.cli.outcomes import names_of, report
from tools.cli.terminal import results_aside, say, warn
from tools.common.names import show_id
from tools.services import access, doors, people
from tools.services.access import Delivery
from tools.site.doors.doors import Door


def revoke(context: typer.Context, who: Who, as_json: Json = False) -> None:
    """Shut a person out of every door at once, and say where they can still get in.

    Their palms are kept here, and cannot be enrolled under another name. Exits with 1 if a door on
    the network was not reached.

    Example: palmgate revoke "Ada Lovelace"
    """
    actor = open_site(context)
    was = people.find(actor, who)
    delivery = access.revoke(actor, was)
    with results_aside(as_json):
        say(f"{was.name} ({show_id(was.id)}) {'was already' if was.revoked else 'is now'} revoked.")
        status = report_delivery(delivery)
    for person, exposures in delivery.exposures.items() if as_json else ():
        for one in exposures:
            card = None if one.has_panel is False else person.card
            say(json.dumps({"door": one.door.name, "admits": one.admits, "panel_card": card}))
    raise typer.Exit(status)


def reinstate(context: typer.Context, who: Who) -> None:
    """Let a revoked person in again, and push.

    Example: palmgate reinstate "Ada Lovelace"
    """
    actor = open_site(context)
    was = people.find(actor, who)
    if not was.revoked:
        say(f"{was.name} ({show_id(was.id)}) was not revoked.")
        return
    outcomes, reinstated = access.reinstate(actor, was)
    status = report(outcomes)
    if not reinstated:
        warn(
            f"{was.name} stays revoked: another copy of the site has revoked them too. "
            "To undo that as well, run this again."
        )
        raise typer.Exit(Status.REFUSED)
    say(f"{was.name} ({show_id(was.id)}) is reinstated.")
    if by_hand := [door for door in doors.every_door(actor) if not door.address]:
        warn(f"These doors have no network, and need `palmgate stick write`: {names_of(by_hand)}")
    raise typer.Exit(status)


def report_delivery(delivery: Delivery, *, erased: bool = False) -> Status:
    """Say where revocations are in force, and what is left at the other doors."""
    if heeding := [one.door for one in delivery.outcomes if one.reached and not one.problems]:
        say(f"In force at: {names_of(heeding)}")
    status = report(delivery.outcomes, quiet=True)
    for person, exposures in delivery.exposures.items():
        who = f"{person.name} ({show_id(person.id)})"
        for door in (one.door for one in exposures if one.admits):
            warn(f"{door.name} STILL ADMITS {who}, until {_remedy(door)}.")
        for door in (one.door for one in exposures if erased and one.holds_templates):
            warn(f"{door.name} still holds the templates of {who}, until {_remedy(door)}.")
        if (card := person.card) is None:
            continue
        if known := names_of([one.door for one in exposures if one.has_panel]):
            warn(f"The panel at {known} STILL ADMITS card {card} of {who}: remove it there.")
        if unknown := names_of([one.door for one in exposures if one.has_panel is None]):
            warn(f"If {unknown} has an access panel, remove card {card} of {who} there.")
    return status


def _remedy(door: Door) -> str:
    if door.address:
        return "`palmgate push` or `sync` succeeds there"
    return "it gets `palmgate stick write` or a new `door gallery`"
