"""Who should enrol again: people who do much worse than others at the same doors and times."""

import numpy as np

from tools.reports.field.finding import CHANCE, Action, Finding, Step
from tools.reports.field.history import ERASED_PERSON, Column, History
from tools.reports.field.stats import Groups, chance_of_at_least, share
from tools.reports.field.visits import SAFE_MARGIN, Visits

FEWEST_PEOPLE = 3  # at a door, for their median to say what is usual there
# Of the usual score. The weakest of 40 well enrolled Tongji palms had 0.67 of it, and palms
# enrolled from one blurred image had 0.5.
WEAK, WEAK_IF_REFUSED = 0.55, 0.75
LEAST_RATE = 0.05  # of poor days, that anyone may have with a plaster or a wet hand
WINDOWS = (7, 30)  # a person's last days of use: a hand may have changed, or always have been weak
RECOVERED_DAYS = 2  # good days at the end


def weak_enrolments(history: History, visits: Visits, in_order: Column) -> list[Finding]:
    """`in_order` marks the rows from a door whose images were good."""
    rows = history.rows
    tried = np.flatnonzero(
        (visits.whose > ERASED_PERSON) & np.isfinite(rows.score) & ~visits.smeared
    )
    tried = tried[np.diff(visits.visit[tried], prepend=-1) != 0]  # later tries follow failures
    tried = _not_anothers(history, visits, tried[in_order[tried]])
    person, score, refused = visits.whose[tried], rows.score[tried], visits.unrecognised[tried]
    usual, place = _usual(history, tried, person, score)
    weak = score < np.where(refused, WEAK_IF_REFUSED, WEAK) * usual
    poor = weak & (score < rows.threshold[tried] + SAFE_MARGIN)

    # How often the others are poor there, without the weak, who would cover for one another.
    everyone, places, own = Groups(person), Groups(place), Groups(place, person)
    peer = everyone.mean(poor.astype(float))[everyone.of] < 0.5
    others = share(
        places.count(peer & poor)[places.of] - own.count(peer & poor)[own.of],
        places.count(peer)[places.of] - own.count(peer)[own.of],
    )
    # A day is one trial: its visits share the state of the hand.
    days = Groups(person, rows.day[tried])
    poor_day = days.mean(np.where(np.isnan(usual), np.nan, poor))
    people, expected = Groups(person[days.first]), days.mean(others)
    ago = people.count().cumsum()[people.of] - 1 - np.arange(len(days))
    chance, window = np.ones(len(people)), np.zeros(len(people), int)
    for length in WINDOWS:
        within = (ago < length) & ~np.isnan(poor_day)
        rate = np.fmax(2 * people.mean(np.where(within, expected, np.nan)), LEAST_RATE)
        tail = chance_of_at_least(people.sum(poor_day * within), people.count(within), rate)
        window[tail < chance], chance = length, np.minimum(tail, chance)
    cured = people.sum(poor_day * (ago < RECOVERED_DAYS)) == 0
    findings = []
    for one in np.flatnonzero((chance < CHANCE / len(WINDOWS) / max(len(people), 1)) & ~cured):
        their_days = (people.of == one) & (ago < window[one])
        theirs = their_days[days.of]
        who = int(person[theirs][0])
        failed = f"Of {theirs.sum()} first tries that seem theirs, {refused[theirs].sum()} failed."
        why = (
            f"On {their_days.sum()} days their palm scored about {np.median(score[theirs]):.1f}, "
            f"where {np.median(rows.threshold[tried][theirs]):.1f} is needed and others at the "
            f"same doors score {np.nanmedian(usual[theirs]):.1f}. "
        ) + (failed if refused[theirs].any() else "They still get in, with little to spare.")
        findings.append(_enrol_again(history, who, why))
    return findings


def _enrol_again(history: History, person: int, why: str) -> Finding:
    shown = history.people[person]
    action = Action("Take their hands again, at a door that they use.", Step.ENROL_AGAIN)
    return Finding(
        "enrolment", f"Re-enrol {history.display_name(person)}", why, action, person=shown
    )


def _not_anothers(history: History, visits: Visits, tried: Column) -> Column:
    """A faint likeness to someone who got in that day is more likely a stranger's."""
    days = Groups(visits.whose[tried], history.rows.day[tried])
    got_in = days.count(visits.recognised[tried])[days.of] > 0
    return np.asarray(tried[visits.recognised[tried] | visits.near[tried] | ~got_in])


def _usual(history: History, tried: Column, person: Column, score: Column) -> tuple[Column, Column]:
    """The median person's score at that door with that model, and the number of that setting.

    It is of the same day, or where too few people came, of the same week or of any time.
    """
    rows = history.rows
    setting = Groups(rows.door[tried], rows.model[tried]).of
    day = rows.day[tried] - rows.day.min(initial=0)
    usual = np.full(len(tried), np.nan)
    for period in (day, day // 7, day * 0):
        if np.isnan(usual).any():
            own = Groups(setting, period, person)
            cells = Groups(setting[own.first], period[own.first])
            median = cells.quantiles(own.mean(score), 0.5)[0]
            median[cells.count() < FEWEST_PEOPLE] = np.nan
            usual = np.where(np.isnan(usual), median[cells.of][own.of], usual)
    return usual, Groups(setting, day // 7).of
