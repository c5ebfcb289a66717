"""`palmgate people import` and `export`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from tools.cli.options import Json, Yes, confirm, open_site
from tools.cli.outcomes import remind
from tools.cli.people.access import report_delivery
from tools.cli.remedies import in_words
from tools.cli.terminal import count, results_aside, say, show_value, warn
from tools.common.errors import SiteError
from tools.common.spreadsheets.dates import Order
from tools.common.spreadsheets.read import Table, read_table
from tools.services import people
from tools.site.people.roster.columns import COLUMNS
from tools.site.people.roster.entries import entries_of
from tools.site.people.roster.importing import Change, Plan


def export_people(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Where to write.")],
) -> None:
    """Write everyone to a CSV file, which can be edited and imported again. It holds no palms.

    Example: palmgate people export people.csv
    """
    say(f"Wrote {count(people.export(open_site(context), file), 'person', 'people')} to {file}.")


def import_people(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", exists=True, dir_okay=False)],
    yes: Yes = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the preview.")] = False,
    dates: Annotated[
        Order | None, typer.Option(help="How to read 01/02/2030, if the file does not show it.")
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FIELD=HEADING",
            help=f"The column of a field, or with no heading none: {', '.join(COLUMNS)}.",
        ),
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="Such as cp1250, if names come out wrong.")
    ] = None,
    rename: Annotated[
        bool, typer.Option("--rename", help="Take new names for known ids and staff numbers.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Add and update people from a CSV file, after a preview. One bad row stops it all.

    Example: palmgate people import staff.csv --column groups=Department
    """
    actor = open_site(context)
    table = read_table(file, COLUMNS, encoding=encoding, chosen=_chosen(column or []))
    _explain(table, encoding)
    entries = entries_of(table, dates)
    plan = people.preview_import(actor, entries, rename=rename)
    bad = plan.having("error")
    for change in plan.changes:
        if as_json:
            say(json.dumps(asdict(change) | {"notes": list(map(in_words, change.notes))}))
        elif change.action == "error":
            warn(_describe(change))
        elif not bad and (change.action != "same" or change.notes):
            say(_describe(change))
    if bad:
        warn("If a column means something else, leave it out, as in --column hours=")
        raise SiteError(f"nothing was imported: {file} has {count(len(bad), 'bad row')}")
    with results_aside(as_json):
        _sum_up(plan)
        if dry_run or not plan.having("add", "change"):
            return
        confirm("Import", "nothing was imported yet", yes)
        delivery = people.apply_import(actor, entries, plan, rename=rename)
        say("Imported.")
        remind(actor)
        if delivery:
            raise typer.Exit(report_delivery(delivery))


def _chosen(options: list[str]) -> dict[str, str]:
    chosen = {}
    for option in options:
        key, equals, heading = option.partition("=")
        if not equals or (key := key.strip().lower().replace("-", "_")) not in COLUMNS:
            raise SiteError(f"--column takes FIELD=HEADING, with one of {', '.join(COLUMNS)}")
        chosen[key] = heading
    return chosen


def _explain(table: Table, encoding: str | None) -> None:
    if other := [f"{name} as {key}" for key, name in table.headings.items() if name.lower() != key]:
        warn(f"Reading {', '.join(other)}.")
    if table.ignored:
        warn(f"Ignoring {', '.join(table.ignored)}: --column FIELD=HEADING takes one in.")
    for line in table.footer:
        warn(f"Ignoring line {line}, a footer.")
    if not encoding and table.encoding == "cp1252":
        warn("The file is not Unicode, and is read as cp1252. If names look wrong, use --encoding.")


def _describe(change: Change) -> str:
    parts = [
        f"{key} {'' if change.action == 'add' else f'{show_value(old)} -> '}{show_value(new)}"
        for key, (old, new) in change.fields.items()
    ]
    how = ", by name alone" if change.matched_by == "name" and change.fields else ""
    who = f"{change.name[:200]} ({change.id}{how})" if change.id else change.name[:200]
    details = "; ".join([*parts, *map(in_words, change.notes)])
    return f"line {change.line}: {change.action} {who}{': ' if details else ''}{details}"


def _sum_up(plan: Plan) -> None:
    if plan.new_groups:
        say(f"New groups, which no door admits yet: {', '.join(plan.new_groups)}")
    add, change, same, skip = (len(plan.having(a)) for a in ("add", "change", "same", "skip"))
    say(f"{add} to add, {change} to change, {same} unchanged, {skip} skipped.")
    if plan.absent:
        say(f"Not in the file, and left as they are: {count(plan.absent, 'person', 'people')}.")
