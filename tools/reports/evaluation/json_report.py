"""An evaluation as one JSON object. docs/evaluate.md lists the keys."""

import json
from typing import Any

import numpy as np

from tools.evaluation import metrics
from tools.evaluation.metrics import OperatingPoint
from tools.evaluation.rates import Rate
from tools.evaluation.results import Results

DET_POINTS = 25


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
