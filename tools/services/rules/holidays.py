"""Keeping the site's holidays, on which limited hours and unlock schedules do not apply."""

from dataclasses import dataclass
from datetime import date, timedelta

from tools.common.errors import InvalidError, NotFoundError, Remedy
from tools.common.names import fold, new_name
from tools.services.actor import Actor
from tools.site.doors import holidays
from tools.site.doors.holidays import Calendar
from tools.site.doors.holidays import Holiday as Holiday
from tools.site.privacy import audit

LONGEST_CLOSURE = 100  # days in one go. More is likely a mistyped year.


@dataclass(frozen=True)
class Preview:
    calendar: Calendar
    coming: list[Holiday]  # in the next twelve months
    replaces: Calendar | None
    regions: dict[str, str]  # of its country, which may have more holidays; by code


def listing(actor: Actor, year: int | None = None) -> list[Holiday]:
    """A year's holidays; or else all that were added by hand, and the calendar's next year."""
    every, first = holidays.every(actor.store), actor.today
    if year is not None:
        return [one for one in every if one.day.year == year]
    return [one for one in every if not one.calendar or _is_coming(one, first)]


def calendar(actor: Actor) -> Calendar | None:
    return holidays.calendar_of(actor.store)


def countries() -> dict[str, str]:
    return holidays.countries()


def add(actor: Actor, first: date, last: date, name: str | None) -> list[date]:
    if not 0 <= (last - first).days < LONGEST_CLOSURE:
        raise InvalidError(f"{first} to {last} is not a span of 1 to {LONGEST_CLOSURE} days")
    days = [first + timedelta(step) for step in range((last - first).days + 1)]
    name = new_name(name) if name else ""
    with (store := actor.store).writing():
        rows = [(str(day), name) for day in days]
        store.db.executemany("INSERT OR REPLACE INTO holidays VALUES (?, ?)", rows)
        audit.record(store, "holiday add", first=str(first), last=str(last))
    if last < actor.today:
        actor.feedback.note(f"warning: {last} is in the past.")
    return days


def name_of(actor: Actor, day: date) -> str:
    """By which `remove` finds this holiday in every year."""
    for one in holidays.every(actor.store):
        if one.day == day and one.name and ";" not in one.name:
            return min(holidays.names_of(one.name))  # the only one
    raise NotFoundError(f"{day} is not a holiday with one name", Remedy.LIST_HOLIDAYS)


def remove(actor: Actor, which: date | str) -> list[Holiday]:
    """Make a working day of one day, or of every holiday of a name, in the years to come too."""
    key = str(which) if isinstance(which, date) else fold(which)
    with (store := actor.store).writing():
        before = holidays.every(store)
        by_hand = [one for one in before if key in (str(one.day), fold(one.name))]
        store.db.executemany("DELETE FROM holidays WHERE day = ?", ((str(o.day),) for o in by_hand))
        if found := holidays.calendar_of(store):
            left_out = found.left_out | {key}
            holidays.set_calendar(store, found.model_copy(update={"left_out": left_out}))
        left = {one.day for one in holidays.every(store)}
        if not (gone := [one for one in before if one.day not in left]):
            raise NotFoundError(f"{which} is not a holiday here", Remedy.LIST_HOLIDAYS)
        audit.record(store, "holiday remove", holiday=str(which))
    return gone


def preview(actor: Actor, code: str) -> Preview:
    first = actor.today
    found, present = holidays.look_up(code, first.year), holidays.calendar_of(actor.store)
    coming = [one for one in found.holidays if _is_coming(one, first)]
    return Preview(found, coming, present, holidays.regions_of(found))


def take(actor: Actor, chosen: Calendar | None) -> None:
    """Follow this calendar, or none, in place of the last. Days added by hand stay."""
    with (store := actor.store).writing():
        holidays.set_calendar(store, chosen)
        audit.record(store, "holiday import", calendar=chosen and chosen.code)


def _is_coming(holiday: Holiday, first: date) -> bool:
    return 0 <= (holiday.day - first).days <= 365
