"""`palmgate door list`, `configure` and `remove`."""

import json
from typing import Annotated, Any

import typer

from device.formats.keys import door_id, parse_door_key
from tools.cli.door_asking import Name, Prompts, Settings, about
from tools.cli.options import Json, Status, Yes, confirm, open_site
from tools.cli.outcomes import from_here
from tools.cli.terminal import say, table, warn
from tools.common.errors import SiteError
from tools.fleet.link import connect
from tools.fleet.provision import settings, upkeep
from tools.fleet.provision.passwords import Passwords
from tools.fleet.push import pull_logs
from tools.fleet.survey import survey
from tools.site.db.store import Store
from tools.site.doors import doors
from tools.site.doors.doors import Door
from tools.site.people import cards, groups
from tools.site.privacy import audit

FACTS = "name", "key", "paired_at", "gallery", "gallery_at", "address"


def list_doors(context: typer.Context, as_json: Json = False) -> None:
    """List the doors as the site knows them. `palmgate status` asks the doors themselves.

    Example: palmgate door list --json
    """
    store = open_site(context)
    formats = doors.card_formats(store)
    listed: list[dict[str, Any]] = [
        {fact: getattr(door, fact) for fact in FACTS}
        | {
            "id": door_id(parse_door_key(door.key)),
            "output": door.settings and door.settings.output,
            "card_bits": formats[door].bits if door in formats else None,
            "groups": groups.of_door(store, door.id),
            "awaits_rekey": bool(door.former_key),
        }
        for door in doors.every_door(store)
    ]
    if as_json:
        for one in listed:
            say(json.dumps(one))
        return
    if not listed:
        say("No door is paired.")
        return
    rows = [
        (
            *(one["id"], one["gallery"], one["gallery_at"] or "never", one["name"]),
            one["address"] or "none",
            f"osdp, {one['card_bits']}-bit" if one["card_bits"] else one["output"] or "unknown",
            ", ".join(one["groups"]) or "nobody",
        )
        for one in listed
    ]
    table(("ID", "GALLERY", "MADE", "NAME", "ADDRESS", "OUTPUT", "ADMITS"), rows)
    if waiting := [one["name"] for one in listed if one["awaits_rekey"]]:
        warn(
            f"Still obeying the former key, until `palmgate rekey --resume`: {', '.join(waiting)}."
        )


def configure(
    context: typer.Context,
    name: Name,
    assignments: Settings = None,
    address: Annotated[
        str | None,
        typer.Option(metavar="USER@HOST", help="Its new address; `none` if it has no network."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Show a door's config, or change it. If the door does not come up, the change is undone.

    Example: palmgate door configure front lock.unlock_seconds=3 pins.tamper=16
    """
    store = open_site(context)
    door, changes = doors.find(store, name), settings.parse_changes(assignments or ())
    if address is not None:
        with store.writing():
            door = doors.set_address(store, door, None if address.lower() == "none" else address)
            audit.record(store, "door configure", door=door.name, address=door.address)
        say(f"The address of {door.name} is {address}.")
    if changes:
        with about(door.name):
            changed, faults = upkeep.configure(store, door, changes, Passwords(Prompts()))
        say(f"{door.name} {'has restarted with' if changed else 'already had'} these settings.")
        for line in [*(f"Fault: {from_here(one)}." for one in faults), *cards.misfits(store)]:
            warn(line)
    elif address is None:
        _show(door, as_json=as_json)
    elif door.address:
        _greet(store, door)


def remove(
    context: typer.Context,
    name: Name,
    yes: Yes = False,
    force: Annotated[
        bool, typer.Option("--force", help="Forget it even if it cannot be reached and wiped.")
    ] = False,
) -> None:
    """Pull a door's log, wipe its gallery and keys, stop it, and take it off the site.

    Example: palmgate door remove front --yes
    """
    store = open_site(context)
    door = doors.find(store, name)
    question = f"Wipe {door.name}? Nobody will get in there by palm."
    confirm(question, "removing a door wipes it", yes)
    try:
        _wipe(store, door, force=force)
    except SiteError as error:
        warn(f"{door.name} was NOT wiped, and may still admit its people: {error}")
        if not force:
            raise SiteError(
                "it stays on the site. Try again, or add --force to forget it"
            ) from error
        if reason := _pull(store, door):  # which needs no sudo
            warn(f"The rest of its log stays on its card: {reason}")
        upkeep.forget(store, door, wiped=False)
        warn("The site has forgotten it, so no revocation will reach it. Destroy its SD card.")
        raise typer.Exit(Status.REFUSED) from error
    upkeep.forget(store, door, wiped=True)
    say(f"{door.name} is wiped, stopped and removed. The log that was pulled from it stays.")


def _greet(store: Store, door: Door) -> None:
    """Daily commands ask nothing, so this is when ssh learns the host key of a new address."""
    try:
        with connect(store, door, may_ask=True) as link:
            link.status()
    except SiteError as error:
        warn(f"It does not answer there: {str(error).rstrip('.')}. Once it does, run this again.")
        raise typer.Exit(Status.REFUSED) from error
    say("It answers there.")


def _show(door: Door, *, as_json: bool) -> None:
    if not door.settings:
        raise SiteError(f"{door.name} was set up by hand: `palmgate door add` takes its config in")
    values = settings.effective(door.settings)
    if as_json:
        say(json.dumps(values))
    else:
        table(
            ("KEY", "VALUE"),
            [(k, "none" if v is None else json.dumps(v)) for k, v in values.items()],
        )


def _wipe(store: Store, door: Door, *, force: bool) -> None:
    with upkeep.visit(store, door, Passwords(Prompts())) as (session, facts):
        has_state = facts.key or facts.site_key  # or else an earlier try has wiped it
        if has_state and (reason := _pull(store, door)):
            if not force:
                raise SiteError(f"its log could not be pulled first: {reason}")
            warn(f"The rest of its log is lost: {reason}")
        session.ask("wipe")


def _pull(store: Store, door: Door) -> str:
    """Its log, and any revocation that only it knows. Returns why not, if that failed."""
    outcome, *_ = survey(store, [door])
    if outcome.reached:
        pull_logs(store, [outcome])
    return outcome.offline or "; ".join(outcome.problems)
