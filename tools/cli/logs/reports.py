"""`palmgate report`, and `palmgate trial` with its sub-commands."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from tools.cli.logs.choosing import Doors, Logs, Since, Until, Zone, open_source
from tools.cli.options import Json
from tools.cli.terminal import count, say, table, warn
from tools.common.errors import SiteError
from tools.reports.field import words
from tools.reports.field.finding import Step
from tools.reports.field.trial import RATES
from tools.services import field_reports

PAGE = Path("report.html")
HOW = {
    Step.SELFTEST: "The test is `palmgate door selftest DOOR`.",
    Step.DIAGNOSE: "Run `palmgate door selftest DOOR`, and there `journalctl -u palmgate-door`.",
    Step.PUSH: "`palmgate push` does that.",
    Step.STATUS: "`palmgate status` asks it.",
    Step.CLEAR_ALARMS: "`palmgate door clear-alarms DOOR` does that.",
    Step.LIST_CREDENTIALS: "`palmgate logs --kind credential` lists it.",
    Step.FETCH_OFTEN: "Run `palmgate serve`, or schedule `palmgate sync`.",
    Step.FIND_DOUBLES: "`palmgate train` finds palms that are enrolled under two names.",
    Step.ENROL_AGAIN: "Run `palmgate enroll {person} --door DOOR --replace`. "
    "If it does not know a hand, use `--replace-palm 1` or `2` instead.",
}
app = typer.Typer(no_args_is_help=True)
Models = Annotated[
    list[str] | None,
    typer.Option(
        "--model",
        metavar="MODEL",
        help="Also judge by this one: default, site (as last trained) or a forest's ONNX file.",
    ),
]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="The sheet's, if not Unicode or cp1252.")
]


@app.callback()
def trial() -> None:
    """Measure true error rates: write a sheet, say on it whose each hand was, and score it.

    Example: palmgate trial sheet labels.csv --since 14d
    """


@app.command()
def sheet(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="SHEET", help="A new CSV file.")],
    logs: Logs = None,
    doors: Doors = None,
    since: Since = None,
    until: Until = None,
    sample: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="About N presentations, at random.")
    ] = None,
    answers: Annotated[
        bool,
        typer.Option("--answers", help="Show what the reader said, which may sway a labeller."),
    ] = False,
    zone: Zone = None,
) -> None:
    """Write a row for each presentation, to be labelled in a spreadsheet.

    In the column who, write a name or id, "stranger" for anyone not enrolled, or "no hand".
    Leave it empty if you do not know.

    Example: palmgate trial sheet labels.csv --since 2030-06-01 --until 2030-06-14
    """

    source, actor = open_source(context, logs, doors, since, until, zone)
    rows = field_reports.write_sheet(actor, source, file, sample, answers=answers)
    for flaw in source.flaws:
        warn(flaw)
    say(f"Wrote {count(rows, 'presentation')} to {file}, with times in {source.zone.key}.")
    say(
        'In the column who, write a name or id, "stranger" or "no hand". Then: palmgate trial score'
    )


@app.command()
def score(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="SHEET", exists=True, dir_okay=False)],
    logs: Logs = None,
    doors: Doors = None,
    since: Since = None,
    until: Until = None,
    models: Models = None,
    encoding: Encoding = None,
    zone: Zone = None,
    as_json: Json = False,
) -> None:
    """Give a labelled sheet's error rates, and those of other thresholds and models.

    `palmgate report --labels SHEET` puts the same on its page.

    Example: palmgate trial score labels.csv --model default
    """

    source, actor = open_source(context, logs, doors, since, until, zone)
    figures = field_reports.score(actor, source, file, encoding, models or ())
    for flaw in source.flaws:
        warn(flaw)
    if as_json:
        say(json.dumps(figures))
        return
    rates = [(name, figures["rates"][key]) for key, name in RATES.items()]
    table(
        ("WHAT", "COUNT, RATE (95% INTERVAL)", "BY PERSON"),
        [(name, words.rate(rate), words.interval(rate["by_person"])) for name, rate in rates],
    )
    say(words.INTERVALS)
    say()
    table(("USABLE ATTEMPTS", "MEMBERS MISSED", "STRANGERS MATCHED"), words.alternatives(figures))
    say(words.RANGES)
    for note in figures["notes"] + words.reweighted(figures):
        say(note)


def report(
    context: typer.Context,
    logs: Logs = None,
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", metavar="FILE", help=f"Where to write the page: {PAGE}."),
    ] = None,
    as_json: Annotated[
        bool,
        typer.Option("--json", help="Print the figures. A page is then written only to --out."),
    ] = False,
    doors: Doors = None,
    since: Since = None,
    until: Until = None,
    labels: Annotated[
        Path | None,
        typer.Option(
            metavar="SHEET", exists=True, dir_okay=False, help="A trial's sheet, for error rates."
        ),
    ] = None,
    models: Models = None,
    encoding: Encoding = None,
    zone: Zone = None,
) -> None:
    """Say whether the doors work well and what to do if not, and write it all as one page.

    Example: palmgate report --since 30d --out june.html

    Example, with no site: palmgate report export.jsonl --labels labels.csv --json
    """

    if models and not labels:
        raise SiteError("--model needs --labels: only they tell which model is right")
    source, actor = open_source(context, logs, doors, since, until, zone)
    out = out or (None if as_json else PAGE)
    figures = field_reports.report(actor, source, out, labels, encoding, models or (), _advise)
    if as_json:
        print(json.dumps(figures, allow_nan=False))
        return
    for finding in figures["findings"]:
        say(f"{finding['title']}. {finding['why']}")
    if not figures["findings"]:
        say(words.verdict(figures))
    for note in figures["notes"]:
        warn(note)
    say(f"Wrote {out}.")


def _advise(finding: dict[str, Any]) -> str:
    how = HOW.get(finding["step"], "").format(person=finding["person"])
    return f"{finding['action']} {how}".rstrip()
