"""`palmgate logs` and its sub-commands."""

import json
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from tools.cli.logs.choosing import Doors, Since, Until, choose
from tools.cli.options import DoorNames, Json, Status, open_site
from tools.cli.outcomes import from_here, remarks, report
from tools.cli.terminal import count, say, table, warn
from tools.common.errors import SiteError
from tools.logs.export import local
from tools.logs.lines import Event
from tools.logs.search import Choice
from tools.logs.store import told_gap
from tools.logs.words import describe, term
from tools.services import logs
from tools.services.actor import Actor
from tools.services.doors import local_time, time_zone
from tools.services.live import feed

SHOWN = 200  # rows of the table, unless more are asked for
BEFORE_FOLLOWING = 10  # events

app = typer.Typer()
Person = Annotated[str | None, typer.Option(metavar="NAME", help="Only this person, or this id.")]
Kind = Annotated[
    str | None, typer.Option(help="Only this kind, such as presentation, fault or forced_open.")
]
Decision = Annotated[
    str | None, typer.Option(help="Only hands that got this: granted, refused, retry or error.")
]
Last = Annotated[
    int | None, typer.Option(min=1, metavar="N", help=f"The latest N. A table shows {SHOWN}.")
]
Follow = Annotated[
    bool, typer.Option("--follow", "-f", help="Go on printing events as they happen, until Ctrl-C.")
]


class Format(StrEnum):
    csv = "csv"
    jsonl = "jsonl"


@app.callback(invoke_without_command=True)
@app.command("list")
def list_events(
    context: typer.Context,
    person: Person = None,
    doors: Doors = None,
    since: Since = None,
    until: Until = None,
    kind: Kind = None,
    decision: Decision = None,
    last: Last = None,
    as_json: Json = False,
    follow: Follow = False,
) -> None:
    """List the events that have been pulled from the doors.

    Example: palmgate logs --person Ada --door front --since 7d
    """
    if command := context.invoked_subcommand:
        if any((person, doors, since, until, kind, decision, last, as_json, follow)):
            raise SiteError(f"put the options after `{command}`")
        return
    actor = open_site(context)
    choice = choose(doors, since, until, time_zone(actor))
    choice = replace(choice, person=person, kind=kind, decision=decision)
    if follow:
        if until:
            raise SiteError("--follow has no end: leave out --until")
        _follow(actor, choice, last or BEFORE_FOLLOWING, as_json=as_json)
        return
    source, total = logs.latest(actor, choice, last or (None if as_json else SHOWN))
    rows = []
    for event in source.events:
        door, name = source.doors[event["door"]], source.names.get(event.get("person") or "")
        if as_json:
            say(_as_json(event, door, name))
        else:
            rows.append(_row(event, local(event, source), door, name))
    if rows:
        table(("TIME", "DOOR", "KIND", "PERSON", "WHAT"), rows)
    elif not as_json:
        say("No such events." if source.doors else "No logs yet: run `palmgate logs pull`.")
    if source.doors and not total:
        _say_reach(actor, doors)
    for flaw in source.flaws:
        warn(flaw)
    if total > SHOWN and not (last or as_json):
        warn(f"These are the latest {SHOWN} of {total:,}: --last N shows more.")
    if source.gaps:
        warn(f"The logs have {count(len(source.gaps), 'gap')}: `palmgate logs verify` lists them.")


def _as_json(event: Event, door: str, name: str | None) -> str:
    return json.dumps(event | {"door_name": door, "name": name})


def _row(event: Event, time: datetime, door: str, name: str | None) -> tuple[str, ...]:
    when = f"{time:%Y-%m-%d %H:%M:%S}" + "?" * (not event.get("time_trusted"))
    who = name or event.get("person") or "-"
    return when, door, term(event["kind"]), who, from_here(describe(event))


def _follow(actor: Actor, choice: Choice, latest: int, *, as_json: bool) -> None:
    with suppress(KeyboardInterrupt):
        for one in feed.follow(actor, choice, latest):
            if as_json:
                say(_as_json(one.event, one.door, one.name))
            else:
                say("  ".join(_row(one.event, one.time, one.door, one.name)))


