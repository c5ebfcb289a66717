"""True error rates of a labelled trial, in the terms of ISO/IEC 19795."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
from scipy.stats import fisher_exact

from tools.common.names import name_some
from tools.evaluation.rates import Rate
from tools.reports.field.finding import Action, Finding, Step
from tools.reports.field.history import NOBODY, Column, History
from tools.reports.field.labels import Truth
from tools.reports.field.replay import thresholds, with_model
from tools.reports.field.stats import Figures, by_person, rate_figures
from tools.reports.field.visits import pauses

if TYPE_CHECKING:
    from tools.reports.field.other_model import OtherModel

# The standard's FNIR and FPIR are of transactions. Those of attempts are what a threshold moves.
RATES = {
    "transaction_fnir": "FNIR: members' transactions that failed, after all tries",
    "transaction_fpir": "FPIR: strangers' transactions that ended as a member",
    "failure_to_acquire": "Failure to acquire: attempts with no usable palm",
    "fnir": "Members' usable attempts not recognised as them",
    "misidentified": "Members' usable attempts taken for someone else",
    "fpir": "Strangers' usable attempts taken for a member",
}
UNEVEN = 0.01  # the chance below which labels are said to favour some outcome
LISTED = 200  # wrong events, at most


class Trial:
    def __init__(self, history: History, truth: Truth) -> None:
        self.history, self.truth, rows = history, truth, history.rows
        self.usable = ~history.has(["retry", "error"])
        self.recognised = rows.person != NOBODY
        self.mated, self.strange = truth.person != NOBODY, truth.stranger != 0
        self.wrong = truth.attempts & self.recognised & (rows.person != truth.person)
        self.missed = self.mated & (rows.person != truth.person)
        self.who = truth.person - truth.stranger  # a number for each, or 0
        ends = self._ends()
        self.counted = {  # each rate's trials, and which of them are errors
            "transaction_fnir": (self.mated & ends, self.missed),
            "transaction_fpir": (self.strange & ends, self.wrong),
            "failure_to_acquire": (truth.attempts, ~self.usable),
            "fnir": (self.mated & self.usable, self.missed),
            "misidentified": (self.mated & self.usable, self.wrong),
            "fpir": (self.strange & self.usable, self.wrong),
        }

    def figures(self, others: Sequence["OtherModel"]) -> Figures:
        history, rows, attempts = self.history, self.history.rows, self.truth.attempts
        coverage = {
            name: Rate(int((kind & attempts).sum()), int((kind & ~self.truth.no_attempt).sum()))
            for name, kind in self._outcomes().items()
        }
        errors = np.flatnonzero(self.wrong | (self.missed & self.usable))
        errors = errors[np.argsort(~self.wrong[errors], kind="stable")]
        return {
            "attempts": int(attempts.sum()),
            "members": len(np.unique(self.truth.person[self.mated])),
            "strangers": len(np.unique(self.truth.stranger[self.strange])),
            "labelled": {name: rate_figures(rate) for name, rate in coverage.items()},
            "rates": self.rates(attempts),
            "reweighted": self._reweighted(coverage),
            "doors": {
                history.doors[door]: self.rates(rows.door == door)
                for door in np.unique(rows.door[attempts])
            },
            "models": {
                history.models[model]: self.rates(rows.model == model)
                for model in np.unique(rows.model[attempts])
            },
            "thresholds": thresholds(history, self.truth),
            "other_models": [
                with_model(history, self.truth, one.name, one.rescore) for one in others
            ],
            "errors": [self._error(row) for row in errors[:LISTED]],
            "notes": list(self._notes(coverage)),
        }

    def rates(self, among: Column) -> Figures:
        rates, chosen = {}, np.flatnonzero(among & self.truth.attempts)
        for name, (trials, failed) in self.counted.items():
            rows = chosen[trials[chosen]]
            rates[name] = rate_figures(Rate(int(failed[rows].sum()), len(rows)))
            rates[name]["by_person"] = by_person(failed[rows], self.who[rows])
        return rates

    def findings(self) -> Iterator[Finding]:
        history, rows = self.history, self.history.rows
        for door in np.unique(rows.door[self.wrong]):
            found, name = np.flatnonzero(self.wrong & (rows.door == door)), history.doors[door]
            events = ", ".join(map(history.event_id, found[:3]))
            why = f"Labelled attempts taken for the wrong person: {len(found):,}, such as {events}."
            action = Action(
                "Check those labels first. If they are right, see that the person it named was "
                "enrolled with their own hands, and that no palm is enrolled under two names. "
                "Do not rely on this door alone meanwhile.",
                Step.FIND_DOUBLES,
            )
            yield Finding("false_match", f"{name} recognised the wrong person", why, action, name)

    def _outcomes(self) -> dict[str, Column]:
        unrecognised = self.usable & ~self.recognised
        return {"recognised": self.recognised, "unrecognised": unrecognised, "retry": ~self.usable}

    def _ends(self) -> Column:
        """The last attempt of each transaction that is known to be labelled whole."""
        kept = np.flatnonzero(~self.truth.no_attempt)
        run, who = pauses(self.history).cumsum()[kept], self.who[kept]
        starts = (np.diff(run, prepend=-1) != 0) | (np.diff(who, prepend=0) != 0)
        ends = np.zeros(len(self.who), bool)
        ends[kept] = np.roll(starts, -1) & ~np.isin(run, run[who == 0])
        return ends

    def _reweighted(self, coverage: dict[str, Rate]) -> Figures | None:
        """As if each outcome had been labelled as often as the others."""
        if not _uneven(coverage) or any(
            rate.total and not rate.count for rate in coverage.values()
        ):
            return None
        weight = np.zeros(len(self.usable))
        for name, kind in self._outcomes().items():
            weight[kind] = 1 / (coverage[name].share or 1)
        return {
            name: float(weight[trials & failed].sum() / weight[trials].sum())
            if trials.any()
            else None
            for name, (trials, failed) in self.counted.items()
            if name in ("failure_to_acquire", "fnir", "fpir")
        }

    def _error(self, row: int) -> Figures:
        history, rows = self.history, self.history.rows
        who = self.truth.outsiders.get(row, self.truth.person[row])
        return {
            "event": history.event_id(row),
            "door": history.doors[rows.door[row]],
            "who": history.display_name(who) or "stranger",
            "taken_for": history.display_name(rows.person[row]) or None,
        }

    def _notes(self, coverage: dict[str, Rate]) -> Iterator[str]:
        history, rows, truth = self.history, self.history.rows, self.truth
        overall = sum(coverage.values(), Rate(0, 0))
        if overall.count < overall.total:
            yield (
                f"{overall.count:,} of {overall.total:,} attempts are labelled. The rates hold for "
                "the rest only if those were chosen without regard to what happened. "
                "A transaction counts only if no attempt next to it lacks a label."
            )
        if _uneven(coverage):
            parts = (f"{rate.share:.0%} of {name}" for name, rate in coverage.items() if rate.total)
            yield f"The rates are biased: labels cover {', '.join(parts)} attempts."
        if not (self.strange & self.usable).any():
            yield "No stranger's attempt is labelled, so the trial says nothing of false accepts."
        if truth.unmatched:
            yield f"Labels of events that are no presentation in these logs: {truth.unmatched:,}."
        if truth.unsure:
            yield f"Left out, as their person is erased or their id used twice: {truth.unsure:,}."
        if truth.outsiders:
            cases = dict.fromkeys(
                f"{history.display_name(person)} at {history.doors[rows.door[row]]}"
                for row, person in truth.outsiders.items()
            )
            yield (
                f"Attempts by members whom that door did not admit at the time count as "
                f"strangers', not as misses: {len(truth.outsiders):,}, by {name_some(list(cases))}."
            )
        size = len(history.people)
        pairs = rows.door.astype(np.int64) * size
        unseen = np.setdiff1d((pairs + truth.person)[self.mated], pairs + rows.candidate)
        if len(unseen):
            door, person = divmod(int(unseen[0]), size)
            yield (
                f"{history.display_name(person)} is labelled at {history.doors[door]} but was "
                f"never the best candidate there (such cases: {len(unseen):,}). "
                "They count as misses. "
                'Someone who is not enrolled for a door should be labelled "stranger".'
            )


def _uneven(coverage: dict[str, Rate]) -> bool:
    overall = sum(coverage.values(), Rate(0, 0))
    for rate in coverage.values():
        labelled, total = overall.count - rate.count, overall.total - rate.total
        table = [[rate.count, rate.total - rate.count], [labelled, total - labelled]]
        if fisher_exact(table).pvalue < UNEVEN / len(coverage):
            return True
    return False
