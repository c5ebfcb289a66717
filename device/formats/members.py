"""What a door knows of a person besides their palms: a card number, and when they may enter."""

from datetime import date, datetime, time, timedelta
from typing import Annotated

from pydantic import BeforeValidator, Field, NaiveDatetime, Strict

from device.formats.ids import show_id as show_id
from device.formats.record import Record

DAY = 24 * 60
WEEK = 7 * DAY
HOLIDAY = WEEK  # hours have an eighth day, after Sunday, which stands for every holiday
LARGEST_CARD = 2**63 - 1
LONGEST_UNLOCK = 120  # seconds

Minute = Annotated[int, Field(ge=0, le=HOLIDAY + DAY)]  # since Monday 00:00, on the site's clock
Hours = tuple[tuple[Minute, Minute], ...]  # each from its first minute until before its second


def _day_or_minute(value: object) -> object:
    """Pydantic would take midnight for a whole day, or a day for its midnight."""
    if not isinstance(value, str):
        return value
    return (datetime if len(value) > len("2030-06-30") else date).fromisoformat(value)


# A whole day, or a minute on the site's wall clock.
Limit = Annotated[
    Annotated[NaiveDatetime, Strict()] | Annotated[date, Strict()], BeforeValidator(_day_or_minute)
]


class Terms(Record):
    """None is no limit. An empty `hours` is never."""

    card: Annotated[int, Field(ge=0, le=LARGEST_CARD)] | None = None
    first_day: Limit | None = None
    last_day: Limit | None = None  # a day is included, and a minute is the first that is not
    hours: Hours | None = None
    visitor: bool = False
    pin: str | None = None  # as `pin_verifier` gives it
    unlock_seconds: Annotated[int, Field(ge=1, le=LONGEST_UNLOCK)] | None = None

    @property
    def timed(self) -> bool:
        return (self.first_day, self.last_day, self.hours) != (None, None, None)

    def bar(self, local: datetime | None, holiday: bool = False) -> str | None:
        """Why these terms do not admit at a local time, if they do not. None is an unknown time."""
        if local is None:
            return "clock_untrusted" if self.timed else None
        if self.first_day and not has_come(start_of(self.first_day), local):
            return "not_yet_valid"
        if self.last_day and has_come(end_of(self.last_day), local):
            return "expired"
        if not within(self.hours, local, holiday):
            return "holiday" if holiday and within(self.hours, local, False) else "outside_hours"
        return None


def within(hours: Hours | None, local: datetime, holiday: bool) -> bool:
    """From midnight to midnight of a holiday, only the hours for holidays count."""
    minute = (HOLIDAY if holiday else local.weekday() * DAY) + local.hour * 60 + local.minute
    return hours is None or any(start <= minute < end for start, end in hours)


def start_of(first: date) -> datetime:
    return first if isinstance(first, datetime) else datetime.combine(first, time())


def end_of(last: date) -> datetime:
    """The first moment that is too late."""
    if isinstance(last, datetime):
        return last
    return datetime.max if last == date.max else start_of(last) + timedelta(days=1)


def has_come(moment: datetime, local: datetime) -> bool:
    """Whether the wall clock has reached `moment`. Setting it back in autumn does not undo that."""
    wall = local.replace(tzinfo=None)
    if local.fold and timedelta() < moment - wall < timedelta(days=1):
        return moment.replace(tzinfo=local.tzinfo).timestamp() <= local.timestamp()
    return moment <= wall
