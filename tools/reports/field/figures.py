"""The figures of a door's day, of a door, or of the whole site."""

import math

import numpy as np

from tools.reports.field.history import ERASED_PERSON, History
from tools.reports.field.stats import Figures, Groups
from tools.reports.field.visits import Visits

COUNTS = (
    *("presentations", "visits", "people", "granted", "observed_only"),
    *("member_visits", "first_try", "gave_up", "stranger_visits"),
)
MEASURES = (
    "seconds_to_open",
    "seconds_to_open_95",
    "margin",
    "margin_10",
    "sharpness",
    "brightness",
)
REASONS = {"retries": "retry", "refusals": "refused", "errors": "error"}


def figures(history: History, visits: Visits, groups: Groups) -> list[Figures]:
    """The figures of each group of presentations. A visit counts in the group of its first."""
    # The palm has done its part in both, whichever of two factors came first.
    rows, granted = history.rows, history.has(["granted", "awaiting_second_factor"])
    first, last = visits.first, visits.last
    seconds = np.full(len(granted), np.nan)
    waited = np.abs(rows.time[last] - rows.time[first]) + rows.ms[first] / 1000
    seconds[first] = np.where(granted[last], waited, np.nan)
    known = visits.whose >= ERASED_PERSON
    margin = np.where(known, rows.score - rows.threshold, np.nan)
    named = rows.person > ERASED_PERSON
    people = Groups(groups.of[named], rows.person[named]).first
    counts = {
        "presentations": groups.count(),
        "visits": groups.count(first),
        "people": np.bincount(groups.of[named][people], minlength=len(groups)),
        "granted": groups.count(granted),
        "observed_only": groups.count(rows.observing),
        "member_visits": groups.count(first[visits.member]),
        "first_try": groups.count(first[visits.recognised[first]]),
        "gave_up": groups.count(first[visits.member & ~visits.recognised[last]]),
        "stranger_visits": groups.count(first[visits.stranger]),
    }
    measures = (
        *groups.quantiles(seconds, 0.5, 0.95),
        *groups.quantiles(margin, 0.5, 0.1),
        *groups.quantiles(rows.sharpness, 0.5),
        *groups.quantiles(rows.brightness, 0.5),
    )
    columns = {key: counts[key].tolist() for key in COUNTS}
    for key, column in zip(MEASURES, measures, strict=True):
        columns[key] = list(map(rounded, column.tolist()))
    each: list[Figures] = [
        dict(zip(columns, values, strict=True)) | {key: {} for key in REASONS}
        for values in zip(*columns.values(), strict=True)
    ]
    for key, decision in REASONS.items():
        for outcome, (decided, reason) in enumerate(history.outcomes):
            if decided == decision:
                found = groups.count(rows.outcome == outcome)
                for group in np.flatnonzero(found):
                    each[group][key][reason] = int(found[group])
    return each


def empty_figures() -> Figures:
    """The figures of a day, or a door, with no presentation."""
    return dict.fromkeys(COUNTS, 0) | dict.fromkeys(MEASURES) | {key: {} for key in REASONS}


def rounded(value: float) -> float | None:
    return round(value, 3) if math.isfinite(value) else None