def _say_reach(actor: Actor, doors: list[str] | None) -> None:
    for name, time in logs.reach(actor, doors or ()).items():
        end = time and local_time(actor, datetime.fromtimestamp(time, UTC))
        warn(f"{name}: its log is held up to {end}." if end else f"{name}: no log is held.")
    warn("`palmgate logs pull` fetches what has happened since.")


@app.command()
def pull(context: typer.Context, names: DoorNames = None, as_json: Json = False) -> None:
    """Fetch the doors' new events, and check their chains.

    Exits with 1 if a door is offline, or its chain is broken.

    Example: palmgate logs pull front back
    """
    outcomes, by_hand = logs.pull(open_site(context), names)
    for one in outcomes:
        name, new = one.door.name, one.intake.new
        if as_json:
            say(
                json.dumps(
                    {"door": name, "ok": one.ok, **asdict(one.intake), "remarks": remarks(one)}
                )
            )
        elif new or one.ok:
            say(f"{name}: {count(new, 'new event')}.")
    for door in by_hand:
        warn(f"{door.name} has no network address: use `palmgate stick` or `logs import`.")
    raise typer.Exit(report(outcomes, quiet=True))


@app.command("import")
def import_logs(
    context: typer.Context,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", exists=True, dir_okay=False)],
    door: Annotated[
        str | None, typer.Option(help="Whose they are, if from an SD card that was replaced.")
    ] = None,
) -> None:
    """Take in what `palmgate-door log` printed. Exits with 1 if a chain is broken.

    Example: palmgate logs import front.jsonl
    """
    outcomes = logs.import_files(open_site(context), files, door)
    for one in outcomes:
        say(f"{one.door.name}: {count(one.intake.new, 'new event')}.")
        for fault in one.intake.gaps + one.intake.breaks:
            warn(f"{one.door.name}: {fault}.")
    raise typer.Exit(Status.DONE if all(one.ok for one in outcomes) else Status.REFUSED)


@app.command()
def export(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Ends in .csv or .jsonl.")],
    person: Person = None,
    doors: Doors = None,
    since: Since = None,
    until: Until = None,
    kind: Kind = None,
    decision: Decision = None,
    names: Annotated[bool, typer.Option("--names", help="Name people and doors.")] = False,
    form: Annotated[Format | None, typer.Option("--format", help="Whatever FILE's name.")] = None,
) -> None:
    """Write events as CSV, or as JSON Lines, on which `palmgate report` runs without the site.

    People and doors appear only by their ids, unless you add --names.

    Example: palmgate logs export trial.jsonl --since 2030-06-01
    """
    actor = open_site(context)
    if (ending := form or file.suffix.lower()[1:]) not in list(Format):
        raise SiteError(f"end the name {file.name} in .csv or .jsonl, or give --format")
    choice = choose(doors, since, until, time_zone(actor))
    choice = replace(choice, person=person, kind=kind, decision=decision)
    written, flaws = logs.export(actor, choice, file, as_csv=ending == Format.csv, named=names)
    for flaw in flaws:
        warn(flaw)
    how = "with names" if names else "with no names (--names adds them)"
    say(f"Wrote {count(written, 'event')} to {file}, {how}.")


@app.command()
def verify(context: typer.Context, doors: Doors = None, as_json: Json = False) -> None:
    """Check every pulled event, and list the gaps. Exits with 1 if there is any.

    Example: palmgate logs verify --door front
    """
    source = logs.events(open_site(context), Choice(tuple(doors or ())))
    found, whole = [(gap.reader, gap.until, str(gap), asdict(gap)) for gap in source.gaps], 0
    for event in source.events:
        whole += 1
        if event["kind"] == "gap":
            facts = {"reader": event["door"], "cause": event.get("cause"), "before": event["seq"]}
            found.append((event["door"], event["time"], told_gap(event), facts))
    for reader, time, words, facts in sorted(found, key=lambda gap: gap[:2]):
        door, when = source.doors[reader], datetime.fromtimestamp(time, source.zone)
        line = {"door": door, **facts, "until": time, "what": words}
        say(json.dumps(line) if as_json else f"{door}, up to {when:%Y-%m-%d %H:%M}: {words}.")
    for flaw in source.flaws:
        warn(flaw)
    (warn if as_json else say)(f"{count(whole, 'event')} whole, {count(len(found), 'gap')}.")
    raise typer.Exit(Status.REFUSED if found or source.flaws else Status.DONE)
