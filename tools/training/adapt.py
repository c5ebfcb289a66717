"""Adapt the model to a site's own camera and people."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from device.models.load import default_model
from device.pipeline.match.calibration import Calibration
from device.pipeline.match.model import Model
from tools.training.duplicates import Duplicates, SitePalm, find_duplicates
from tools.training.fit import (
    calibrated,
    export,
    fit_forest,
    network_of,
    passes,
    stricter_of,
    tightened,
)
from tools.training.harvest import KnownPalm, harvest
from tools.training.table import Table

LEAST_PEOPLE = 6  # with two images of a palm: fewer leave nobody to check the new forest on
MOST_PEOPLE = 300  # a larger site is sampled, as more would cost time and change nothing
TRUSTED_PEOPLE = 100  # a smaller site's forest may refuse more than the default, but never less
HELD_OUT = 3  # one person in so many


@dataclass(frozen=True)
class Outcome:
    model: Model | None  # None if the default model stays
    duplicates: Duplicates
    summary: str


def adapt(
    palms: Sequence[SitePalm],
    current: Calibration,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Outcome:
    steps, searches = count(1), sum(not palm.distinct for palm in palms)

    def advance() -> None:
        progress(next(steps), searches + min(len(palms), 2 * MOST_PEOPLE))

    duplicates = find_duplicates(palms, advance)
    suspect = {palm for pair in duplicates.pairs for palm in pair}
    fit_for_use = [palm for palm in palms if palm.id not in suspect and len(palm.crops) > 1]
    people = sorted({palm.person for palm in fit_for_use})
    if len(people) < LEAST_PEOPLE:
        need = f"adapting it takes {LEAST_PEOPLE} people with two images of a palm"
        return Outcome(_default(current), duplicates, f"The default forest stays: {need}.")

    people = np.random.default_rng(0).permutation(people)[:MOST_PEOPLE].tolist()
    held_out = set(people[::HELD_OUT])
    fitted, checked = (
        harvest([_split(p) for p in fit_for_use if p.person in who], "site", part, None, advance)
        for part, who in enumerate((set(people) - held_out, held_out))
    )
    model, summary = _choose(fitted, checked, current, len(people) >= TRUSTED_PEOPLE)
    if len(suspect) > max(4, len(palms) // 10):
        summary += " So many duplicates suggest a dirty or faulty camera: check it."
    progress(1, 1)
    return Outcome(model, duplicates, summary)


def _split(palm: SitePalm) -> KnownPalm:
    probes = min(2, len(palm.crops) // 2)
    return KnownPalm(palm.person, palm.crops[:-probes][:3], palm.crops[-probes:])


def _default(calibration: Calibration) -> Model | None:
    """The default forest under a calibration; None if that is just the default model."""
    default = default_model()
    return (
        None if calibration == default.calibration else calibrated(default.to_bytes(), calibration)
    )


def _choose(
    fitted: Table, checked: Table, current: Calibration, trusted: bool
) -> tuple[Model | None, str]:
    calibration = tightened(current, Table.join([fitted, checked]))
    # The default's own comparisons stay in the fit: a site's images, mostly of one session, show
    # nothing of the blur, dust and changed hands to come.
    default = default_model().to_bytes()
    forest = export(fit_forest(Table.join([Table.reference(), fitted])), network_of(default))
    new = calibrated(forest if trusted else stricter_of(forest, default), calibration)
    old = calibrated(default, calibration)
    (new_missed, new_matched), (old_missed, old_matched) = (_errors(m, checked) for m in (new, old))
    members = int(checked["genuine"].sum())
    report = (
        f"on {members} images of palms that it was not fitted on, it missed {new_missed} and "
        f"matched {new_matched} strangers, against {old_missed} and {old_matched} for the default."
    )
    if calibration != current:
        report += " Strangers come closer here than usual, so matching is now stricter."
    if members and new_missed <= old_missed and new_matched <= old_matched:
        return new, f"The new forest is in use: {report}"
    return _default(calibration), f"The new forest is discarded: {report}"


def _errors(model: Model, table: Table) -> tuple[int, int]:
    """How many genuine comparisons fail, and how many strangers' pass."""
    if not len(table):
        return 0, 0
    passed = passes(table, model.votes(table.features), model.calibration)
    return int((table["genuine"] & ~passed).sum()), int((~table["genuine"] & passed).sum())
