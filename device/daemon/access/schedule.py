"""Follows the unlock schedule: works the relay, and remembers the first in and an early close."""

import math
from datetime import date, datetime

from device.daemon.access.opening_hours import Circumstances, first_in_day, why_locked
from device.daemon.access.policy import DoorState
from device.daemon.state.persistent_state import PersistentState
from device.formats.events import ScheduleChanged
from device.formats.rules import DoorRules
from device.outputs.wiring import LEASE_SECONDS, Wiring

RENEW_SECONDS = 0.5
UNKNOWN_DAY = date.max  # stands for today, until the clock can be trusted to say which that is


class Schedule:
    def __init__(self, state: PersistentState, wiring: Wiring, *, observe_only: bool) -> None:
        self._state, self._wiring, self._observe_only = state, wiring, observe_only
        self.reason: str | None = "no_schedule"  # why the door is locked; None while it is not
        self._turned_at = self._renewed_at = -math.inf

    def note_turn(self, now: float) -> None:
        """The main loop is running."""
        self._turned_at = now

    def renew(self, now: float) -> None:
        """Only the main loop may call this, so that the door locks if that hangs."""
        if self.reason is None and now - self._renewed_at >= RENEW_SECONDS:
            self._renewed_at = now
            self._wiring.renew_lease()

    def update(
        self, local_time: datetime | None, door: DoorState, now: float, *, serving: bool
    ) -> ScheduleChanged | None:
        """Lock at once if it is time to. Returns what to log, if anything has changed."""
        if local_time and self._state.values.locked_day == UNKNOWN_DAY:
            self.lock_today(local_time)
        saved, running = self._state.values, now - self._turned_at < LEASE_SECONDS
        circumstances = Circumstances(
            self._observe_only, serving and running, saved.first_in_day, saved.locked_day
        )
        before, self.reason = self.reason, why_locked(local_time, door, circumstances)
        if self.reason == before:
            return None
        if self.reason:
            self._renewed_at = -math.inf
            self._wiring.end_lease()
        return ScheduleChanged(unlocked=self.reason is None, reason=self.reason)

    def note_arrival(self, local_time: datetime | None, rules: DoorRules) -> None:
        """A member who is not a visitor has been let in."""
        day = first_in_day(rules, local_time) if rules.first_in and local_time else None
        if day and day != self._state.values.first_in_day:
            self._state.update(first_in_day=day)

    def lock_today(self, local_time: datetime | None) -> None:
        self._state.update(locked_day=local_time.date() if local_time else UNKNOWN_DAY)

    def resume(self) -> None:
        self._state.update(locked_day=None)

    def is_locked_today(self, local_time: datetime | None) -> bool:
        today = local_time.date() if local_time else UNKNOWN_DAY
        return self._state.values.locked_day == today
