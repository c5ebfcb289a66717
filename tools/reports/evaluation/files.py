"""The files that `palmgate evaluate --out` writes: a page, JSON, and the raw scores as CSV."""

import csv
import json
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from tools.common.spreadsheets.write import guard
from tools.evaluation import metrics
from tools.evaluation.metrics import UNRANKED, OperatingPoint, ranks
from tools.evaluation.rates import Rate
from tools.evaluation.results import Results, Trial
from tools.reports.evaluation.page import page

PAGE = "report.html"

DET_POINTS = 25

Row = tuple[object, ...]


def write_files(results: Results, folder: Path) -> None:
    for name, rows in (("images", _images), ("comparisons", _comparisons), ("searches", _searches)):
        _write(folder / f"{name}.csv", rows(results.trial))
    (folder / "result.json").write_text(as_json(results) + "\n", "utf-8")
    (folder / PAGE).write_text(page(results), "utf-8", errors="backslashreplace")


def as_json(results: Results) -> str:
    trial, eer, open_set = results.trial, results.eer, results.open_set
    palms = trial.split.palms
    decided = open_set.decided if open_set else None
    document = {
        "folder": str(trial.settings.folder),
        "method": trial.settings.method,
        "as_published": trial.settings.as_published,
        "protocol": trial.split.protocol,
        "seed": trial.settings.seed,
        "palms": len(palms),
        "people": len({palm.person for palm in palms}),
        "enroll": max(len(palm.enrolled) for palm in palms),
        "enrolled_images": sum(len(palm.enrolled) for palm in palms),
        "probes": len(trial.probes),
        "rank1": results.cmc[0].share,
        "cmc": [{"rank": k, **_rate(rate)} for k, rate in enumerate(results.cmc, 1)],
        "eer": eer.mean if eer else None,
        "eer_interval": eer.span() if eer else None,
        "eer_point": _point(eer, "fmr", "fnmr"),
        "det": _det(results),
        "fnmr_at_fmr": {f: _point(p, "fmr", "fnmr") for f, p in results.fnmr_at_fmr.items()},
        "fnir_at_fpir": open_set
        and {f: _point(p, "fpir", "fnir") for f, p in open_set.fnir_at_fpir.items()},
        "as_shipped": decided and {"fpir": _rate(decided[0]), "fnir": _rate(decided[1])},
        "failure_to_acquire": _rate(results.failure_to_acquire),
        "failure_to_enrol": _rate(results.failure_to_enrol),
        "not_acquired": {shot.image.name: shot.failure for shot in trial.failures},
        "unreadable": trial.unreadable,
        "unlabelled": trial.listing.unlabelled,
        "too_few_images": trial.split.too_few,
        "notes": results.notes,
    }
    return json.dumps(document, allow_nan=False)


def _rate(rate: Rate) -> dict[str, Any]:
    counts = {"count": rate.count, "total": rate.total}
    return {"rate": rate.share, **counts, "interval": rate.interval()}


def _point(point: OperatingPoint | None, false: str, miss: str) -> dict[str, Any] | None:
    if point is None:
        return None
    threshold = point.threshold if abs(point.threshold) < 1e300 else None  # below every score
    rates = {false: _rate(point.false_positives), miss: _rate(point.false_negatives)}
    return {"threshold": threshold, **rates}


def _det(results: Results) -> list[dict[str, Any] | None]:
    points = {
        point.threshold: point
        for fmr in np.geomspace(1e-4, 0.5, DET_POINTS)
        if (point := metrics.at_false_positive_rate(results.mated, results.non_mated, fmr))
    }
    return [_point(point, "fmr", "fnmr") for point in points.values()]


def _images(trial: Trial) -> Iterator[Row]:
    yield "image", "palm", "person", "session", "role", "failure"
    enrolled = [shot for shots in trial.enrolled for shot in shots]
    for role, shots in (("enrolled", enrolled), ("probe", trial.probes)):
        for shot in shots:
            image = shot.image
            yield image.name, image.palm, image.person, image.session, role, shot.failure


def _comparisons(trial: Trial) -> Iterator[Row]:
    yield "probe", "palm", "mated", "score"
    pairs = trial.comparisons
    columns = pairs.probes, pairs.palms, pairs.mated, pairs.scores
    for probe, palm, mated, score in zip(*columns, strict=True):
        yield trial.probes[probe].image.name, trial.split.palms[palm].name, int(mated), float(score)


def _searches(trial: Trial) -> Iterator[Row]:
    yield "gallery", "probe", "mated", "rank", "own_score", "best_palm", "best_score", "matched"
    for name, gallery in zip(("all", "half1", "half2"), (trial.closed, *trial.open), strict=False):
        for probe, (shot, scores) in enumerate(zip(trial.probes, gallery.scores, strict=True)):
            own = np.flatnonzero(gallery.palms == shot.palm)
            rank = ranks(scores[None], own)[0] if len(own) else UNRANKED
            best = trial.split.palms[gallery.palms[scores.argmax()]].name
            yield (
                name,
                shot.image.name,
                len(own),
                None if rank == UNRANKED else rank,
                float(scores[own[0]]) if len(own) else None,
                best if np.isfinite(scores.max()) else None,
                float(scores.max()),
                None if gallery.matched is None else int(gallery.matched[probe]),
            )


def _write(path: Path, rows: Iterable[Row]) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        csv.writer(file).writerows(map(_cell, row) for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, str):
        return guard(value)
    return None if value == -math.inf else value
