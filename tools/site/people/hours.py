"""Weekly hours as people write them: "Mon-Fri 08:00-18:00; Sat,holidays 9am-1pm".

What could be read in two ways is refused, since the wrong reading opens a door at night.
"""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import groupby

from device.formats.members import DAY, HOLIDAY, WEEK, Hours
from tools.common.errors import InvalidError

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday", "holidays")
HOLIDAYS = HOLIDAY // DAY  # their place among the days
HOUR, NOON = 60, 12 * 60
LONGEST_NIGHT = 16 * HOUR  # 17:00-09:00. A longer span across midnight is more likely a slip.

_PLAINER = {
    r" ?(?:[-–—]|\bto\b) ?": "-",
    r"&|\band\b": ",",
    r"(?<=[a-z]):": " ",
    r"\b(?:daily|every ?day)\b": "mon-sun",
    r"\bweekdays?\b": "mon-fri",
    r"\bweekends?\b": "sat-sun",
    r"\b(?:12 )?noon\b": "12pm",
    r"\b(?:12 )?midnight\b": "12am",
    r"(?<=\d) ?a\.?m\b\.?": "A",  # capitals, which cannot be taken for the name of a day
    r"(?<=\d) ?p\.?m\b\.?": "P",
}
_TWELVE_AM, _TO = r"12([:.]\d\d)? ?a\.?m\b\.?", r" ?([-–—]|to) ?"
# 9am-12am, 9-12am and 12am-5pm: many people take 12am for noon.
_TWELVE_AM_BY_DAY = re.compile(
    rf"(?<![\d:.])((0?\d|1[01])([:.]\d\d)?( ?a\.?m\.?)?{_TO}{_TWELVE_AM}"
    rf"|{_TWELVE_AM}{_TO}[\d:.]+ ?p)"
)
_DAYS, _TIMES = r"[a-z][a-z, -]*", r"\d[\dAP:., -]*"
_RULE = re.compile(rf"[ ,;]*({_DAYS})({_TIMES})[ ,;]*")
_TIME = re.compile(r"(\d\d?)(?:[:.]([0-5]\d))?([AP]?)|(\d\d)([0-5]\d)")
_HOW = 'write hours such as "Mon-Fri 08:00-18:00; Sat 9am-1pm", "always" or "never"'
_LONGEST_TEXT = 2000


def parse_hours(text: str, *, whole_days: bool = True) -> Hours | None:
    """None is always. A span that ends before it starts runs into the next day.

    With `whole_days`, days alone, such as "weekdays", mean all of each.
    """
    if len(text) > _LONGEST_TEXT:
        raise InvalidError(f"hours may have at most {_LONGEST_TEXT} characters")
    plain = " ".join(text.lower().split())
    if plain in ("always", "24/7", "never"):
        return () if plain == "never" else None
    if _TWELVE_AM_BY_DAY.search(plain):
        raise InvalidError(f'"{text}" has a 12am that may be meant as noon: write noon or midnight')
    for written, plainer in _PLAINER.items():
        plain = re.sub(written, plainer, plain)
    if "-" in plain and re.fullmatch(_TIMES, plain):
        raise InvalidError(f'"{text}" names no days: write "weekdays {text}" or "daily {text}"')
    if whole_days and re.fullmatch(_DAYS, plain):
        plain += " 0-24"
    elif backwards := re.fullmatch(rf"({_TIMES})(?:on )?({_DAYS})", plain):
        plain = f"{backwards[2]} {backwards[1]}"
    if not plain or _RULE.sub("", plain):
        raise InvalidError(f'"{text}" cannot be read: {_HOW}')
    minutes = {minute for rule in _RULE.findall(plain) for minute in _minutes(*rule)}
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
            days_by_spans[",".join(spans)].append(name if day == HOLIDAYS else name[:3].title())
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


def outside(hours: Hours) -> Hours:
    """All other times, holidays included."""
    edges = [0, *(edge for span in hours for edge in span), HOLIDAY + DAY]
    return tuple((a, b) for a, b in zip(edges[::2], edges[1::2], strict=True) if a < b)


