"""An evaluation's raw scores as CSV, from which every rate can be worked out again."""

import csv
import math
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from tools.evaluation.metrics import UNRANKED, ranks
from tools.evaluation.trial import Trial

Row = tuple[object, ...]


def write_scores(trial: Trial, folder: Path) -> None:
    _write(folder / "images.csv", _images(trial))
    _write(folder / "comparisons.csv", _comparisons(trial))
    _write(folder / "searches.csv", _searches(trial))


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
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
        return f"'{value}"  # or a spreadsheet would run the name as a formula
    return None if value == -math.inf else value
