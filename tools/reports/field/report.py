"""Builds the whole report, as the JSON that the page is drawn from."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from datetime import datetime
from typing import TYPE_CHECKING

import numpy as np

from tools.logs.source import Source
from tools.reports.field import incidents
from tools.reports.field.enrolments import weak_enrolments
from tools.reports.field.figures import empty_figures, figures, rounded
from tools.reports.field.finding import URGENT_FIRST, Action, Finding
from tools.reports.field.history import ERASED_PERSON, History, read, show_day
from tools.reports.field.incidents import Entry
from tools.reports.field.labels import Label, match_labels
from tools.reports.field.optics import Optics, drift, examine
from tools.reports.field.stats import Figures, Groups
from tools.reports.field.strangers import tried_doors
from tools.reports.field.trial import Trial
from tools.reports.field.visits import Visits, find_visits

if TYPE_CHECKING:
    from tools.reports.field.other_model import OtherModel

FORMAT = 1
HEADINGS = ("alarms", "faults", "gaps")
LATEST_ENTRIES = 20

JUDGED_AFTER = 5  # days of use: with fewer, hardly anyone can be told from bad luck
SILENT = 4  # days, which is more than a long weekend
NAMED = 8  # in a note, at most


def build(
    source: Source, labels: dict[str, Label] | None = None, models: Sequence["OtherModel"] = ()
) -> Figures:
    history = read(source, labels or ())
    trial = Trial(history, match_labels(history, labels)) if labels else None
    rows, visits = history.rows, find_visits(history, trial.truth.person if trial else None)
    optics = examine(history, visits)
    in_order = np.zeros(len(rows.day), bool)
    for span, examined in zip(map(history.span, range(len(optics))), optics, strict=True):
        in_order[span] = examined.in_order(rows.day[span])
    findings = [finding for door in optics for finding in door.findings]
    findings += tried_doors(history, visits, in_order) + weak_enrolments(history, visits, in_order)
    findings += incidents.prints(history)
    findings += [*incidents.misreadings(history), *(trial.findings() if trial else ())]
    reported = incidents.by_door(history)
    entries_by_door = [
        incidents.incident_entries(history, door, reported[door]) for door in history.doors
    ]
    for door, listed in zip(history.doors, entries_by_door, strict=True):
        findings += incidents.findings(history, door, reported[door], listed)
    removed = {source.doors.get(reader) for reader in source.removed} - {None}
    findings = [
        one for one in findings if not (one.door in removed or one.person in history.revoked)
    ]
    findings = [] if source.selective else _merged(findings)

    doors = list(_doors(history, visits, optics, entries_by_door))
    days = sorted({day["day"] for door in doors for day in door["days"]} - {None})
    whole = figures(history, visits, Groups(np.zeros_like(rows.door))) or [empty_figures()]
    return {
        "format": FORMAT,
        "time_zone": source.zone.key,
        "first_day": days[0] if days else None,
        "last_day": days[-1] if days else None,
        "events": dict(history.kinds),
        "judged": any(door["judged"] for door in doors) and not source.selective,
        "findings": [
            asdict(one) | {"action": one.action.text, "step": one.action.step} for one in findings
        ],
        "notes": list(_notes(history, visits, doors, days[-1] if days else "")),
        "site": whole[0] | _counted([entry for listed in entries_by_door for entry in listed]),
        "doors": doors,
        "trial": trial.figures(models) if trial else None,
    }


def _merged(findings: list[Finding]) -> list[Finding]:
    """Sort the findings by urgency, and join those that ask for the same action."""
    merged: dict[tuple[str, Action], Finding] = {}
    for one in sorted(findings, key=lambda one: (URGENT_FIRST.index(one.kind), one.title)):
        if old := merged.get(key := (one.title, one.action)):
            one = replace(old, why=f"{old.why} {one.why}")
        merged[key] = one
    return list(merged.values())


def _doors(
    history: History, visits: Visits, optics: list[Optics], entries_by_door: list[list[Entry]]
) -> Iterator[Figures]:
    rows, zone = history.rows, history.source.zone
    by_door = Groups(rows.door)
    totals = dict(zip(rows.door[by_door.first], figures(history, visits, by_door), strict=True))
    by_day = Groups(rows.door, np.where(rows.trusted, rows.day + 2, 0))  # 1969 is day -1
    daily: list[dict[int | None, Figures]] = [{} for _ in history.doors]
    for row, figured in zip(by_day.first, figures(history, visits, by_day), strict=True):
        daily[rows.door[row]][int(rows.day[row]) if rows.trusted[row] else None] = figured
    for number, (name, door) in enumerate(zip(history.doors, optics, strict=True)):
        listed = entries_by_door[number]
        entries: dict[int | None, list[Entry]] = {day: [] for day in daily[number]}
        for entry in listed:
            entries.setdefault(entry.day, []).append(entry)
        trends = {"score": door.score, "sharpness": door.sharpness, "brightness": door.brightness}
        changes = {key: drift(trend) for key, trend in trends.items()}
        courses = {
            key: dict(zip(trend.days.tolist(), trend.daily(trend.periods[0]).tolist(), strict=True))
            for key, trend in trends.items()
            if trend.periods
        }
        days = [
            {"day": None if day is None else show_day(day)}
            | (daily[number].get(day) or empty_figures())
            | _counted(entries[day])
            | {f"{key}_drift": _percent(courses.get(key, {}).get(day)) for key in trends}
            for day in sorted(entries, key=lambda day: (day is None, day))
        ]
        readers = [reader for reader, its in history.source.doors.items() if its == name]
        yield {
            "door": name,
            "readers": readers,
            "models": [
                history.models[model]
                for model in np.unique(rows.model[history.span(number)])
                if history.models[model]
            ],
            "removed": not history.source.removed.isdisjoint(readers),
            "judged": bool(door.sharpness.periods),
            **(totals.get(number) or empty_figures()),
            **_counted(listed),
            **{f"{key}_drift": change and change.percent for key, change in changes.items()},
            "latest_incidents": [
                {
                    "time": datetime.fromtimestamp(entry.time, zone).isoformat(timespec="seconds"),
                    "time_trusted": entry.day is not None,
                    "kind": entry.heading[:-1],
                    "what": entry.what,
                    "detail": entry.detail,
                }
                for entry in listed[-LATEST_ENTRIES:]
            ],
            "days": days,
        }


def _percent(change: float | None) -> float | None:
    return None if change is None else rounded(round(100 * math.expm1(change), 1))


def _counted(entries: list[Entry]) -> Figures:
    counts: Figures = {heading: {} for heading in HEADINGS}
    for entry in entries:
        counts[entry.heading][entry.what] = counts[entry.heading].get(entry.what, 0) + 1
    return counts


def _notes(history: History, visits: Visits, doors: list[Figures], last_day: str) -> Iterator[str]:
    """Say what the logs cannot tell, and what may be worth a look."""
    rows, source = history.rows, history.source
    doors = [door for door in doors if not door["removed"]]
    yield from source.flaws
    if source.unheard:
        yield f"No log has been pulled from {_some(source.unheard)}."
    if source.selective:
        yield "This export holds only some people or kinds of event, so nothing is judged from it."
    if unjudged := [door["door"] for door in doors if not door["judged"]]:
        yield (
            f"Too little use to see a change in lens or light at {_some(unjudged)}. "
            "That takes the same three people, at least, on different days."
        )
    known = visits.whose > ERASED_PERSON
    days = Groups(visits.whose[known], rows.day[known])
    used = np.bincount(visits.whose[known][days.first])
    if few := int(((used > 0) & (used < JUDGED_AFTER)).sum()):
        yield (
            f"{few:,} of {(used > 0).sum():,} people came on fewer than {JUDGED_AFTER} days, "
            "so only a very bad enrolment of theirs would show."
        )
    seen = {history.people[person] for person in np.flatnonzero(used)}
    absent = sorted(name for shown, name in source.expected.items() if shown not in seen)
    if absent and visits.stranger.any() and len(np.unique(rows.day)) >= JUDGED_AFTER:
        yield (
            f"Enrolled, but never recognised in these logs: {_some(absent)}. "
            "If one of them does come, their enrolment is of no use: enrol them again."
        )
    for door in doors:
        if day := silent_after(door, last_day):
            yield (
                f"No hand is logged at {door['door']} after {day}. If it has been used "
                "since, pull its log, or see whether its light still works."
            )
    if undated := int((~rows.trusted).sum()):
        yield (
            f"{undated:,} presentations came while a door's clock could not be trusted. "
            "They are counted, under no date."
        )
    if observing := [door["door"] for door in doors if door["observed_only"]]:
        yield (
            f"Observe-only mode was on at {_some(observing)}: "
            "there, opening means that the door would have opened."
        )
    if changed := [door["door"] for door in doors if len(door["models"]) > 1]:
        yield f"The model changed at {_some(changed)}. Drift in scores is of the latest model only."
    if late := [source.doors[gap.reader] for gap in source.gaps if not gap.after]:
        yield f"The log of {_some(late)} begins in the middle: its earlier events are not here."
    if history.unreadable:
        yield f"{history.unreadable:,} presentations are not as documented, and are left out."


def silent_after(door: Figures, last_day: str) -> str | None:
    """A door's last day of use, if that is long before the report's."""
    used_on = [day["day"] for day in door["days"] if day["day"] and day["presentations"]]
    silent = used_on and (np.datetime64(last_day) - np.datetime64(used_on[-1])).astype(int) > SILENT
    return used_on[-1] if silent else None


def _some(names: list[str]) -> str:
    more = f" and {len(names) - NAMED:,} more" if names[NAMED:] else ""
    return ", ".join(names[:NAMED]) + more
