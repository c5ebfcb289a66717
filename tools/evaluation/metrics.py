"""The error rates of ISO/IEC 19795-1, as functions of score arrays.

A higher score is stronger evidence, and a comparison matches when its score is at or above the
threshold. A score of minus infinity means that no comparison was made.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tools.evaluation.rates import Rate

Scores = NDArray[np.float64]
Indices = NDArray[np.int64]

UNRANKED = np.iinfo(np.int64).max


@dataclass(frozen=True)
class OperatingPoint:
    """FMR and FNMR for comparisons, or FPIR and FNIR for searches, at one threshold."""

    threshold: float
    false_positives: Rate
    false_negatives: Rate

    @property
    def mean(self) -> float:
        return (self.false_positives.share + self.false_negatives.share) / 2

    def span(self) -> tuple[float, float]:
        """The narrowest interval that holds both rates' intervals."""
        bounds = (*self.false_positives.interval(), *self.false_negatives.interval())
        return min(bounds), max(bounds)


def trials_needed(rate: float) -> int:
    """The rule of three: fewer trials cannot show so low a rate, even with no error."""
    return math.ceil(round(3 / rate, 6))


def ranks(scores: Scores, mates: Indices) -> Indices:
    """Where each probe's own palm stands in its row, from 1. A tie counts against it."""
    own = scores[np.arange(len(mates)), mates]
    return np.where(np.isneginf(own), UNRANKED, (scores >= own[:, None]).sum(axis=1))


def cmc(mate_ranks: Indices, deepest: int) -> list[Rate]:
    """The identification rate at ranks 1 to `deepest`."""
    return [Rate(int((mate_ranks <= k).sum()), len(mate_ranks)) for k in range(1, deepest + 1)]


def det(mated: Scores, non_mated: Scores) -> tuple[Scores, Indices, Indices]:
    """Every threshold, rising, with its counts of false matches and of false non-matches."""
    distinct = np.unique(np.concatenate([mated, non_mated]))
    thresholds = np.append(distinct, np.nextafter(distinct[-1], np.inf))
    false_matches = len(non_mated) - np.searchsorted(np.sort(non_mated), thresholds)
    return thresholds, false_matches, np.searchsorted(np.sort(mated), thresholds)


def equal_error(mated: Scores, non_mated: Scores) -> OperatingPoint | None:
    """The point where FMR and FNMR are closest. Its `mean` is the EER."""
    if not len(mated) or not len(non_mated):
        return None
    thresholds, false_matches, false_non_matches = det(mated, non_mated)
    at = np.abs(false_matches / len(non_mated) - false_non_matches / len(mated)).argmin()
    return OperatingPoint(
        float(thresholds[at]),
        Rate(int(false_matches[at]), len(non_mated)),
        Rate(int(false_non_matches[at]), len(mated)),
    )


def at_false_positive_rate(mated: Scores, non_mated: Scores, rate: float) -> OperatingPoint | None:
    """The lowest threshold that keeps within `rate`, or None if the sample cannot support it.

    For FNIR at an FPIR, give each stranger's best score, and each mated search's score where its
    own palm came first and minus infinity where it did not.
    """
    if len(non_mated) < trials_needed(rate) or not len(mated):
        return None
    allowed = math.floor(round(rate * len(non_mated), 6))
    threshold = np.nextafter(np.sort(non_mated)[-allowed - 1], np.inf)
    return OperatingPoint(
        float(threshold),
        Rate(int((non_mated >= threshold).sum()), len(non_mated)),
        Rate(int((mated < threshold).sum()), len(mated)),
    )
