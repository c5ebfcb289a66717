"""`palmgate erase`, `purge`, `settings` and `audit`."""

import json
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Annotated

import typer

from tools.cli.logs.choosing import Since
from tools.cli.options import Json, Status, Who, Yes, confirm, open_site
from tools.cli.people.access import report_delivery
from tools.cli.remedies import in_words
from tools.cli.terminal import count, results_aside, say, show_value, table, warn
from tools.common.errors import Notice
from tools.common.names import show_id
from tools.logs.search import moment
from tools.services import doors, erasure, people, retention
from tools.services.actor import Actor
from tools.services.erasure import Erasures
from tools.services.retention import Due
from tools.services.subject_export import audit_trail

PERIOD = "DAYS|forever"
COLUMNS = ("at", "operator", "action", "door", "person", "name")


def erase(
    context: typer.Context,
    who: Who,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Remove a person's name, images and templates from the site and its doors, for good.

    It lists the copies that it cannot reach. Exits with 1 if a door on the network is among them.

    Example: palmgate erase "Ada Lovelace" --yes
    """
    actor = open_site(context)
    person = people.find(actor, who)
    confirm(f"Erase {person}, which cannot be undone", f"erasing {person} cannot be undone", yes)
    raise typer.Exit(_report_erasures(actor, erasure.erase(actor, person), as_json))


def purge(
    context: typer.Context,
    yes: Yes = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list what is due.")] = False,
    as_json: Json = False,
) -> None:
    """Erase leavers and delete logs that are older than `settings` allows. `sync` does it too.

    Example: palmgate purge --dry-run
    """
    actor = open_site(context)
    due = retention.due(actor)
    if as_json:
        leavers = [
            {"id": show_id(person.id), "name": person.name, "left": str(day)}
            for person, day in due.leavers.items()
        ]
        say(json.dumps({"leavers": leavers, "events": due.events, "audit": due.entries}))
    with results_aside(as_json):
        for person, day in due.leavers.items():
            say(f"{person} left on {day}.")
        if due or any(retention.periods(actor).values()):
            say(f"Due today, {actor.today}: {_describe(due)}.")
        else:
            say("The site keeps everything but past visitors: `palmgate settings` sets periods.")
        if dry_run:
            return
        if due:
            confirm("Purge them, which cannot be undone", "purging cannot be undone", yes)
        raise typer.Exit(report_purge(actor, retention.purge(actor, due)))


def settings(
    context: typer.Context,
    keep_leavers: Annotated[
        str | None, typer.Option(metavar=PERIOD, help="After their revocation or last day.")
    ] = None,
    keep_logs: Annotated[
        str | None, typer.Option(metavar=PERIOD, help="The events pulled from doors.")
    ] = None,
    keep_audit: Annotated[
        str | None, typer.Option(metavar=PERIOD, help="The trail of administrative actions.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show or set how long the site keeps things. At first it keeps all but past visitors.

    Example: palmgate settings --keep-leavers 30 --keep-logs 90
    """
    typed = {"leavers": keep_leavers, "logs": keep_logs, "audit": keep_audit}
    wanted = {key: retention.parse_period(text) for key, text in typed.items() if text is not None}
    actor = open_site(context)
    retention.set_periods(actor, wanted)
    periods = retention.periods(actor)
    if as_json:
        say(json.dumps({f"keep_{key}": days for key, days in periods.items()}))
    else:
        rows = [(f"keep-{key}", count(d, "day") if d else "forever") for key, d in periods.items()]
        table(("SETTING", "VALUE"), rows)
    if wanted and (due := retention.due(actor)):
        warn(f"Due to be purged, by `sync` too: {_describe(due)}. See `palmgate purge --dry-run`.")


def audit(
    context: typer.Context,
    person: Annotated[
        str | None, typer.Option(metavar="NAME", help="A name, or an id, even of someone erased.")
    ] = None,
    door: Annotated[
        str | None, typer.Option("--door", metavar="DOOR", help="Only this door.")
    ] = None,
    since: Since = None,
    as_json: Json = False,
) -> None:
    """List what administrators have done, oldest first.

    Example: palmgate audit --person "Ada Lovelace" --since 2030-01-01
    """
    actor = open_site(context)
    start = datetime.fromtimestamp(moment(since, doors.time_zone(actor)), UTC) if since else None
    entries = audit_trail(actor, person, door, start)
    if as_json:
        for entry in entries:
            say(json.dumps(entry))
    elif entries:
        rows = [
            (
                doors.local_time(actor, entry["at"]),
                *(entry[key] or "" for key in COLUMNS[1:]),
                "; ".join(f"{key} {show_value(value)}" for key, value in entry["details"].items()),
            )
            for entry in entries
        ]
        table([*map(str.upper, COLUMNS), "DETAILS"], rows)
    else:
        say("Nothing is recorded.")


def report_purge(actor: Actor, result: tuple[Due, Erasures] | Notice) -> Status:
    if isinstance(result, Notice):
        warn(f"{in_words(result)}.")
        return Status.REFUSED
    purged, erasures = result
    if purged:
        say(f"Purged {_describe(purged)}.")
    return _report_erasures(actor, erasures)


def _report_erasures(actor: Actor, done: Erasures, as_json: bool = False) -> Status:
    status, delivery = Status.DONE, done.delivery
    if done.erased:
        with results_aside(as_json):
            _list_erasures(actor, done.erased, has_doors=any(delivery.exposures.values()))
            status = report_delivery(delivery, erased=True)
    if done.failure:
        raise done.failure
    for one in done.erased if as_json else ():
        listed = {"id": show_id(one.person.id), "name": one.person.name, "events": one.events}
        held = [
            at.door.name for at in delivery.exposures.get(one.withdrawal, []) if at.holds_templates
        ]
        say(json.dumps(listed | {"doors": held, "copies": [asdict(copy) for copy in one.copies]}))
    return status


def _list_erasures(actor: Actor, erasures: list[erasure.Erasure], *, has_doors: bool) -> None:
    for one in erasures:
        events = f", and their id from {count(one.events, 'event')}" if one.events else ""
        say(f"Erased {one.person}{events}.")
    if any(one.forest for one in erasures):
        say("The site's trained forest went too. The default is in use until `palmgate train`.")
    say("Out of reach, for you to delete:")
    for copy in dict.fromkeys(copy for one in erasures for copy in one.copies):
        say(f"  {copy.kind} of {doors.local_time(actor, copy.at)}: {copy.place}")
    say("  the original image files, imported spreadsheets, and copies made by hand")
    if has_doors:
        say("Each door's own log keeps the bare id until newer events push it out.")


def _describe(due: Due) -> str:
    entries = count(due.entries, "audit entry", "audit entries")
    return f"{count(len(due.leavers), 'leaver')}, {count(due.events, 'event')}, {entries}"