def _minutes(days: str, spans: str) -> Iterator[int]:
    """The minutes of one rule, such as "mon-fri " and "9-12, 13-17"."""
    named, previous_end = _days(days), 0
    for span in spans.replace(",", " ").split():
        start, end = _span(span, previous_end)
        # A holiday's hours are those of its date, and the day after it may be any day.
        if end > DAY and HOLIDAYS in named and len(named) < len(DAYS):
            raise InvalidError(
                "hours on holidays end at midnight: give them apart from the other days, as in "
                f'"holidays 00:00-{_clock(end - DAY)},{_clock(start)}-24:00"'
            )
        for day in named:
            for minute in range(start, end):
                yield HOLIDAY + minute % DAY if day == HOLIDAYS else (day * DAY + minute) % WEEK
        previous_end = end


def _days(text: str) -> set[int]:
    days = set()
    for word in text.replace(",", " ").split():
        first, dash, last = word.partition("-")
        if not dash:
            days.add(_day(word, DAYS))
            continue
        start, end = _day(first, DAYS[:HOLIDAYS]), _day(last, DAYS[:HOLIDAYS])
        days |= {(start + step) % 7 for step in range((end - start) % 7 + 1)}
    return days


def _day(word: str, names: tuple[str, ...]) -> int:
    for number, name in enumerate(names):
        if len(word) >= 2 and (name.startswith(word) or word == f"{name}s"):
            return number
    raise InvalidError(f'"{word}" is not a day: {_HOW}')


def _span(span: str, previous_end: int) -> tuple[int, int]:
    """Its first minute and its end, from the midnight before it starts."""
    shown = span.replace("A", "am").replace("P", "pm")
    first, _, last = span.partition("-")
    start, end = _time(first, shown), _time(last, shown)
    says_half = [text[-1] in "AP" for text in (first, last)]
    if says_half == [False, True] and _may_be_afternoon(first, start):  # 9-5pm, or 1-5pm
        start = min(start, (start + NOON) % DAY, key=lambda one: (end - one - 1) % DAY)
    if says_half == [True, False] and _may_be_afternoon(last, end):  # 9am-5
        end = min(end, (end + NOON) % DAY, key=lambda one: (one - start - 1) % DAY)
    if start >= DAY or end > DAY or start == end:
        raise InvalidError(f'"{shown}" is not a span of time: a whole day is 00:00-24:00')
    if not any(says_half) and _is_unclear(first, last, start, end, previous_end):
        raise InvalidError(
            f'"{shown}" could be by day or by night: use the 24-hour clock, as in 13:00-17:00 or '
            "22:00-06:00, or write am and pm"
        )
    if 0 < end < start and end + DAY - start > LONGEST_NIGHT:
        raise InvalidError(
            f'"{shown}" would last {(end + DAY - start) // HOUR} hours, through the night: if '
            "that is meant, end it at 24:00 and give the next day its own hours"
        )
    return start, end if end > start else end + DAY


def _is_unclear(first: str, last: str, start: int, end: int, previous_end: int) -> bool:
    """Whether a span without am or pm may have been written by the 12-hour clock."""
    if end > start:
        early = _is_unpadded(first) and start < 6 * HOUR  # 1-5
        after_morning = start < previous_end <= start + NOON  # 09:00-12:00, 01:00-05:00
        if end > NOON:
            return start >= HOUR and early and after_morning  # 8-12, 1-17
        return start >= HOUR and (early or after_morning)
    if not HOUR <= end < NOON + HOUR or end + NOON <= start:
        return False
    # The end could be later the same day. Only a night shift written in full is taken as one.
    return start < 15 * HOUR or _is_unpadded(last) or end >= NOON


def _may_be_afternoon(text: str, minute: int) -> bool:
    return HOUR <= minute < NOON + HOUR and not text.startswith("0")


def _is_unpadded(text: str) -> bool:
    return not text[:2].isdecimal() or len(text) == 1


def _time(text: str, span: str) -> int:
    if found := _TIME.fullmatch(text):
        hour, minute = int(found[1] or found[4]), int(found[2] or found[5] or 0)
        if not found[3]:
            return hour * HOUR + minute
        if 1 <= hour <= 12:
            return hour % 12 * HOUR + minute + NOON * (found[3] == "P")
    raise InvalidError(f'"{span}" is not a span of time: {_HOW}')


def _clock(minute: int) -> str:
    return f"{minute // HOUR:02}:{minute % HOUR:02}"
