"""Parses dates as spreadsheets spell them. An ambiguous date is refused, never guessed."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, time, timedelta, timezone
from enum import StrEnum
from functools import cache, lru_cache

from babel.dates import get_month_names

from tools.common.errors import InvalidError, Remedy

LOCALES = ("en", "de", "de_AT", "fr", "es", "it", "nl", "pt")  # whose month names are read
SERIAL_ZERO = date(1899, 12, 30)  # a cell that has lost its format shows the days since then
YEARS_AHEAD = 30  # a year of two digits that would be further ahead is of the last century

_TIME = re.compile(
    r"(?:t|,? |,? at )(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d))?[\d.,]*"
    r" ?(?P<half>[ap]m)? ?(?P<utc>z|utc|gmt)?"
    r"(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?$"
)
_SERIAL = re.compile(r"([2-7][0-9]{4}|2958465)(?:[.,]([0-9]{1,20}))?")
_FILLER = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th)\b|\b(of|de)\b")
_DOTTED = re.compile(r"\D*\d+\.")  # always day first, so no sign of how 03/04/2030 is meant
_PARTS = re.compile(r"[ ,]*([0-9a-z]+)([-/., 年]+)([0-9a-z]+)[-/., 月]+([0-9]+)[.日]?")


class Order(StrEnum):
    DMY = "dmy"
    MDY = "mdy"
    YMD = "ymd"


def order_of(texts: Iterable[str]) -> Order | None:
    """The order that a file's dates prove, for example by a day above 12, if they agree on one."""
    readings = (_readings(text) for text in texts if not _DOTTED.match(text))
    shown = {next(iter(days)) for days in readings if len(days) == 1} - {None}
    return shown.pop() if len(shown) == 1 else None


def parse_day(text: str, order: Order | None = None) -> date:
    """Reads one date, and drops any time of day."""
    days = _readings(text)
    if not days:
        raise InvalidError(f'"{text}" is not a date: write YYYY-MM-DD')
    if order and None not in days:
        if order not in days:
            raise InvalidError(f'"{text}" is not a date in the order {order}')
        return days[order]
    if len(set(days.values())) > 1:
        choices = " or ".join(f"{day} ({order})" for order, day in days.items())
        raise InvalidError(f'"{text}" could be {choices}', Remedy.CHOOSE_DATE_ORDER)
    return next(iter(days.values()))


def parse_moment(text: str, order: Order | None = None) -> date:
    """Reads a date, or a `datetime` if the text has a time of day, with its zone if it has one."""
    day, plain = parse_day(text, order), _plain(text)
    if (serial := _SERIAL.fullmatch(plain)) and serial[2]:
        seconds = min(round(float(f"0.{serial[2]}") * 86400), 86399)
        return datetime.combine(day, time()) + timedelta(seconds=seconds)
    if not (found := _TIME.search(plain)):
        return day
    hour, minute, second = (int(found[part] or 0) for part in ("hour", "minute", "second"))
    if found["half"] and hour <= 12:
        hour = hour % 12 + 12 * (found["half"] == "pm")
    if (hour, minute, second) == (24, 0, 0):
        hour, minute, second = 23, 59, 59
    offset = timedelta(hours=int(found["hours"] or 0), minutes=int(found["minutes"] or 0))
    try:
        zone = timezone(-offset if found["sign"] == "-" else offset)
        clock = time(hour, minute, second, tzinfo=zone if found["utc"] or found["sign"] else None)
    except ValueError:
        raise InvalidError(f'"{text}" has no such time of day') from None
    return datetime.combine(day, clock)


def is_date(text: str) -> bool:
    """Whether the text can be read as a date in any order."""
    return bool(_readings(text))


def _plain(text: str) -> str:
    return _unaccented(" ".join(text.split())).replace("–", "-")


@lru_cache(maxsize=50_000)
def _readings(text: str) -> dict[Order | None, date]:
    """The days that the text could mean, by the order assumed. The key is None if it needs none."""
    if len(text) == len("2030-03-04") and text[4] == text[7] == "-" and text >= "1900":
        with suppress(ValueError):  # the commonest form, read quickly
            return {None: date.fromisoformat(text)}
    plain = _FILLER.sub("", _TIME.sub("", _plain(text)))
    if serial := _SERIAL.fullmatch(plain):
        return {None: SERIAL_ZERO + timedelta(int(serial[1]))}
    plain = re.sub(r"^((?:19|20|99)\d\d)(\d\d)(\d\d)$", r"\1-\2-\3", plain)
    if not (found := _PARTS.fullmatch(plain)):
        return {}
    first, separator, second, third = found.groups()
    orders: dict[Order | None, str]
    if first.isalpha():
        orders = {None: "mdy"}
    elif len(first) == 4:
        orders = {None: "ymd"}
    elif second.isalpha():
        orders = {None: "dmy"}
    else:
        orders = {Order.DMY: "dmy"}
        if "." not in separator:  # only those who put the day first write dots
            orders[Order.MDY] = "mdy"
        if separator == "-" and len(first) == len(third) == 2:
            orders[Order.YMD] = "ymd"
    days = {}
    for order, places in orders.items():
        parts = dict(zip(places, (first, second, third), strict=True))
        with suppress(ValueError, OverflowError):
            days[order] = date(_year(parts["y"]), _month(parts["m"]), int(parts["d"]))
    return days


def _year(text: str) -> int:
    if len(text) == 2:
        latest = date.today().year + YEARS_AHEAD
        return latest - (latest - int(text)) % 100
    if int(text) < 1900:
        raise ValueError(text)
    return int(text)


def _month(text: str) -> int:
    """A name may be cut to three letters or more. Raises ValueError unless one month fits."""
    if text.isdigit():
        return int(text)
    (month,) = {n for name, n in _month_names() if len(text) >= 3 and name.startswith(text)}
    return month


@cache
def _month_names() -> list[tuple[str, int]]:
    tables = [get_month_names(w, locale=one) for one in LOCALES for w in ("wide", "abbreviated")]
    names = [(_unaccented(name), month) for table in tables for month, name in table.items()]
    return [*names, ("mrz", 3)]  # German Excel's abbreviation, which Babel lacks


def _unaccented(text: str) -> str:
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.lower())
    return "".join(c for c in letters if not unicodedata.combining(c))
