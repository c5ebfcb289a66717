"""`palmgate door` and its sub-commands."""

from pathlib import Path
from typing import Annotated

import typer

from device.formats.envelope import MAGIC
from device.formats.keys import show_key
from tools.cli import door_control, door_setup, door_upkeep
from tools.cli.door_asking import Name
from tools.cli.options import open_site
from tools.cli.terminal import Terminal, count, loading, say, warn
from tools.fleet import gallery_versions
from tools.site.doors import doors, identity
from tools.site.people import groups
from tools.site.people.admission import members_of
from tools.site.privacy import audit, copies

app = typer.Typer(no_args_is_help=True)


@app.callback()
def door() -> None:
    """Set doors up, and give them orders.

    Example: palmgate door add front pi@front.local output=relay
    """


app.command()(door_setup.add)
app.command("list")(door_upkeep.list_doors)
app.command()(door_upkeep.configure)
app.command()(door_setup.selftest)
app.command()(door_setup.upgrade)
app.command()(door_setup.replace)
app.command()(door_upkeep.remove)
app.command()(door_setup.fetch)


@app.command()
def pair(
    context: typer.Context,
    name: Name,
    key: Annotated[str, typer.Argument(metavar="KEY", help="What `palmgate-door key` prints.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="The door has a new reader or SD card.")
    ] = False,
) -> None:
    """Pair by hand: take a door's key, and print the command that gives it the site's.

    Example: palmgate door pair front door-mzxw6ytb...
    """
    store = open_site(context)
    with store.writing():
        paired = doors.pair(store, name, key, replace=replace)
        audit.record(store, "door pair", door=paired.name)
    if not groups.of_door(store, paired.id):
        warn(door_setup.ADMITS_NOBODY)
    warn(f"The site knows {paired.name}. To finish, run this on the door:")
    say(f"palmgate-door pair {show_key(identity.signing_key(store, paired).public_key())}")


@app.command()
def gallery(
    context: typer.Context,
    name: Name,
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
    store = open_site(context)
    paired = doors.find(store, name)
    members = members_of(store, paired.id)
    with loading():
        import device.formats.gallery  # noqa: F401
    with copies.exporting(store, "gallery file", file, begins=MAGIC) as out:
        made = gallery_versions.issue(store, paired, out, after, Terminal())
    say(
        f"Wrote gallery {made.number} of {paired.name} to {file}: "
        f"{count(made.people, 'person', 'people')}, time zone {identity.time_zone(store)}."
    )
    if cardless := sum(terms.card is None for terms in members.values()):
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
    store = open_site(context)
    if zone:
        with store.writing():
            audit.record(store, "door time-zone", zone=identity.set_time_zone(store, zone).key)
    say(str(identity.time_zone(store)))


app.command()(door_control.unlock)
app.command("hold-open")(door_control.hold_open)
app.command()(door_control.lockdown)
app.command("clear-alarms")(door_control.clear_alarms)
app.command("pair-panel")(door_control.pair_panel)
