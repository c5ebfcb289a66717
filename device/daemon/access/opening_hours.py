"""Whether a door's schedule has it unlocked, as pure functions that a site can call too."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from device.daemon.access.policy import DoorState
from device.formats.members import within
from device.formats.rules import DoorRules

# How long before the schedule a member may come and still count as the first in. Someone who
# passed in the night has probably left again.
EARLY_MINUTES = 180


@dataclass(frozen=True)
class Circumstances:
    """What the schedule depends on, besides the door's rules and the time."""

    observe_only: bool = False
    in_service: bool = True
    first_in_day: date | None = None  # the latest opening day for which a member has come
    locked_day: date | None = None  # the day on which it was ordered to stay locked


def why_locked(local_time: datetime | None, door: DoorState, now: Circumstances) -> str | None:
    """Why the schedule does not have the door unlocked, or None if it does."""
    if not door.rules.schedule or door.has_panel:
        return "no_schedule"
    if now.observe_only:
        return "observe_only"
    if door.lock_reason:
        return door.lock_reason
    if local_time is None:
        return "clock_untrusted"
    if (day := opening_day(door.rules, local_time)) is None:
        return "holiday" if within(door.rules.schedule, local_time, False) else "outside_hours"
    if now.locked_day in (day, local_time.date()):
        return "locked_today"
    if not now.in_service:
        return "out_of_service"
    return "first_in" if door.rules.first_in and now.first_in_day != day else None


def opening_day(rules: DoorRules, local_time: datetime) -> date | None:
    """The day whose opening hours include this time, if any day's do.

    Hours that run past midnight belong to the evening before, and rest if that was a holiday.
    """
    today, holiday = local_time.date(), rules.is_holiday(local_time)
    if not within(rules.schedule, local_time, holiday):
        return None
    midnight = datetime.combine(today, time())
    eve = midnight - timedelta(minutes=1)
    minutes = (midnight + timedelta(minutes=minute) for minute in range(24 * 60))
    closes = next((one for one in minutes if not within(rules.schedule, one, holiday)), None)
    if closes is None or closes <= local_time.replace(tzinfo=None):
        return today
    if within(rules.schedule, eve, rules.is_holiday(eve)):
        return eve.date()
    return None if within(rules.schedule, eve, False) else today


def first_in_day(rules: DoorRules, arrival: datetime) -> date | None:
    """The opening day that a member's arrival lets begin, if there is one."""
    moments = (arrival + timedelta(minutes=minute) for minute in range(EARLY_MINUTES + 1))
    return next(filter(None, (opening_day(rules, moment) for moment in moments)), None)
