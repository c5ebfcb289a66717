"""`palmgate trial` and its sub-commands."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tools.cli.choosing import Doors, Logs, Since, Until, Zone, open_source
from tools.cli.options import Json
from tools.cli.terminal import Terminal, count, loading, say, table, warn
from tools.common.errors import SiteError
from tools.common.spreadsheets.write import beginning, write_csv
from tools.site.db.store import Store
from tools.site.privacy.copies import exporting

if TYPE_CHECKING:
    from tools.reports.field.other_model import OtherModel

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

    In the column who, write a name or id, "stranger" for anyone not enrolled for that door, or
    "no hand". Leave it empty if you do not know.

    Example: palmgate trial sheet labels.csv --since 2030-06-01 --until 2030-06-14
    """
    from tools.reports.field.history import read
    from tools.reports.field.labels import ANSWERS, HEADER, sheet_rows

    if file.exists():  # it may hold days of labelling
        raise SiteError(f"{file} exists: choose another name")
    source, store = open_source(context, logs, doors, since, until, zone)
    if not (rows := sheet_rows(read(source), sample, answers)):
        raise SiteError(
            "there are no such presentations: `palmgate logs` lists what has been pulled"
        )
    with exporting(store, "trial sheet", file, begins=beginning(HEADER)) as out:
        write_csv(out, HEADER + ANSWERS * answers, rows)
    for flaw in source.flaws:
        warn(flaw)
    say(f"Wrote {count(len(rows), 'presentation')} to {file}, with times in {source.zone.key}.")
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
    from tools.reports.field import words
    from tools.reports.field.history import read
    from tools.reports.field.labels import match_labels, read_labels
    from tools.reports.field.trial import RATES, Trial

    source, store = open_source(context, logs, doors, since, until, zone)
    labels = read_labels(file, source.names, encoding)
    history = read(source, labels)
    figures = Trial(history, match_labels(history, labels)).figures(other_models(models, store))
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


def other_models(names: list[str] | None, store: Store | None) -> list["OtherModel"]:
    if not names:
        return []
    with loading():
        from device.models.load import default_model
        from device.pipeline.match.model import Model, ModelError
        from tools.reports.field.other_model import OtherModel
        from tools.site.palms.model import load_model

    def load(name: str) -> Model:
        if name == "default":
            return default_model()
        if name == "site" and store:
            return load_model(store, Terminal())
        if not Path(name).is_file():
            raise SiteError(f"{name} is no model: give default, an ONNX file, or on a site, site")
        try:
            return Model(Path(name).read_bytes())
        except ModelError as error:
            raise SiteError(f"{name}: {error}") from error

    return [OtherModel(name, load(name)) for name in names]
