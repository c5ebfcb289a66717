"""Weekly hours, for front ends: reading them, writing them back, and saying them."""

from itertools import groupby

from device.formats.members import Hours as Hours
from tools.site.people.hours import DAYS, HOLIDAYS
from tools.site.people.hours import parse_hours as parse_hours
from tools.site.people.hours import show_hours as show_hours

WEEKDAYS = [name[:3].title() for name in DAYS[:HOLIDAYS]]


def in_words(hours: Hours | None) -> str:
    """Such as "Mon–Fri 08:00–18:00; Holidays all day"."""
    if not hours:
        return "At any time" if hours is None else "Never"
    rules = []
    for rule in show_hours(hours).split("; "):
        days, spans = rule.split(" ")
        spans = spans.replace("00:00-24:00", "all day").replace("-", "–").replace(",", ", ")
        rules.append(f"{_days(days.split(','))} {spans}")
    return "; ".join(rules)


def _days(names: list[str]) -> str:
    parts = []
    for chosen, group in groupby(WEEKDAYS, names.__contains__):
        if chosen and (run := list(group)):
            parts += [f"{run[0]}–{run[-1]}"] if len(run) > 2 else run
    return ", ".join(parts + ["Holidays"] * (DAYS[HOLIDAYS] in names))
