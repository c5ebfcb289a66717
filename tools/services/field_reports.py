"""The field report and labelled trials. With no actor, they work on exported logs alone."""

from collections.abc import Callable, Sequence
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tools.common.errors import ConflictError, InvalidError, NotFoundError, Remedy
from tools.common.spreadsheets.write import beginning, write_csv
from tools.logs.source import Source
from tools.reports.field.history import read
from tools.reports.field.labels import ANSWERS, HEADER, match_labels, read_labels, sheet_rows
from tools.reports.field.page import BEGINS, page
from tools.reports.field.report import build
from tools.reports.field.trial import Trial
from tools.services.actor import Actor
from tools.site.privacy.copies import exporting

if TYPE_CHECKING:
    from tools.reports.field.other_model import OtherModel


def report(
    actor: Actor | None,
    source: Source,
    out: Path | None,
    sheet: Path | None,
    encoding: str | None,
    models: Sequence[str],
    advise: Callable[[dict[str, Any]], str] = itemgetter("action"),
) -> dict[str, Any]:
    """Returns the figures, and writes them as a page to `out`.

    `advise` gives a finding's action with the front end's own way to take its step.
    """
    labels = read_labels(sheet, source.names, encoding) if sheet else None
    figures = build(source, labels, [_model(actor, name) for name in models])
    if source.flaws and not figures["events"]:
        raise InvalidError(source.flaws[0])
    for finding in figures["findings"]:
        finding["action"] = advise(finding)
    if out:
        with exporting(actor.store if actor else None, "report", out, begins=BEGINS) as file:
            file.write(page(figures).encode(errors="replace"))
    return figures


def write_sheet(
    actor: Actor | None, source: Source, path: Path, sample: int | None, *, answers: bool
) -> int:
    """Write presentations to be labelled. Returns how many."""
    if path.exists():  # it may hold days of labelling
        raise ConflictError(f"{path} exists: choose another name")
    if not (rows := sheet_rows(read(source), sample, answers)):
        raise NotFoundError("there are no such presentations", Remedy.PULL_LOGS)
    with exporting(
        actor.store if actor else None, "trial sheet", path, begins=beginning(HEADER)
    ) as out:
        write_csv(out, HEADER + ANSWERS * answers, rows)
    return len(rows)


def score(
    actor: Actor | None, source: Source, sheet: Path, encoding: str | None, models: Sequence[str]
) -> dict[str, Any]:
    labels = read_labels(sheet, source.names, encoding)
    history = read(source, labels)
    return Trial(history, match_labels(history, labels)).figures(
        [_model(actor, name) for name in models]
    )


def _model(actor: Actor | None, name: str) -> "OtherModel":
    """The pipeline is imported only here, as most reports do not need it."""
    from device.models.load import default_model
    from device.pipeline.match.model import Model, ModelError
    from tools.reports.field.other_model import OtherModel
    from tools.site.palms.model import load_model

    if name == "default":
        return OtherModel(name, default_model())
    if name == "site" and actor:
        return OtherModel(name, load_model(actor.store, actor.feedback))
    if not Path(name).is_file():
        raise NotFoundError(f"{name} is no model: give default, an ONNX file, or on a site, site")
    try:
        return OtherModel(name, Model(Path(name).read_bytes()))
    except ModelError as error:
        raise InvalidError(f"{name}: {error}") from error
