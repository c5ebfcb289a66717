"""`palmgate push` and `sync`."""

import json
from typing import Annotated

import typer

from tools.cli.options import Json, open_site
from tools.cli.outcomes import Doors, chosen, listed, report
from tools.cli.terminal import say, warn
from tools.fleet import push as pushing
from tools.fleet import states
from tools.fleet.clocks import Credit
from tools.fleet.rounds import networked, turn
from tools.fleet.states import SyncState


def push(
    context: typer.Context,
    names: Doors = None,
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
    store = open_site(context)
    doors = chosen(store, names)
    reachable = [door for door in doors if door.address or names]
    outcomes = pushing.push(store, reachable, overwrite=overwrite, set_clock=set_clock)
    status = report(store, outcomes, quiet=as_json)
    for one in outcomes if as_json else ():
        say(json.dumps(listed(store, one)))
    for door in doors:
        if not door.address and (
            states.sync_state(store, door) is not SyncState.CURRENT
            or states.lacks_revocations(store, door)
        ):
            warn(f"{door.name} has no network address: `palmgate stick write` serves it.")
    raise typer.Exit(status)


def sync(context: typer.Context) -> None:
    """Push, pull the logs and purge what is due. It is made for a scheduler.

    It asks nothing, says nothing while all is well, and leaves the work to one that is running.
    Exits with 1 if a door is offline or needs attention.

    Example: palmgate --site /home/ada/office sync
    """
    from tools.cli.purge import run_purge

    store = open_site(context)
    with turn(store, "sync", seconds=0) as mine:
        if not mine:
            return
        outcomes = pushing.push(store, networked(store))
        pushing.pull_logs(store, [one for one in outcomes if one.reached])
        status = report(store, outcomes, quiet=True)
        # What is due depends on today's date and on everyone's last day, and cannot be undone.
        unheard = outcomes and not any(one.status for one in outcomes)
        behind = any(one.behind for one in outcomes)
        if not (unheard or behind or pushing.credit(outcomes) is Credit.DOUBTED):
            status = max(status, run_purge(store))
    raise typer.Exit(status)
