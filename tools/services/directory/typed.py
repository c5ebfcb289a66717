"""A person's fields as they are typed, read into what a record holds."""

from collections.abc import Callable, Mapping
from datetime import date, datetime
from functools import partial
from typing import Any

from tools.common.errors import InvalidError
from tools.common.names import clean_name, clean_staff_number, parse_groups
from tools.services.actor import Actor
from tools.site.people.cards import parse_card
from tools.site.people.hours import parse_hours
from tools.site.people.validity import parse_day, parse_when


def fields(actor: Actor, typed: Mapping[str, str | None]) -> dict[str, Any]:
    """None, or the word "none", clears a field that can be empty."""
    today = actor.today
    needed: dict[str, Callable[[str], Any]] = {
        "name": clean_name,
        "hours": parse_hours,
        "groups": lambda text: tuple(parse_groups(text)),
    }
    optional: dict[str, Callable[[str], Any]] = {
        "card": parse_card,
        "first_day": partial(parse_when, today=today),
        "last_day": partial(parse_when, today=today),
        "consent": partial(parse_day, today=today),
        "staff_number": clean_staff_number,
        "unlock_seconds": _seconds,
    }

    def read(key: str, text: str | None) -> Any:
        if text is None or (key in optional and text.strip().lower() == "none"):
            return None
        return optional[key](text.strip()) if key in optional else needed[key](text)

    return {key: read(key, text) for key, text in typed.items()}


def span(actor: Actor, first: str | None, last: str | None) -> tuple[date | None, date | None]:
    """The start and end of a visit. An end without a day is on the day of the start."""
    start = None if first is None else parse_when(first, actor.today)
    return start, None if last is None else parse_when(last, actor.today, time_on=start)


def minute(actor: Actor, text: str) -> datetime:
    if not isinstance(when := parse_when(text, actor.today), datetime):
        raise InvalidError(f'{text} has no time of day: write "{when} 09:00"')
    return when


def _seconds(text: str) -> int:
    if not text.isdecimal() or len(text) > 6:
        raise InvalidError(f"{text} is not a number of seconds")
    return int(text)
