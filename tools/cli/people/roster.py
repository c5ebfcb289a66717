"""`palmgate people import` and `export`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from tools.cli.options import Json, Status, confirm, open_site
from tools.cli.outcomes import remind
from tools.cli.people import import_dialogue as dialogue
from tools.cli.people.access import report_delivery
from tools.cli.terminal import count, results_aside, say
from tools.common.collector import no_collection
from tools.common.errors import SiteError
from tools.common.spreadsheets.dates import Order
from tools.services import people, roster
from tools.services.actor import Actor
from tools.site.people.roster import statuses
from tools.site.people.roster.answers import IGNORE, Answers
from tools.site.people.roster.headings import FIELDS


def export_people(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Where to write.")],
) -> None:
    """Write everyone to a CSV file, which can be edited and imported again. It holds no palms.

    Example: palmgate people export people.csv
    """
    say(f"Wrote {count(roster.export(open_site(context), file), 'person', 'people')} to {file}.")


def import_people(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", exists=True, dir_okay=False)],
    yes: Annotated[
        bool, typer.Option("--yes", help="Accept the preview. It answers no other question.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the preview.")] = False,
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FIELD=HEADING",
            help=f"The column of a field, or with no heading none: {', '.join(FIELDS)}.",
        ),
    ] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="HEADING", help="A column that is not to be read.")
    ] = None,
    status: Annotated[
        list[str] | None,
        typer.Option(metavar="WORD=MEANING", help="What a status means: active, leaving, revoked."),
    ] = None,
    match: Annotated[
        list[str] | None,
        typer.Option(metavar="LINE=WHO", help="Whom a row is about: a name, an id, or new."),
    ] = None,
    rename: Annotated[
        bool, typer.Option("--rename", help="Take new names for known ids and staff numbers.")
    ] = False,
    trust_names: Annotated[
        bool, typer.Option("--trust-names", help="Let a match by name alone give more rights.")
    ] = False,
    leavers_only: Annotated[
        bool, typer.Option("--leavers-only", help="Only revoke, and bring last days forward.")
    ] = False,
    revoke_missing: Annotated[
        bool, typer.Option("--revoke-missing", help="Revoke everyone who is not in the file.")
    ] = False,
    dates: Annotated[
        Order | None, typer.Option(help="How to read 01/02/2030, if the file does not show it.")
    ] = None,
    sheet: Annotated[
        str | None, typer.Option(metavar="NAME", help="Which sheet of a workbook to read.")
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="Such as cp1250, if names come out wrong.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Add and update people from a CSV, Excel or OpenDocument file, after a preview.

    One bad row or open question stops it all. The site remembers what columns and statuses mean.

    Example: palmgate people import staff.xlsx --column groups=Department
    """
    context.with_resource(no_collection())
    actor = open_site(context)
    answers = Answers(
        dates=dates,
        encoding=encoding,
        sheet=sheet,
        rename=rename,
        trust_names=trust_names,
        revoke_missing=revoke_missing,
        leavers_only=leavers_only,
    )
    _take_columns(answers, column or [], ignore or [])
    _take_meanings(actor, answers, status or [], match or [])
    can_ask = sys.stdin.isatty() and not dry_run and not leavers_only
    preview = roster.preview(actor, file, answers)
    while can_ask and dialogue.ask(preview, answers):
        preview = roster.preview(actor, file, answers)
    dialogue.show_rows(preview, as_json)
    if not preview.is_sound:
        raise SiteError(f"nothing was imported: {file} has {dialogue.show_obstacles(preview)}")
    with results_aside(as_json):
        dialogue.sum_up(preview)
        if can_ask and not yes and dialogue.offer_to_revoke_missing(preview):
            preview = roster.preview(actor, file, replace(answers, revoke_missing=True))
        outcome = Status.DONE if dry_run else _apply(actor, preview, yes)
        raise typer.Exit(max(outcome, dialogue.show_unsettled(preview)))


def _apply(actor: Actor, preview: roster.Preview, yes: bool) -> Status:
    if preview.plan.edits:
        confirm("Import", "nothing was imported yet", yes)
    delivery = roster.apply(actor, preview)
    if preview.plan.edits:
        say("Imported.")
        remind(actor)
    return report_delivery(delivery) if delivery else Status.DONE


def _take_columns(answers: Answers, columns: list[str], ignored: list[str]) -> None:
    answers.columns = dict.fromkeys(ignored, IGNORE)
    for option in columns:
        key, equals, heading = option.partition("=")
        if not equals or (key := key.strip().lower().replace("-", "_")) not in FIELDS:
            raise SiteError(f"--column takes FIELD=HEADING, with one of {', '.join(FIELDS)}")
        if heading.strip():
            answers.columns[heading] = key
        else:
            answers.unread.add(key)


def _take_meanings(actor: Actor, answers: Answers, words: list[str], rows: list[str]) -> None:
    for option in words:
        word, _, meaning = option.rpartition("=")
        if not word or (meaning := meaning.strip().lower()) not in dialogue.MEANINGS:
            raise SiteError(f"--status takes WORD=MEANING, with {', '.join(dialogue.MEANINGS)}")
        answers.statuses[word] = statuses.Status(meaning)
    for option in rows:
        line, _, who = (part.strip() for part in option.partition("="))
        if not line.isdecimal() or not who:
            raise SiteError("--match takes LINE=WHO, such as 7=P-3F9A1C2B7D or 7=new")
        answers.rows[int(line)] = None if who.lower() == "new" else people.find(actor, who).id
