"""Which doors are being tried by palms that are like nobody's."""

import numpy as np

from tools.reports.field.finding import CHANCE, Action, Finding
from tools.reports.field.history import LATELY_DAYS, NOBODY, Column, History, show_day
from tools.reports.field.stats import Groups, chance_of_at_least, share
from tools.reports.field.visits import SAFE_MARGIN, Visits

LEAST_RATE = 0.03  # of visits, at any door: guests, and members who offer the wrong hand
ENOUGH_VISITS = 20  # elsewhere or before, to say what is usual
INSISTENT = 10  # refusals in one visit; someone who has made a mistake gives up sooner
ACTION = (
    "Find out who it is, from cameras or card logs: they may only need enrolling for this door. "
    "If members are turned away too, clean the reader's window."
)


def tried_doors(history: History, visits: Visits, in_order: Column) -> list[Finding]:
    """`in_order` marks the rows from a door whose images were good."""
    rows = history.rows
    # However poor a door's images, members who pass it with ease are not taken for strangers.
    days = Groups(rows.door, rows.day)
    margin = np.where(visits.whose != NOBODY, rows.score - rows.threshold, np.nan)
    in_order = in_order | (days.mean(margin) > SAFE_MARGIN)[days.of]
    counted = (visits.stranger | (visits.person != NOBODY)) & in_order[visits.first]
    first, stranger = visits.first[counted], visits.stranger[counted]
    refusals = visits.count(visits.unrecognised)[counted] * stranger
    days = Groups(rows.door[first], rows.day[first])
    door, day = rows.door[first][days.first], rows.day[first][days.first]
    unknown, seen, dated = days.count(stranger), days.count(), rows.trusted[first][days.first]
    longest = days.quantiles(refusals.astype(float), 1)[0]
    # A door that does not know the date has only its own last days.
    last = np.array([day[door == one].max(initial=0) for one in range(len(history.doors))], int)
    lately = np.where(dated, day >= history.lately[door], day > last[door] - LATELY_DAYS)
    size = len(history.doors)
    totals = np.bincount(door, seen * lately, size)
    shares = share(np.bincount(door, unknown * lately, size), totals)
    chance = CHANCE / (LATELY_DAYS + 1) / max(size, 1)

    findings = []
    for number, name in enumerate(history.doors):
        here = door == number
        now, past = np.flatnonzero(here & lately), here & ~lately
        others = np.delete(shares, number)[np.delete(totals, number) >= ENOUGH_VISITS]
        # Its own past, which knows a lobby from a store room; else the other doors.
        rate, where = (float(np.median(others)), "at other doors") if len(others) else (np.nan, "")
        if seen[past].sum() >= ENOUGH_VISITS:
            rate, where = unknown[past].sum() / seen[past].sum(), "before"
        cases = [(now, rate, where)]
        for one in now:
            rest = here & (day != day[one])
            own = seen[rest].sum() >= ENOUGH_VISITS
            usual = unknown[rest].sum() / seen[rest].sum() if own else rate
            cases.append((np.array([one]), usual, "on other days" if own else where))
        why = since = None
        for chosen, usual, where in cases:
            count, total = unknown[chosen].sum(), seen[chosen].sum()
            if (
                count
                and chance_of_at_least(count, total, np.maximum(2 * usual, LEAST_RATE)) < chance
            ):
                since = chosen[unknown[chosen] > 0][0]
                why = (
                    f"{count} of {total} visits {'on one day' if len(chosen) == 1 else 'lately'} "
                    f"were by palms that are like nobody's ({count / total:.0%}), against "
                    f"{usual:.0%} {where}."
                )
                break
        if not why and longest[now].max(initial=0) >= INSISTENT:
            since = now[longest[now].argmax()]
            why = f"A palm that is like nobody's was refused {longest[since]:.0f} times in a row."
        if why:
            when = show_day(day[since]) if dated[since] else None
            findings.append(tried_by_strangers(name, why, when))
    return findings


def tried_by_strangers(door: str, why: str, since: str | None) -> Finding:
    return Finding(
        "strangers", f"Strangers are trying {door}", why, Action(ACTION), door, since=since
    )
