"""What a door knows of a person besides their palms: a card number, and when they may enter."""

from datetime import date, datetime
from typing import Annotated

from pydantic import Field

from device.formats.record import Record

DAY = 24 * 60
WEEK = 7 * DAY
LARGEST_CARD = 2**63 - 1

Minute = Annotated[int, Field(ge=0, le=WEEK)]  # since Monday 00:00, on the site's wall clock
Hours = tuple[tuple[Minute, Minute], ...]  # each from its first minute until before its second


class Terms(Record):
    """None is no limit. An empty `hours` is never."""

    card: Annotated[int, Field(ge=0, le=LARGEST_CARD)] | None = None
    first_day: date | None = None
    last_day: date | None = None
    hours: Hours | None = None

    @property
    def timed(self) -> bool:
        return (self.first_day, self.last_day, self.hours) != (None, None, None)

    def bar(self, local: datetime | None) -> str | None:
        """Why these terms do not admit at a local time, if they do not. None is an unknown time."""
        if local is None:
            return "clock_untrusted" if self.timed else None
        if self.first_day and local.date() < self.first_day:
            return "not_yet_valid"
        if self.last_day and local.date() > self.last_day:
            return "expired"
        minute = local.weekday() * DAY + local.hour * 60 + local.minute
        if self.hours is not None and not any(start <= minute < end for start, end in self.hours):
            return "outside_hours"
        return None


def show_id(person: int) -> str:
    return f"P-{person:010X}"
