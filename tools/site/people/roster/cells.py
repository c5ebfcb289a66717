"""Reads one cell of a roster: a number, a first or last day, or a list of groups."""

import re
from collections.abc import Container
from datetime import date, datetime, time, timedelta
from enum import Enum, auto
from zoneinfo import ZoneInfo

from tools.common.errors import InvalidError
from tools.common.names import clean_name, fold, parse_groups
from tools.common.spreadsheets.dates import Order, parse_moment

SCIENTIFIC = re.compile(r"(\d)[.,]?(\d*)e\+(\d\d?\d?)", re.IGNORECASE)
# As a spreadsheet groups digits. "12,345" and "12 345" may be a facility code and a number.
THOUSANDS = re.compile(r"(?<=\d)[\xa0\u202f'’](?=\d{3}\b)")
WHOLE = re.compile(r"'?(\d+)(?:[.,]00?)?")
# What databases and spreadsheets write for a date that was never set.
ZERO_DATE = re.compile(r"[0 :./T-]+Z?|.*\b(0001|1601|1753|1899)\b.*|0?0[./]0?1[./]1900|1/0/1900")
ZERO_DAYS = {*(date(year, 1, 1) for year in (1900, 1901, 1904, 1970)), date(1969, 12, 31)}
NO_END = re.compile(
    r"never( expires)?|no (end|expiry|expiration)( date)?|unlimited|indefinite|permanent"
    r"|open[- ]ended|unbefristet|99[-./]?99[-./]?99(99)?|9999-99-99|31\D12\D99|12\D31\D99"
    r"|31\Ddec\D99"
)
NO_END_FROM = 2999  # the year: 31.12.9999 and 31.12.4712 are how systems write "no end"
END_OF_1999 = date(1999, 12, 31)  # what a spreadsheet makes of 31.12.99


class Empty(Enum):
    """A cell that says nothing, which keeps what the site has. None clears a field."""

    CELL = auto()


def number_of(text: str) -> str:
    """Undoes what spreadsheets do to whole numbers."""
    if text.isdecimal():
        return text
    if found := SCIENTIFIC.fullmatch(text):
        if len(found[2]) == int(found[3]):
            return found[1] + found[2]
        raise InvalidError(
            f"the spreadsheet has rounded this number to {text}: "
            "format the column as text, and fill it in again"
        )
    return whole[1] if (whole := WHOLE.fullmatch(THOUSANDS.sub("", text))) else text


def limit_of(
    text: str, order: Order | None, zone: ZoneInfo | None, *, last: bool, exported: bool
) -> date | Empty | None:
    """A first or last day, or a minute on the site's clock.

    Other systems write special dates for "none". In a row that was `exported`, each date is meant.
    """
    if ZERO_DATE.fullmatch(text):
        return Empty.CELL
    if last and NO_END.fullmatch(fold(text).removesuffix(" 00:00").removesuffix(" 00:00:00")):
        return None
    moment = parse_moment(text, order)
    day = moment.date() if isinstance(moment, datetime) else moment
    if not exported:
        if day in ZERO_DAYS:
            return Empty.CELL
        if last and day.year >= NO_END_FROM:
            return None
        if last and day.year < 2000 and (day == END_OF_1999 or str(day.year) not in text):
            raise DoubtfulDateError(f'"{text}" reads as {day}: write the day in full, or none')
    if not isinstance(moment, datetime) or day.year >= NO_END_FROM:
        return day
    if moment.tzinfo:
        moment = moment.astimezone(zone).replace(tzinfo=None, fold=0)
    elif moment.time() == time() and not exported:
        return day  # a day, from a system that gives every date a time
    return _last_minute(moment, exported) if last else _first_minute(moment, exported)


class DoubtfulDateError(InvalidError):
    """The last day may be long past, or may stand for none."""


def _first_minute(moment: datetime, exported: bool) -> date:
    minute = (moment + timedelta(seconds=59)).replace(second=0)
    return minute.date() if minute.time() == time() and not exported else minute


def _last_minute(moment: datetime, exported: bool) -> date:
    minute = moment.replace(second=0)
    if not exported and minute.time() in (time(23, 59), time()):
        return (minute - timedelta(minutes=1)).date()
    return minute


def groups_of(text: str, known: Container[str], *, is_list: bool) -> tuple[str, ...]:
    """Semicolons always part groups. Commas do so in a list, or between `known` folded names.

    So the access level "All hours, all doors" is one group.
    """
    names: list[str] = []
    for part in re.split(r"[;|\r\n]", text):
        several = parse_groups(part)
        if len(several) > 1 and '"' not in part:
            is_one = fold(part) in known or not (is_list or all(fold(n) in known for n in several))
            several = [clean_name(part)] if is_one else several
        names += several
    return tuple(names)
