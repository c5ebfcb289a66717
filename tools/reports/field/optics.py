"""Finds dirty lenses, changed light, badly placed readers and falling scores."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from tools.evaluation.rates import Rate
from tools.reports.field.finding import CHANCE, Action, Finding, Step
from tools.reports.field.history import ERASED_PERSON, NOBODY, Column, History, show_day
from tools.reports.field.stats import Groups
from tools.reports.field.trend import MOST_RECENT_DAYS, PERIODS, RECENT_DAYS, Change, Measure, Trend
from tools.reports.field.visits import Visits

# The spreads are of 40 Tongji palms between sessions two months apart, over which all of them
# together changed by 1% in sharpness and 7% in brightness.
SHARPNESS = Measure(spread=0.05, harmless=0.06, notable=0.12)  # notable: a blur of 0.8 px
BRIGHTNESS = Measure(spread=0.21, harmless=0.10, notable=0.22)  # notable: 60% of the light
SCORE = Measure(spread=0.13, harmless=0.15, notable=0.30)
ANOTHER_CAMERA = Measure(spread=0.05, harmless=0.12, notable=0.22)  # no two are set up alike
DIM_SOFTENS = 0.22  # of sharpness, at most, as a camera smooths away the noise of a dim image
BRIGHTER_WITHIN = 30  # days; more light does no harm that is not seen by then
LEAST_LOGGED = 0.001
STEEPEST = 3  # power of the width that a measure may follow; light falls off with the square

CLEAN = Action(
    "Wipe the window and the lens. If that does not help, test the focus.", Step.SELFTEST
)
RELIGHT = Action(
    "Look at the ring light, its supply and any new shade or lamp, and test the reader. "
    "If the change was meant, begin the report after that day.",
    Step.SELFTEST,
)

MORE = 0.15  # of the visits, surely, beyond the usual share: doors differ in who uses them
ENOUGH_VISITS = 30
SPELL = 600  # seconds within which visits that end with nobody recognised may be one person's
CAUSES = {  # in the order of blame: in the dark, a hand is blurred and misplaced too
    "light": (
        ("too_dark", "glare", "daylight"),
        "Check the light at",
        "too little or too much light",
        Action(f"Shade it from the sun. {RELIGHT.text}", RELIGHT.step),
    ),
    "lens": (("blurred",), "Clean the lens at", "blur", CLEAN),
    "placement": (
        ("too_far", "too_close", "off_centre", "tilted"),
        *("Check the reader's position at", "a badly placed hand"),
        Action(
            "See if the reader has been turned or is hard to reach, and show where a hand belongs."
        ),
    ),
}


@dataclass
class Optics:
    """One door's trends, and what they show."""

    door: str
    sharpness: Trend
    brightness: Trend
    score: Trend
    dated: bool  # whether its days are true ones
    findings: list[Finding] = field(default_factory=list)
    changed_from: float = np.inf  # the first day of any finding
    poor_from: float = np.inf  # and of one that its scores' own trend cannot show

    def find(self, kind: str, title: str, why: str, action: Action, day: int) -> None:
        since = show_day(day) if self.dated and day > self.sharpness.days.min(initial=day) else None
        self.findings.append(Finding(kind, title, why, action, self.door, since=since))
        self.changed_from = min(self.changed_from, day)

    def in_order(self, days: Column) -> Column:
        """On which of these days its images were good enough to judge their owners by."""
        blurred = _days_when(self.sharpness, lambda change: change < -SHARPNESS.notable)
        unharmed = _days_when(self.score, lambda change: change > -SCORE.harmless)
        suspect = (days >= self.changed_from) | np.isin(days, blurred)
        return np.asarray((days < self.poor_from) & (~suspect | np.isin(days, unharmed)))

    def has(self, kind: str) -> bool:
        return any(finding.kind == kind for finding in self.findings)


def examine(history: History, visits: Visits) -> list[Optics]:
    doors = [_trends(history, visits, door) for door in range(len(history.doors))]
    chance = CHANCE / max(len(doors), 1)
    for door in doors:
        _light(door, chance / 2)
        _lens(door, chance / (PERIODS + 1))
    _softer_than_others(doors, len(history.people), chance / 2)
    drifts = [drift(door.score) for door in doors]
    for at, (door, change) in enumerate(zip(doors, drifts, strict=True)):
        if change and not door.findings:
            others = [one.size for one in drifts[:at] + drifts[at + 1 :] if one]
            _scores(door, change, min(float(np.median(others or [0])), 0), chance)
    _retries(history, visits, doors)
    return doors


