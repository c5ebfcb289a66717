"""How a measure at one door has changed, judged by the same people before and now.

Palms differ far more than lenses do, so a change in who comes must not look like one in the door.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from tools.reports.field.history import Column
from tools.reports.field.stats import Groups, share

FEWEST_PEOPLE = 3
# "Now" is the last few days of use, and more of them at a quiet door, until enough people are in.
RECENT_DAYS, MOST_RECENT_DAYS, ENOUGH_PEOPLE = 3, 14, 8
PERIODS = 12  # into which the past is cut, at most
PRIOR_PEOPLE = 8  # the weight of a measure's known spread, beside that of the people at hand


@dataclass(frozen=True)
class Measure:
    """All three are differences of logarithms."""

    spread: float  # of one palm's change between sessions at a good reader
    harmless: float  # the change must be surely larger than this, which weather or season may give
    notable: float  # and seem at least this large


@dataclass(frozen=True)
class Change:
    """The change in a measure, for each person."""

    each: Column

    @property
    def size(self) -> float:
        return float(np.median(self.each))

    @property
    def percent(self) -> int:
        return round(100 * math.expm1(self.size))

    def beyond(self, measure: Measure, sign: int, chance: float) -> bool:
        """A one-sided t test, with people as its trials."""
        people, moved = len(self.each), sign * self.each
        if people < FEWEST_PEOPLE or sign * self.size < measure.notable:
            return False
        freedom = people - 1 + PRIOR_PEOPLE
        variance = (people * moved.var() + PRIOR_PEOPLE * measure.spread**2) / freedom
        t = (moved.mean() - measure.harmless) / math.sqrt(variance / people)
        return bool(stdtr(freedom, -t) < chance)


class Trend:
    """One door's values, reduced to a mean for each person and day."""

    def __init__(self, person: Column, day: Column, values: Column) -> None:
        known = np.isfinite(values)
        person, day = person[known], day[known]
        cells = Groups(day, person)
        self._values, self._day = cells.mean(values[known]), day[cells.first]
        self.people, self._person = np.unique(person[cells.first], return_inverse=True)
        self.days = days = np.unique(day)
        recent, most = RECENT_DAYS, min(len(days) // 2, MOST_RECENT_DAYS)
        while recent < most and np.isfinite(self.means(days[-recent:])).sum() < ENOUGH_PEOPLE:
            recent += 1
        past, self.recent = np.split(days, [len(days) - min(recent, most)])
        self.now = self.means(self.recent if most else days)
        length = max(len(self.recent), math.ceil(len(past) / PERIODS), 1)
        periods = np.array_split(past, max(len(past) // length, 1)) if most else []
        # Oldest first. At a door that people seldom come back to, only the whole past will do.
        self.periods = [one for one in periods if self._comparable(one)]
        if most and not self.periods and self._comparable(past):
            self.periods = [past]

    def means(self, days: Column) -> Column:
        """Each person's mean over a run of days."""
        span = slice(*np.searchsorted(self._day, [days[0], days[-1] + 1]) if len(days) else (0,))
        person, size = self._person[span], len(self.people)
        return share(np.bincount(person, self._values[span], size), np.bincount(person, None, size))

    def change(self, period: Column) -> Change:
        each = self.now - self.means(period)
        return Change(each[~np.isnan(each)])

    def daily(self, period: Column) -> Column:
        """For each of `days`, the median change from a period."""
        return Groups(self._day).quantiles(self._values - self.means(period)[self._person], 0.5)[0]

    def began(self, period: Column, measure: Measure, sign: int) -> int | None:
        """The first day of the change that lasts to the end. None if it has been put right."""
        excess = sign * (self._values - self.means(period)[self._person]) - measure.notable / 2
        day, excess = self._day[~np.isnan(excess)], excess[~np.isnan(excess)]
        if np.median(excess[day >= day[-FEWEST_PEOPLE]]) < 0:
            return None
        days, firsts = np.unique(day, return_index=True)
        return int(days[excess[::-1].cumsum()[::-1][firsts].argmax()])

    def _comparable(self, period: Column) -> bool:
        return len(self.change(period).each) >= FEWEST_PEOPLE
