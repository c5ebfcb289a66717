"""Days and minutes as an operator writes them, on the site's wall clock."""

import re
from datetime import UTC, date, datetime, time, timedelta

from device.formats.members import end_of, has_come
from tools.common.errors import InvalidError
from tools.site.db.store import Store
from tools.site.doors.identity import chosen_zone

_DAYS_AHEAD = {"yesterday": -1, "today": 0, "tomorrow": 1}
_WHEN = re.compile(
    r"(?P<day>\d{4}-?\d\d-?\d\d|yesterday|today|tomorrow)?[ t]?"
    r"(?:(?P<hour>\d\d?)(?=[: ap])(?::(?P<minute>[0-5]\d)(?::00)?)? ?(?P<half>[ap]m)?)?",
    re.ASCII,
)


def site_now(store: Store) -> datetime:
    """In this computer's time zone, until the site has one."""
    return datetime.now(UTC).astimezone(chosen_zone(store))


def parse_when(text: str, today: date, *, time_on: date | None = None) -> date | datetime:
    """A whole day, or a minute if a time is given. A time alone is on `time_on`, or else today."""
    found = _WHEN.fullmatch(" ".join(text.lower().split()))
    try:
        if not found or not (found["day"] or found["hour"]):
            raise ValueError(text)
        if not (word := found["day"]):
            day = day_of(time_on or today)
        elif word in _DAYS_AHEAD:
            day = today + timedelta(_DAYS_AHEAD[word])
        else:
            day = date.fromisoformat(word)
        if not found["hour"]:
            return day
        if day.year < 1900:
            raise ValueError(text)
        hour, minute = int(found["hour"]), int(found["minute"] or 0)
        if found["half"]:
            hour = datetime.strptime(f"{hour}", "%I").hour + 12 * (found["half"] == "pm")
        elif len(found["hour"]) == 1 and 1 <= hour <= 6:
            raise InvalidError(
                f"{text} could be by day or by night: write {hour:02}:{minute:02} or "
                f"{hour + 12}:{minute:02}"
            )
        if (hour, minute) == (24, 0):
            return end_of(day).replace(second=0, microsecond=0)
        return datetime.combine(day, time(hour, minute))
    except ValueError:
        raise InvalidError(
            f'{text} is not a date: write YYYY-MM-DD, "YYYY-MM-DD HH:MM", today or tomorrow'
        ) from None


def parse_day(text: str, today: date) -> date:
    if isinstance(day := parse_when(text, today), datetime):
        raise InvalidError(f"{text} is not a whole day: leave out the time")
    return day


def show_when(when: date) -> str:
    """In a form that `parse_when` reads back."""
    if isinstance(when, datetime):
        return when.replace(tzinfo=None).isoformat(" ", "minutes")
    return when.isoformat()


def load_when(stored: str | None) -> date | None:
    return (datetime if "T" in stored else date).fromisoformat(stored) if stored else None


def day_of(when: date) -> date:
    return when.date() if isinstance(when, datetime) else when


def has_expired(last: date | None, now: datetime) -> bool:
    return last is not None and has_come(end_of(last), now)
