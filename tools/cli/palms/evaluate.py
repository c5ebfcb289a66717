"""`palmgate evaluate`."""

from pathlib import Path
from tempfile import TemporaryFile
from typing import Annotated

import typer

from tools.cli.options import Cropped
from tools.cli.terminal import Terminal, loading, say, table, warn
from tools.evaluation.protocols import Protocol
from tools.evaluation.settings import MethodName, Settings


def evaluate(
    context: typer.Context,
    folder: Annotated[
        Path,
        typer.Argument(metavar="FOLDER", help="One sub-folder a palm; otherwise give --pattern."),
    ],
    cropped: Cropped = False,
    method: Annotated[
        MethodName, typer.Option(help="Ours, or one of the papers'.")
    ] = MethodName.PALMGATE,
    as_published: Annotated[
        bool, typer.Option("--as-published", help="Run a paper's method without our improvements.")
    ] = False,
    protocol: Annotated[
        Protocol | None,
        typer.Option(help="Of capture sessions. Default: across, if most palms have two."),
    ] = None,
    enroll: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="Images enrolled a palm. Default: up to 7 within, 10 across."
        ),
    ] = None,
    all_probes: Annotated[
        bool, typer.Option("--all-probes", help="Probe with all the rest, not just 3 or 5 a palm.")
    ] = False,
    open_set: Annotated[
        bool,
        typer.Option("--open-set/--closed-set", help="Whether to search with strangers as well."),
    ] = True,
    pattern: Annotated[
        str | None,
        typer.Option(
            metavar="TEXT", help="Where {palm}, {person}, {hand} and {session} stand in the names."
        ),
    ] = None,
    seed: Annotated[
        int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="Of every draw.")
    ] = 0,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", file_okay=False, help="Write the page, the JSON and the scores here."
        ),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Measure a recognition method on a folder of palms. It needs no site.

    Example: palmgate evaluate palms --cropped --method attallah --out results

    Example: palmgate evaluate polyu --pattern 'PolyU_{palm}_{session}_*' --protocol across
    """
    if as_published and method == MethodName.PALMGATE:
        context.fail("--as-published needs one of the papers' methods: give --method.")
    settings = Settings(
        folder.expanduser(),
        cropped,
        pattern,
        method,
        as_published,
        protocol,
        enroll,
        all_probes,
        open_set,
        seed,
    )
    if out:
        out = out.expanduser()
        out.mkdir(mode=0o700, parents=True, exist_ok=True)  # the page will hold palms
        TemporaryFile(dir=out).close()  # fail now, not after the run
    with loading():
        from tools.evaluation.results import may_be_crops, measure
        from tools.evaluation.run import run
        from tools.reports.evaluation import files as evaluation_json
        from tools.reports.evaluation import table as evaluation_table
    results = measure(run(settings, Terminal()))
    if as_json:
        say(evaluation_json.as_json(results))
    else:
        for line in (*evaluation_table.describe(results.trial), ""):
            say(line)
        table(evaluation_table.HEADER, evaluation_table.rows(results))
    for note in results.notes:
        (warn if as_json else say)(note)
    if may_be_crops(results.trial):
        warn("For palm crops, add --cropped.")
    if out:
        from tools.reports.evaluation.files import PAGE, write_files

        write_files(results, out)
        warn(f"Wrote {out / PAGE}, with the JSON and the scores beside it.")
