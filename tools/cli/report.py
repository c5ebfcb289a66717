"""`palmgate report`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from tools.cli.choosing import Doors, Logs, Since, Until, Zone, open_source
from tools.cli.terminal import say, warn
from tools.cli.trial import Encoding, Models, other_models
from tools.common.errors import SiteError
from tools.site.privacy.copies import exporting

PAGE = Path("report.html")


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
    from tools.reports.field.labels import read_labels
    from tools.reports.field.page import BEGINS, page
    from tools.reports.field.report import build
    from tools.reports.field.words import verdict

    if models and not labels:
        raise SiteError("--model needs --labels: only they tell which model is right")
    source, store = open_source(context, logs, doors, since, until, zone)
    labelled = read_labels(labels, source.names, encoding) if labels else None
    figures = build(source, labelled, other_models(models, store))
    if source.flaws and not figures["events"]:
        raise SiteError(source.flaws[0])
    if out := out or (None if as_json else PAGE):
        with exporting(store, "report", out, begins=BEGINS) as file:
            file.write(page(figures).encode(errors="replace"))
    if as_json:
        print(json.dumps(figures, allow_nan=False))
        return
    for finding in figures["findings"]:
        say(f"{finding['title']}. {finding['why']}")
    if not figures["findings"]:
        say(verdict(figures))
    for note in figures["notes"]:
        warn(note)
    say(f"Wrote {out}.")
