"""Groups presentations into visits, and infers whose they were, without labels."""

from dataclasses import dataclass

import numpy as np

from tools.reports.field.history import NOBODY, Column, History
from tools.reports.field.stats import Groups

PAUSE = 20  # seconds between two tries of one visit: twice the door's longest delay
# By the score's scale, under one stranger in two comes this near to the threshold at the very
# worst. Of 300 real strangers' images, none came within 9.
NEAR = 5.0
# A palm that the forest doubts scores as low as a stranger's, but stands clear of the next. Of
# those strangers, 99% led by under 0.4.
LEAD = 1.0
SAFE_MARGIN = 6.0  # over the threshold. Whoever has that much gets in, whatever others score.
# Of the sharpness of a door's best tenth, and of its mean that day. No palm in focus had under
# 0.79 and 0.86 of them. The door lets some very blurred frames through, as noise looks like detail.
SMEARED, SMEARED_THAT_DAY = 0.75, 0.82
NO_PALM = ("no_hand", "not_a_palm", "back", "too_brief", "unanswered")  # perhaps a passer-by


@dataclass
class Visits:
    """A visit is one person's tries in a row. The first six have a row for each presentation."""

    visit: Column
    recognised: Column
    unrecognised: Column
    near: Column  # unrecognised, but very like the candidate's palm
    smeared: Column  # unrecognised, and so blurred that it may have been anyone's
    whose: Column  # the person recognised, or probably missed; else NOBODY
    first: Column  # each visit's first row
    last: Column
    person: Column  # whose it was, or NOBODY
    stranger: Column  # whether it had a usable palm that was like nobody's
    member: Column  # whether it had a palm, and was no stranger's

    def any(self, rows: Column) -> Column:
        return self.count(rows) > 0

    def count(self, rows: Column) -> Column:
        return np.bincount(self.visit[rows], minlength=len(self.first))


def pauses(history: History) -> Column:
    """Which rows cannot be a further try of the row before."""
    rows = history.rows
    waited = np.abs(np.diff(rows.time, prepend=-np.inf)) - np.nan_to_num(rows.ms) / 1000
    new_reader = np.diff(rows.reader, prepend=-1) != 0
    return np.asarray((waited > PAUSE) | new_reader | np.roll(rows.person != NOBODY, 1))


def find_visits(history: History, labelled: Column | None = None) -> Visits:
    """`labelled` is whose hand each row was, where a trial tells."""
    rows = history.rows
    recognised = rows.person != NOBODY
    prints = history.has(reasons=["print"])  # these match well, and are no member's miss
    unrecognised = history.has(["refused"]) & ~recognised & ~prints
    near = unrecognised & (rows.score >= rows.threshold - NEAR)
    starts = pauses(history)
    # In a queue, the next hand comes as soon. It is another's unless the refused one was like it.
    decided = np.flatnonzero(recognised | unrecognised)
    before, after = decided[:-1], decided[1:]
    another = recognised[after] & (rows.candidate[before] != rows.person[after])
    starts[before[another] + 1] = True

    visit, first = starts.cumsum() - 1, np.flatnonzero(starts)
    last = np.flatnonzero(np.roll(starts, -1))
    missed = near | (unrecognised & (rows.score - rows.runner_up >= LEAD))
    missed |= unrecognised & (rows.candidate == rows.person[last][visit])
    whose = np.where(missed, rows.candidate, rows.person)
    if labelled is not None:
        told = unrecognised & (labelled != NOBODY)
        whose[told], near[told] = labelled[told], True
    person = np.zeros(len(first), np.int32)
    person[visit[whose != NOBODY]] = whose[whose != NOBODY]  # the last one holds
    nothing = np.zeros(len(first), bool)
    smeared = unrecognised & _smeared(history)
    visits = Visits(
        visit, recognised, unrecognised, near, smeared, whose, first, last, person, *[nothing] * 2
    )
    visits.stranger = visits.any(unrecognised & ~smeared) & (person == NOBODY)
    visits.member = visits.any(~(history.has(["error"], NO_PALM) | prints)) & ~visits.stranger
    return visits


def _smeared(history: History) -> Column:
    """Mark very blurred images, unless members were passing with ease through equally soft ones."""
    rows = history.rows
    passed = np.where(rows.person != NOBODY, rows.sharpness, np.nan)
    doors = Groups(rows.door, rows.recipe)
    days = Groups(rows.door, rows.day)
    easy = np.where(rows.score > rows.threshold + SAFE_MARGIN, passed, np.nan)
    soft = rows.sharpness < SMEARED * doors.quantiles(passed, 0.9)[0][doors.of]
    return np.asarray(soft & ~(rows.sharpness > SMEARED_THAT_DAY * days.mean(easy)[days.of]))
