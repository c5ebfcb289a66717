"""Days as spreadsheets spell them. One that could be two days is never guessed."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, timedelta
from enum import StrEnum

from tools.common.errors import SiteError

# English, German, French, Spanish, Italian, Dutch and Portuguese. Any start of one will do.
MONTHS = (
    "january januar janner janvier enero gennaio januari janeiro",
    "february februar fevrier febrero febbraio februari fevereiro",
    "march marz mrz mars marzo maart mrt marco",
    "april avril abril aprile",
    "may mai mayo maggio mei maio",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dicembre dezembro",
)
SERIAL_ZERO = date(1899, 12, 30)  # a cell that has lost its format shows the days since then
YEARS_AHEAD = 30  # a year of two digits that would be further ahead is of the last century

_TIME = re.compile(r"(?:t|,? |,? at )\d\d?:\d\d[\d:.]* ?(?:[ap]m)? ?(?:z|utc|gmt|[+-][\d:]+)?$")
_FILLER = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th)\b|\b(of|de)\b")
_DOTTED = re.compile(r"\D*\d+\.")  # always day first, so no sign of how 03/04/2030 is meant
_PARTS = re.compile(r"[ ,]*([0-9a-z]+)([-/., 年]+)([0-9a-z]+)[-/., 月]+([0-9]+)[.日]?")


class Order(StrEnum):
    DMY = "dmy"
    MDY = "mdy"
    YMD = "ymd"


def order_of(texts: Iterable[str]) -> Order | None:
    """The one order that a file's dates show, such as by a day above 12."""
    readings = (_readings(text) for text in texts if not _DOTTED.match(text))
    shown = {next(iter(days)) for days in readings if len(days) == 1} - {None}
    return shown.pop() if len(shown) == 1 else None


def parse_day(text: str, order: Order | None = None) -> date:
    """Any time of day is dropped."""
    days = _readings(text)
    if not days:
        raise SiteError(f'"{text}" is not a date: write YYYY-MM-DD')
    if order and None not in days:
        if order not in days:
            raise SiteError(f'"{text}" is not a date in the order {order}')
        return days[order]
    if len(set(days.values())) > 1:
        choices = " or ".join(f"{day} (--dates {order})" for order, day in days.items())
        raise SiteError(f'"{text}" could be {choices}')
    return next(iter(days.values()))


def _readings(text: str) -> dict[Order | None, date]:
    """By the order that each assumes. None is for a spelling that needs no assumption."""
    letters = unicodedata.normalize("NFKD", " ".join(text.lower().split()))
    plain = "".join(c for c in letters if not unicodedata.combining(c)).replace("–", "-")
    plain = _FILLER.sub("", _TIME.sub("", plain))
    if serial := re.fullmatch(r"([2-7][0-9]{4}|2958465)(?:[.,][0-9]+)?", plain):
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
    if text.isdigit():
        return int(text)
    (month,) = (n for n, names in enumerate(MONTHS, 1) if text[2:] and f" {text}" in f" {names}")
    return month
