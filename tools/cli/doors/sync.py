"""`palmgate push` and `sync`, and `stick` for doors with no network."""

import json
from pathlib import Path
from typing import Annotated

import typer

from tools.cli.options import DoorNames, Json, Status, open_site
from tools.cli.outcomes import listed, report
from tools.cli.privacy import report_purge
from tools.cli.remedies import in_words
from tools.cli.terminal import count, say, warn
from tools.services import sync as syncing

app = typer.Typer(no_args_is_help=True)
Folder = Annotated[
    Path,
    typer.Argument(
        metavar="DIR", exists=True, file_okay=False, help="The stick, or a folder on it."
    ),
]


def push(
    context: typer.Context,
    names: DoorNames = None,
    overwrite: Annotated[
        bool,
        typer.Option(
            "--overwrite",
            help="Replace a gallery from a later or another copy of the site. Revocations stay.",
        ),
    ] = False,
    set_clock: Annotated[
        bool,
        typer.Option("--set-clock", help="This computer's time is right, whatever the doors say."),
    ] = False,
    as_json: Json = False,
) -> None:
    """Give each door its own people, the revocations and the time.

    Exits with 1 if a door is offline, or was not brought up to date.

    Example: palmgate push front back
    """
    outcomes, by_hand = syncing.push(
        open_site(context, urgent=True), names, overwrite=overwrite, set_clock=set_clock
    )
    status = report(outcomes, quiet=as_json)
    for one in outcomes if as_json else ():
        say(json.dumps(listed(one)))
    for door in by_hand:
        warn(f"{door.name} has no network address: `palmgate stick write` serves it.")
    raise typer.Exit(status)


def sync(context: typer.Context) -> None:
    """Push, pull the logs and purge what is due. It is made for a scheduler.

    It asks nothing, says nothing while all is well, and leaves the work to one that is running.
    Exits with 1 if a door on the network is offline, or has a fault or an alarm.

    Example: palmgate --site /home/ada/office sync
    """
    outcomes, purged = syncing.sync(actor := open_site(context, urgent=True))
    status = report(outcomes, quiet=True)
    raise typer.Exit(max(status, report_purge(actor, purged)) if purged else status)


@app.callback()
def group() -> None:
    """Carry a push to doors on a USB stick, and their logs back.

    Example: palmgate stick write /media/usb
    """


@app.command()
def write(
    context: typer.Context,
    folder: Folder,
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[DOOR]...", help="Default: all that have no network address."),
    ] = None,
    overwrite: Annotated[
        bool,
        typer.Option("--overwrite", help="Replace the other copy's gallery that `read` told of."),
    ] = False,
) -> None:
    """Write each door's revocations and gallery, readable by that door alone.

    Example: palmgate stick write /media/usb shed
    """
    actor, status = open_site(context), Status.DONE
    for door, made, problem in syncing.write_stick(actor, folder, names, overwrite=overwrite):
        say(f"{door.name}: gallery {made.number}, with {count(made.people, 'person', 'people')}.")
        if problem:
            warn(f"{door.name}: {in_words(problem)}.")
            status = Status.REFUSED
    warn("At each door, mount the stick and run: sudo palmgate-door stick DIR")
    raise typer.Exit(status)


@app.command()
def read(context: typer.Context, folder: Folder, as_json: Json = False) -> None:
    """Take in what doors have put on a stick: their logs, and whether they took the gallery.

    Example: palmgate stick read /media/usb
    """
    outcomes, passed_on = syncing.read_stick(open_site(context), folder)
    for one in outcomes:
        news = count(one.intake.new, "new event")
        told = f"{one.door.name}: {one.standing.replace('_', ' ')}; {news}."
        say(json.dumps(listed(one)) if as_json else told)
    raise typer.Exit(report(outcomes + passed_on, quiet=True))
