"""`palmgate revoke` and `reinstate`."""

import json
from collections.abc import Sequence

import typer

from tools.cli.options import Json, Status, Who, open_site
from tools.cli.outcomes import report
from tools.cli.terminal import results_aside, say, warn
from tools.common.names import show_id
from tools.fleet import states
from tools.fleet.push import deliver, push
from tools.fleet.rounds import networked
from tools.fleet.survey import survey
from tools.site.db.store import Store
from tools.site.doors.doors import Door, every_door
from tools.site.people import people, revocations
from tools.site.people.revocations import Withdrawal


def revoke(context: typer.Context, who: Who, as_json: Json = False) -> None:
    """Shut a person out of every door at once, and say where they can still get in.

    Their palms are kept here, and cannot be enrolled under another name. Exits with 1 if a door on
    the network was not reached.

    Example: palmgate revoke "Ada Lovelace"
    """
    store = open_site(context)
    was = people.find(store, who)
    withdrawal = revocations.withdraw(store, was)
    with results_aside(as_json):
        say(f"{was.name} ({show_id(was.id)}) {'was already' if was.revoked else 'is now'} revoked.")
        status = tell_doors(store, [withdrawal])
    for door in every_door(store) if as_json else ():
        admits = states.may_admit(store, door, was.id)
        card = withdrawal.card if _output(store, door) in ("osdp", None) else None
        say(json.dumps({"door": door.name, "admits": admits, "panel_card": card}))
    raise typer.Exit(status)


def reinstate(context: typer.Context, who: Who) -> None:
    """Let a revoked person in again, and push.

    Example: palmgate reinstate "Ada Lovelace"
    """
    store = open_site(context)
    was = people.find(store, who)
    if not was.revoked:
        say(f"{was.name} ({show_id(was.id)}) was not revoked.")
        return
    revocations.reinstate(store, was)
    status = report(store, push(store, networked(store)))
    if was.id in revocations.ledger(store).barred:
        warn(
            f"{was.name} stays revoked: another copy of the site has revoked them too. "
            "To undo that as well, run this again."
        )
        raise typer.Exit(Status.REFUSED)
    say(f"{was.name} ({show_id(was.id)}) is reinstated.")
    if by_hand := [door for door in every_door(store) if not door.address]:
        warn(f"These doors have no network, and need `palmgate stick write`: {_names(by_hand)}")
    raise typer.Exit(status)


def tell_doors(store: Store, gone: Sequence[Withdrawal], *, erased: bool = False) -> Status:
    """Send revocations now, and say what is left. `erased` takes their templates away too."""
    outcomes = survey(store, networked(store))
    if heeding := [one.door for one in outcomes if one.reached and not one.problems]:
        say(f"In force at: {_names(heeding)}")
    if erased:
        deliver(store, outcomes)
    status = report(store, outcomes, quiet=True)
    doors = every_door(store)
    for person in gone:
        who = f"{person.name} ({show_id(person.id)})"
        admitting = [door for door in doors if states.may_admit(store, door, person.id)]
        for door in admitting:
            warn(f"{door.name} STILL ADMITS {who}, until {_remedy(door)}.")
        for door in holding(store, person.id) if erased else ():
            warn(f"{door.name} still holds the templates of {who}, until {_remedy(door)}.")
        if person.card is not None:
            _warn_of_panels(store, doors, who, person.card)
    return status


def holding(store: Store, person: int) -> list[Door]:
    """The doors that may still have a person's templates."""
    return [door for door in every_door(store) if states.may_hold(store, door, person)]


def _warn_of_panels(store: Store, doors: list[Door], who: str, card: int) -> None:
    """A panel keeps card numbers itself, and may have other readers than ours."""
    outputs = {door.id: _output(store, door) for door in doors}
    if known := [door for door in doors if outputs[door.id] == "osdp"]:
        warn(f"The panel at {_names(known)} STILL ADMITS card {card} of {who}: remove it there.")
    if unknown := [door for door in doors if outputs[door.id] is None]:
        warn(f"If {_names(unknown)} has an access panel, remove card {card} of {who} there.")


def _output(store: Store, door: Door) -> str | None:
    if seen := states.last_sighting(store, door):
        return seen.status.output
    return door.settings.output if door.settings else None


def _remedy(door: Door) -> str:
    if door.address:
        return "`palmgate push` or `sync` succeeds there"
    return "it gets `palmgate stick write` or a new `door gallery`"


def _names(doors: Sequence[Door]) -> str:
    return ", ".join(door.name for door in doors)
