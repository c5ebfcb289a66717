"""`palmgate door` and its sub-commands."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from device.formats.keys import door_id, parse_door_key
from tools.cli.doors import orders, setup
from tools.cli.options import DoorName, Json, open_site
from tools.cli.rules import door as rules
from tools.cli.terminal import count, loading, say, table, warn
from tools.fleet import gallery_versions
from tools.services import doors

FACTS = "name", "key", "paired_at", "gallery", "gallery_at", "address"
app = typer.Typer(no_args_is_help=True)


@app.callback()
def door() -> None:
    """Set doors up, and give them orders.

    Example: palmgate door add front pi@front.local output=relay
    """


app.command()(setup.add)

app.command()(setup.configure)
app.command()(setup.selftest)
app.command()(setup.upgrade)
app.command()(setup.replace)
app.command()(setup.remove)
app.command()(setup.fetch)


@app.command("list")
def list_doors(context: typer.Context, as_json: Json = False) -> None:
    """List the doors as the site knows them. `palmgate status` asks the doors themselves.

    Example: palmgate door list --json
    """
    actor = open_site(context)
    every = [doors.listing(actor, door) for door in doors.every_door(actor)]
    listed: list[dict[str, Any]] = [
        {fact: getattr(one.door, fact) for fact in FACTS}
        | {
            "id": door_id(parse_door_key(one.door.key)),
            "output": one.door.settings and one.door.settings.output,
            "card_bits": one.cards and one.cards.bits,
            "groups": one.groups,
            "awaits_rekey": bool(one.door.former_key),
        }
        for one in every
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
            *(one["id"], one["gallery"]),
            doors.local_time(actor, one["gallery_at"]) if one["gallery_at"] else "never",
            one["name"],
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


@app.command()
def pair(
    context: typer.Context,
    name: DoorName,
    key: Annotated[str, typer.Argument(metavar="KEY", help="What `palmgate-door key` prints.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="The door has a new reader or SD card.")
    ] = False,
) -> None:
    """Pair by hand: take a door's key, and print the command that gives it the site's.

    Example: palmgate door pair front door-mzxw6ytb...
    """
    paired, site_key = doors.pair(actor := open_site(context), name, key, replace=replace)
    if not doors.listing(actor, paired).groups:
        warn(setup.ADMITS_NOBODY)
    warn(f"The site knows {paired.name}. To finish, run this on the door:")
    say(f"palmgate-door pair {site_key}")


@app.command()
def rename(
    context: typer.Context,
    name: DoorName,
    new_name: Annotated[str, typer.Argument(metavar="NEW-NAME")],
) -> None:
    """Give a door another name. It keeps its groups, events and address, and needs no push.

    Example: palmgate door rename front "Main entrance"
    """
    actor = open_site(context)
    was = doors.find(actor, name)
    say(f"{was.name} is now called {doors.rename(actor, was, new_name).name}.")


@app.command()
def gallery(
    context: typer.Context,
    name: DoorName,
    file: Annotated[Path, typer.Argument(metavar="FILE", dir_okay=False, help="Where to write.")],
    after: Annotated[
        int,
        typer.Option(
            min=0,
            max=gallery_versions.LAST_NUMBER,
            metavar="N",
            help="Number it above N. A site restored from a backup needs this: first revoke again "
            "whoever was revoked since.",
        ),
    ] = 0,
) -> None:
    """Write a door's gallery: its people and the revocations, readable by that door alone.

    Example: palmgate door gallery front front.gallery
    """
    actor = open_site(context)
    paired = doors.find(actor, name)
    with loading():
        import device.formats.gallery  # noqa: F401
    made, cardless = doors.write_gallery(actor, paired, file, after)
    say(
        f"Wrote gallery {made.number} of {paired.name} to {file}: "
        f"{count(made.people, 'person', 'people')}, time zone {doors.time_zone(actor)}."
    )
    if cardless:
        warn(f"Without a card number, which only an access panel needs: {cardless}.")
    warn("Copy it to the door, and run there: palmgate-door install FILE")


@app.command("time-zone")
def time_zone(
    context: typer.Context,
    zone: Annotated[str | None, typer.Argument(metavar="ZONE", help="An IANA name.")] = None,
) -> None:
    """Show or set the time zone of everyone's dates and hours. At first it is this computer's.

    Example: palmgate door time-zone Europe/Berlin
    """
    actor = open_site(context)
    if zone:
        doors.set_time_zone(actor, zone)
    say(str(doors.time_zone(actor)))


app.command()(rules.schedule)
app.command()(rules.mode)
app.command()(orders.unlock)
app.command("hold-open")(orders.hold_open)
app.command()(orders.lock)
app.command()(orders.lockdown)
app.command("clear-alarms")(orders.clear_alarms)
app.command("pair-panel")(orders.pair_panel)
app.command("pair-keypad")(orders.pair_keypad)