def drift(trend: Trend) -> Change | None:
    return trend.change(trend.periods[0]) if trend.periods else None


def _days_when(trend: Trend, chosen: Callable[[Column], Column]) -> Column:
    return trend.days[chosen(trend.daily(trend.periods[0])) if trend.periods else slice(0)]


def _trends(history: History, visits: Visits, door: int) -> Optics:
    rows, span = history.rows, history.span(door)
    known = span.start + np.flatnonzero(visits.whose[span] > ERASED_PERSON)
    # Another recipe crops otherwise, and another model scores otherwise.
    known = known[rows.recipe[known] == rows.recipe[known[-1:]]]
    person, day, same_model = visits.whose[known], rows.day[known], rows.model[known]
    same_model = same_model == same_model[-1:]
    sharpness, brightness, width = (
        np.log(np.where(column[known] > LEAST_LOGGED, column[known], np.nan))
        for column in (rows.sharpness, rows.brightness, rows.width)
    )
    score = np.log(np.maximum(rows.score[known], 1))
    score[~same_model | visits.smeared[known]] = np.nan
    weeks = Groups(person, (day - day.min(initial=0)) // 7)
    return Optics(
        history.doors[door],
        Trend(person, day, _at_one_distance(sharpness, width, weeks)),
        Trend(person, day, _at_one_distance(brightness, width, weeks)),
        Trend(person, day, score),
        dated=bool(len(known)) and rows.trusted[known].mean() > 0.5,
    )


def _at_one_distance(values: Column, width: Column, weeks: Groups) -> Column:
    """A nearer hand is wider and brighter. How much is learnt from each person's own week."""
    x, y = (np.nan_to_num(one - weeks.mean(one)[weeks.of]) for one in (width, values))
    slope = x @ y / (x @ x + 0.01)  # and stays near 0 where the distance hardly varies
    usual = np.nanmedian(width) if np.isfinite(width).any() else 0
    return np.asarray(values - np.clip(slope, -STEEPEST, STEEPEST) * np.nan_to_num(width - usual))


def _light(door: Optics, chance: float) -> None:
    trend = door.brightness
    if not trend.periods:
        return
    first = trend.periods[0]
    month = [one for one in trend.periods if one[-1] > trend.days[-1] - BRIGHTER_WITHIN]
    for sign, word, periods in ((-1, "dimmer", [first]), (1, "brighter", [first, *month[:1]])):
        shown = all(trend.change(one).beyond(BRIGHTNESS, sign, chance) for one in periods)
        if shown and (day := trend.began(first, BRIGHTNESS, sign)) is not None:
            change = trend.change(first)
            why = (
                f"The same {len(change.each)} people's palms look {abs(change.percent)}% {word} "
                "here than they did at first."
            )
            door.find("light", f"Check the light at {door.door}", why, RELIGHT, day)


def _lens(door: Optics, chance: float) -> None:
    """Compare with every earlier period, since the lens may have been dirty in the first."""
    trend = door.sharpness
    for period in sorted(trend.periods, key=lambda period: trend.change(period).size):
        change = trend.change(period)
        explained = door.has("light") and change.size > -DIM_SOFTENS
        if explained or not change.beyond(SHARPNESS, -1, chance):
            continue
        if (day := trend.began(period, SHARPNESS, -1)) is not None:
            why = (
                f"The same {len(change.each)} people's palms are {-change.percent}% less sharp "
                "here than they used to be."
            )
            door.find("lens", f"Clean the lens at {door.door}", why, CLEAN, day)
        return


def _softer_than_others(doors: list[Optics], people: int, chance: float) -> None:
    """For a lens that has been dirty, or out of focus, for as long as there are logs."""
    trends = [door.sharpness for door in doors]
    total, seen = np.zeros(people), np.zeros(people)
    for trend in trends:
        total[trend.people] += np.nan_to_num(trend.now)
        seen[trend.people] += ~np.isnan(trend.now)
    for door, trend in zip(doors, trends, strict=True):
        both = ~np.isnan(trend.now) & (seen[trend.people] > 1)
        here, who = trend.now[both], trend.people[both]
        elsewhere = (total[who] - here) / (seen[who] - 1)
        change = Change(here - elsewhere)
        if door.findings or not change.beyond(ANOTHER_CAMERA, -1, chance):
            continue
        latest = trend.means(trend.days[-1:])[both] - elsewhere
        if (latest < -ANOTHER_CAMERA.notable / 2).sum() >= np.isfinite(latest).sum() / 2:
            why = (
                f"The same {len(here)} people's palms are {-change.percent}% less sharp here "
                "than at the other doors."
            )
            door.find("lens", f"Clean the lens at {door.door}", why, CLEAN, int(trend.days[0]))
            door.poor_from = -np.inf


def _scores(door: Optics, change: Change, elsewhere: float, chance: float) -> None:
    """What all doors share is the season, or palms growing unlike their enrolment."""
    if not Change(change.each - elsewhere).beyond(SCORE, -1, chance):
        return
    if (day := door.score.began(door.score.periods[0], SCORE, -1)) is not None:
        why = (
            f"The same {len(change.each)} people score {-change.percent}% lower here than at "
            "first, with the same model, though sharpness and light have not clearly changed."
        )
        action = "Look for scratches or spots on the window, and whether the reader has been moved."
        door.find("scores", f"Scores are falling at {door.door}", why, Action(action), day)


def _retries(history: History, visits: Visits, doors: list[Optics]) -> None:
    """Find doors that ask for another try far more than they did, or than the others do.

    A lens or a light can be so bad that no palm is usable, and then only this shows it.
    """
    rows, kept = history.rows, visits.member | visits.stranger
    first, person = visits.first[kept], visits.person[kept]
    spell = np.where(person == NOBODY, rows.time[first] % 86400 // SPELL, -1).astype(int) + 1
    # One trial for each person and day, so that one clumsy regular is not a crowd.
    trials = Groups(rows.door[first], rows.day[first], person, spell)
    door, day = rows.door[first][trials.first], rows.day[first][trials.first]
    edges = np.searchsorted(door, np.arange(len(doors) + 1))
    spans = list(map(slice, edges, edges[1:]))
    recent = np.concatenate([_recent(day[span]) for span in spans] or [np.zeros(0, bool)])
    confidence = 1 - CHANCE / (2 * len(CAUSES) * max(len(doors), 1))
    for kind, (reasons, title, cause, action) in CAUSES.items():
        hit = history.has(reasons=reasons) | (visits.smeared & (kind == "lens"))
        hit = visits.any(hit)[kept][trials.first]
        everywhere = _rate(hit[recent])
        for optics, span in zip(doors, spans, strict=True):
            now, past = _rate(hit[span][recent[span]]), _rate(hit[span][~recent[span]])
            if optics.findings or now.share < MORE:
                continue
            others = Rate(everywhere.count - now.count, everywhere.total - now.total)
            latest = _rate(hit[span][day[span] == day[span][-1]])
            for usual, where in ((past, "before"), (others, "at the other doors")):
                sure = now.interval(confidence)[0] - usual.interval(confidence)[1] > MORE
                if sure and latest.share > usual.share + MORE:
                    why = (
                        f"Lately {now.share:.0%} of visits here needed another try because of "
                        f"{cause}, against {usual.share:.0%} {where}."
                    )
                    began = _began(day[span], hit[span], usual.share + MORE)
                    optics.find(kind, f"{title} {optics.door}", why, action, began)
                    optics.poor_from = began
                    break


def _recent(day: Column) -> Column:
    days = np.unique(day)
    if not len(days):
        return np.zeros(0, bool)
    enough = min(days[-RECENT_DAYS:][0], day[-ENOUGH_VISITS:][0])
    return np.asarray(day >= max(enough, days[-min(max(len(days) // 2, 1), MOST_RECENT_DAYS)]))


def _began(day: Column, hit: Column, limit: float) -> int:
    days = Groups(day)
    in_order = np.flatnonzero(days.mean(hit.astype(float)) <= limit)
    return int(day[days.first[in_order[-1] + 1 if len(in_order) else 0]])


def _rate(hit: Column) -> Rate:
    return Rate(int(hit.sum()), len(hit))
