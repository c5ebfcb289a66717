"""`palmgate stick`, for doors with no network."""

import json
from pathlib import Path
from typing import Annotated

import typer

from tools.cli.options import Json, Status, open_site
from tools.cli.outcomes import chosen, listed, report
from tools.cli.terminal import count, say, warn
from tools.common.errors import SiteError
from tools.fleet import states, stick
from tools.fleet.rounds import networked
from tools.fleet.states import SyncState
from tools.fleet.survey import survey
from tools.site.people import revocations

app = typer.Typer(no_args_is_help=True)
Folder = Annotated[
    Path,
    typer.Argument(
        metavar="DIR", exists=True, file_okay=False, help="The stick, or a folder on it."
    ),
]
BEHIND = (
    "it has a gallery from a later or another copy of this site, and keeps it. Use that copy; or "
    "check the people here, and run `palmgate stick write --overwrite`"
)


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
    store = open_site(context)
    doors = [door for door in chosen(store, names) if names or not door.address]
    if not doors:
        raise SiteError("every door has a network address: name those that the stick is for")
    status = Status.DONE
    for door in doors:
        made = stick.write(store, door, folder, overwrite=overwrite)
        say(f"{door.name}: gallery {made.number}, with {count(made.people, 'person', 'people')}.")
        if not overwrite and states.sync_state(store, door) is SyncState.SITE_BACKWARDS:
            warn(f"{door.name}: {BEHIND}.")
            status = Status.REFUSED
    warn("At each door, mount the stick and run: sudo palmgate-door stick DIR")
    raise typer.Exit(status)


@app.command()
def read(context: typer.Context, folder: Folder, as_json: Json = False) -> None:
    """Take in what doors have put on a stick: their logs, and whether they took the gallery.

    Example: palmgate stick read /media/usb
    """
    store = open_site(context)
    before = revocations.ledger(store)
    outcomes = [one for door in chosen(store, None) if (one := stick.read(store, door, folder))]
    if not outcomes:
        raise SiteError(f"no door has written to {folder}: run `palmgate-door stick DIR` there")
    for one in outcomes:
        one.problems += [BEHIND] * one.behind
        news = count(one.intake.new, "new event")
        told = f"{one.door.name}: {one.standing.replace('_', ' ')}; {news}."
        say(json.dumps(listed(store, one)) if as_json else told)
    if revocations.ledger(store) != before:
        outcomes += survey(store, networked(store))
    raise typer.Exit(report(store, outcomes, quiet=True))
