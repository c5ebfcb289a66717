"""The report's statistics: aggregates of a column by group, rates and their intervals."""

from typing import Any

import numpy as np
from scipy.special import betainc
from scipy.stats import beta, t

from tools.evaluation.rates import Rate
from tools.reports.field.history import Column

Figures = dict[str, Any]
TAIL = 0.025


class Groups:
    """The rows that agree in every key, numbered in the keys' order."""

    def __init__(self, *keys: Column) -> None:
        joint = np.zeros(len(keys[0]), np.int64)
        for key in keys:
            key = key - key.min(initial=0)
            joint = joint * (int(key.max(initial=0)) + 1) + key
        _, self.first, self.of = np.unique(joint, return_index=True, return_inverse=True)

    def __len__(self) -> int:
        return len(self.first)

    def count(self, rows: Column | slice = slice(None)) -> Column:
        return np.bincount(self.of[rows], minlength=len(self))

    def sum(self, values: Column) -> Column:
        return np.bincount(self.of, np.nan_to_num(values), len(self))

    def mean(self, values: Column) -> Column:
        """NaN is left out, and is the answer for a group with nothing else."""
        return share(self.sum(values), self.count(~np.isnan(values)))

    def quantiles(self, values: Column, *levels: float) -> list[Column]:
        """NaN as in `mean`."""
        known = np.flatnonzero(~np.isnan(values))
        known, size = known[np.argsort(values[known])], max(len(known), 1)
        # By group and then by value: a sort of plain integers is several times faster than lexsort.
        order = np.sort(self.of[known] * size + np.arange(len(known))) % size
        ranked = np.append(values[known[order]], np.nan)
        sizes = self.count(known)
        places = (np.where(sizes, sizes.cumsum() - sizes + at * (sizes - 1), -1) for at in levels)
        return [
            (ranked[np.floor(place).astype(int)] + ranked[np.ceil(place).astype(int)]) / 2
            for place in places
        ]


def share(part: Column, whole: Column) -> Column:
    return np.divide(part, whole, out=np.full(len(part), np.nan), where=whole > 0)


def rate_figures(rate: Rate) -> Figures:
    """A count as a rate with its 95% interval, as the JSON gives it. No trials give no rate."""
    low, high = rate.interval()
    known = {"rate": rate.share, "low": low, "high": high}
    return {"count": rate.count, "total": rate.total} | (
        known if rate.total else dict.fromkeys(known)
    )


def bounded(errors: int, unknown: int, right: int) -> Figures:
    """The interval allows for every unknown outcome being an error, or none."""
    total = errors + unknown + right
    most = rate_figures(Rate(errors + unknown, total))
    return rate_figures(Rate(errors, total)) | {"unknown": unknown, "high": most["high"]}


def chance_of_at_least(
    count: Column | float, trials: Column | float, rate: Column | float
) -> Column:
    """The binomial tail. A trial may count in part, which only makes the test more cautious."""
    return np.asarray(betainc(np.maximum(count, 1e-9), trials - count + 1, np.minimum(rate, 1)))


def by_person(failed: Column, who: Column) -> Figures | None:
    """An interval that allows for errors falling on some people more than on others.

    The variance is taken between people. Clopper–Pearson is then applied to the number of
    independent trials that would have that variance (Korn and Graubard's method).
    """
    people, total = Groups(who), len(failed)
    if len(people) < 2 or failed.all() or not failed.any():
        return None
    rate, others = failed.mean(), len(people) - 1
    off = people.count(failed) - rate * people.count()
    variance = (off @ off) / total**2 * len(people) / others
    variance *= (t.ppf(TAIL, others) / t.ppf(TAIL, total - 1)) ** 2
    trials = rate * (1 - rate) / max(variance, rate * (1 - rate) / total)
    errors, right = trials * rate, trials * (1 - rate)
    return {
        "low": float(beta.ppf(TAIL, errors, right + 1)),
        "high": float(beta.ppf(1 - TAIL, errors + 1, right)),
    }
