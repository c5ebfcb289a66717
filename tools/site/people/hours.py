"""Weekly hours as people write them: "Mon-Fri 08:00-18:00; Sat 9-13"."""

import json
import re
from collections import defaultdict
from collections.abc import Collection
from itertools import groupby

from device.formats.members import DAY, WEEK, Hours
from tools.common.errors import InvalidError

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_TIME = r"(\d\d?)(?:[:.]([0-5]\d))?"
_SPAN = re.compile(rf"{_TIME}-{_TIME}")
_RULE = re.compile(r"[ ,;]*([a-z][a-z, -]*)(\d[\d:., -]*)[ ,;]*")
_HOW = 'write hours such as "Mon-Fri 08:00-18:00; Sat 9-13", "always" or "never"'


def parse_hours(text: str) -> Hours | None:
    """None is always. A span that ends before it starts runs into the next day."""
    plain = re.sub(r" ?(?:[-–—]|\bto\b) ?", "-", " ".join(text.lower().split()))
    if plain in ("always", "never"):
        return None if plain == "always" else ()
    if not plain or _RULE.sub("", plain):
        raise InvalidError(f'"{text}" cannot be read: {_HOW}')
    minutes = {
        (day * DAY + minute) % WEEK
        for days, spans in _RULE.findall(plain)
        for day in _days(days)
        for span in spans.replace(",", " ").split()
        for minute in _minutes(span)
    }
    runs = groupby(enumerate(sorted(minutes)), key=lambda pair: pair[1] - pair[0])
    return tuple((run[0][1], run[-1][1] + 1) for run in (list(run) for _, run in runs))


def show_hours(hours: Hours | None) -> str:
    """In a form that `parse_hours` reads back."""
    if not hours:
        return "always" if hours is None else "never"
    days_by_spans = defaultdict(list)
    for day, name in enumerate(DAYS):
        inside = [(max(start - day * DAY, 0), min(end - day * DAY, DAY)) for start, end in hours]
        if spans := [f"{_clock(start)}-{_clock(end)}" for start, end in inside if start < end]:
            days_by_spans[",".join(spans)].append(name[:3].title())
    return "; ".join(f"{','.join(days)} {spans}" for spans, days in days_by_spans.items())


def load_hours(stored: str) -> Hours | None:
    spans = json.loads(stored)
    return None if spans is None else tuple((start, end) for start, end in spans)


def either(several: Collection[Hours | None]) -> Hours | None:
    """The times that are in any of them."""
    if None in several:
        return None
    merged: list[tuple[int, int]] = []
    for start, end in sorted(span for hours in several for span in hours or ()):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return tuple(merged)


def both(one: Hours | None, other: Hours | None) -> Hours | None:
    """The times that are in each of them."""
    if one is None or other is None:
        return other if one is None else one
    overlaps = ((max(a, c), min(b, d)) for a, b in one for c, d in other)
    return tuple((start, end) for start, end in overlaps if start < end)


def _days(text: str) -> list[int]:
    days: list[int] = []
    for word in text.replace(",", " ").split():
        first, dash, last = ("mon-sun" if word == "daily" else word).partition("-")
        start, end = _day(first), _day(last if dash else first)
        days += ((start + step) % 7 for step in range((end - start) % 7 + 1))
    return days


def _day(word: str) -> int:
    for number, name in enumerate(DAYS):
        if len(word) >= 2 and name.startswith(word):
            return number
    raise InvalidError(f'"{word}" is not a day: {_HOW}')


def _minutes(span: str) -> range:
    if not (found := _SPAN.fullmatch(span)):
        raise InvalidError(f'"{span}" is not a span of time: {_HOW}')
    start, end = (int(found[at]) * 60 + int(found[at + 1] or 0) for at in (1, 3))
    if start >= DAY or end > DAY or start == end:
        raise InvalidError(f'"{span}" is not a span of time: a whole day is 00:00-24:00')
    if 0 < end < start < 13 * 60 and len(found[3]) == 1:  # "9-5" would give twenty hours
        raise InvalidError(f'"{span}" is unclear: use the 24-hour clock, as in 09:00-17:00')
    return range(start, end if end > start else end + DAY)


def _clock(minute: int) -> str:
    return f"{minute // 60:02}:{minute % 60:02}"
