"""`palmgate purge`."""

import json
from typing import Annotated

import typer

from tools.cli.erase import follow_up
from tools.cli.options import Json, Status, Yes, confirm, open_site
from tools.cli.settings import describe
from tools.cli.terminal import results_aside, say, warn
from tools.common.names import show_id
from tools.services import erasure, retention
from tools.services.retention import Due
from tools.site.db.store import Store


def purge(
    context: typer.Context,
    yes: Yes = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list what is due.")] = False,
    as_json: Json = False,
) -> None:
    """Erase leavers and delete logs that are older than `settings` allows. `sync` does it too.

    Example: palmgate purge --dry-run
    """
    store = open_site(context)
    due = retention.due(store)
    if as_json:
        leavers = [
            {"id": show_id(person.id), "name": person.name, "left": str(day)}
            for person, day in due.leavers.items()
        ]
        say(json.dumps({"leavers": leavers, "events": due.events, "audit": due.entries}))
    with results_aside(as_json):
        for person, day in due.leavers.items():
            say(f"{person} left on {day}.")
        if any(retention.periods(store).values()):
            say(f"Due today, {retention.today()}: {describe(due)}.")
        else:
            say("The site keeps everything: `palmgate settings` sets periods.")
        if dry_run:
            return
        if due:
            confirm("Purge them, which cannot be undone", "purging cannot be undone", yes)
        raise typer.Exit(_purge(store, due))


def run_purge(store: Store) -> Status:
    """As a scheduler wants it: no question, and no word if nothing is due."""
    due = retention.due(store, unattended=True)
    if not (last := retention.leapt_from(store)):
        return _purge(store, due)
    erasure.scrub(store)
    if not due:
        return Status.DONE
    warn(
        f"Nothing was purged: this computer's date has gone from {last} to {retention.today()}. "
        "If that is right, run `palmgate purge` once."
    )
    return Status.REFUSED


def _purge(store: Store, due: Due) -> Status:
    retention.accept_clock(store)
    if due:
        erasures = retention.purge(store, due)
        leavers = {one.person: due.leavers[one.person] for one in erasures}
        say(f"Purged {describe(Due(leavers, due.events, due.entries))}.")
        if erasures:
            return follow_up(store, erasures)
    erasure.scrub(store)
    return Status.DONE
