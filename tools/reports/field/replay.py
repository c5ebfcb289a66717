"""Replays logged bursts, for the errors that another threshold or model would have given."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from device.pipeline.match.burst import Consensus, margin
from tools.logs.lines import Event
from tools.reports.field.history import NOBODY, History
from tools.reports.field.labels import Truth
from tools.reports.field.stats import Figures, bounded

UNKNOWN = "?"
# The log does not say how many frames a burst was allowed, which is 2 to 10.
LEAST_MARGIN, MOST_MARGIN = margin(2), margin(10)

OFFSETS = (-4, -2, -1, 0, 1, 2, 4, 8)  # from the threshold in use; each 1 is ten times the rate


class Frame(NamedTuple):
    """Its best candidate, and the bounds of their score."""

    person: str
    least: float
    most: float


Scorer = Callable[[list[Event], int], list[Frame] | None]  # of a burst's frames and its recipe


def replay(
    frames: Sequence[Frame], runner_up: float, threshold: float, *, whole: bool
) -> str | None:
    """The person, None for nobody, or UNKNOWN. A burst that was decided early is not `whole`."""
    surely, perhaps = Consensus[str](), Consensus[str]()  # on the scores' lower and upper bounds
    for frame in frames:
        may_have_ended = perhaps.enough_passed
        surely.add([(frame.person, frame.least)], threshold, threshold - LEAST_MARGIN)
        perhaps.add([(frame.person, frame.most)], threshold, threshold - MOST_MARGIN)
        if surely.ambiguous and not may_have_ended:
            return None
        if surely.enough_passed:
            contested = perhaps.ambiguous or runner_up >= threshold - MOST_MARGIN
            return UNKNOWN if contested else surely.person
    return None if whole and not perhaps.enough_passed else UNKNOWN


def thresholds(history: History, truth: Truth) -> list[Figures]:
    return [
        {"offset": by} | _replayed(history, truth, _as_logged if by else None, by) for by in OFFSETS
    ]


def with_model(history: History, truth: Truth, name: str, rescore: Scorer) -> Figures:
    return {"model": name} | _replayed(history, truth, rescore, 0)


def _as_logged(frames: list[Event], _: int) -> list[Frame]:
    return [Frame(one["person"], one["score"], one["score"]) for one in frames]


def _replayed(history: History, truth: Truth, score: Scorer | None, offset: int) -> Figures:
    """Of the usable attempts. With no `score`, the door's own answers stand."""
    rows, whole = history.rows, history.has(reasons=["no_match"])
    prints = history.has(reasons=["print"])
    counts: Counter[tuple[bool, str]] = Counter()
    for row in np.flatnonzero(truth.attempts & ~history.has(["retry", "error"])).tolist():
        answer = history.people[rows.person[row]] or None
        if score and not prints[row]:  # no threshold or model would have let a print in
            logged = list(filter(None, history.frames[history.event_id(row)]))
            threshold, runner_up = float(rows.threshold[row]) + offset, float(rows.runner_up[row])
            frames = score(logged, rows.recipe[row])
            answer = UNKNOWN
            if frames is not None:
                answer = replay(frames, runner_up, threshold, whole=whole[row])
        right = answer == (history.people[truth.person[row]] or None)
        outcome = "unknown" if answer == UNKNOWN else "right" if right else "wrong"
        counts[truth.person[row] != NOBODY, outcome] += 1
    return {
        name: bounded(*(counts[mated, outcome] for outcome in ("wrong", "unknown", "right")))
        for name, mated in (("fnir", True), ("fpir", False))
    }
