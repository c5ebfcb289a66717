"""`palmgate revoke` and `reinstate`."""

import json
from contextlib import nullcontext
from typing import Annotated

import typer

from tools.cli.options import Json, Status, Who, open_site
from tools.cli.outcomes import names_of, report
from tools.cli.terminal import results_aside, say, warn
from tools.common.errors import about
from tools.common.names import name_some, show_id
from tools.services import access, doors
from tools.services.access import Delivery
from tools.site.doors.doors import Door
from tools.site.people.people import Person
from tools.site.people.revocations import Withdrawal

MOST_NAMED = 20  # people who each get lines of their own


def revoke(
    context: typer.Context,
    names: Annotated[
        list[str],
        typer.Argument(metavar="NAME...", help="Names or ids. Quote a name that has a space."),
    ],
    as_json: Json = False,
) -> None:
    """Shut people out of every door at once, and say where they can still get in.

    Their palms are kept here, and cannot be enrolled under another name. Exits with 1 if a door on
    the network was not reached.

    Example: palmgate revoke "Ada Lovelace" "Bo Chen"
    """
    actor = open_site(context, urgent=True)
    with about("nobody was revoked") if names[1:] else nullcontext():
        persons = list(dict.fromkeys(access.find(actor, who) for who in names))
    delivery = access.revoke(actor, *persons)
    with results_aside(as_json):
        for was in () if delivery.unrecorded else persons:
            say(f"{_label(was)} {'was already' if was.revoked else 'is now'} revoked.")
        status = report_delivery(delivery)
    for person, exposures in delivery.exposures.items() if as_json else ():
        for one in exposures:
            card = None if one.has_panel is False else person.card
            at_door = {"door": one.door.name, "admits": one.admits, "panel_card": card}
            say(json.dumps(at_door | {"id": show_id(person.id), "name": person.name}))
    delivery.check_recorded()
    raise typer.Exit(status)


def reinstate(context: typer.Context, who: Who) -> None:
    """Let a revoked person in again, and push.

    Example: palmgate reinstate "Ada Lovelace"
    """
    actor = open_site(context)
    was = access.find(actor, who)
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
    if heeding := delivery.in_force_at:
        say(f"In force at: {names_of(heeding)}")
    status = report(delivery.outcomes, quiet=True)
    for door, at in delivery.by_door.items():
        admitted = {person: one.on_record for person, one in at.items() if one.admits}
        _warn_of(door, admitted, "STILL ADMITS", "may still admit")
        held = {person: one.on_record for person, one in at.items() if one.holds_templates}
        if erased:
            _warn_of(door, held, "still holds the templates of", "may still hold the templates of")
    for warning in delivery.panel_warnings:
        warn(warning)
    return status


def _warn_of(door: Door, on_record: dict[Withdrawal, bool], does: str, may: str) -> None:
    until = "`palmgate push` or `sync` succeeds there"
    if not door.address:
        until = "it gets `palmgate stick write` or a new `door gallery`"
    for verb, known in (does, True), (may, False):
        labels = [_label(person) for person, its in on_record.items() if its is known]
        for who in [name_some(labels)] if labels[MOST_NAMED:] else labels:
            warn(f"{door.name} {verb} {who}, until {until}.")


def _label(person: Person | Withdrawal) -> str:
    return f"{person.name} ({show_id(person.id)})"
