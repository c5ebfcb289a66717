"""The inputs: door contact, exit button, keypad and tamper switch."""

import math

from device.outputs.events import Event
from device.outputs.pins import Pins
from device.outputs.settings import LockSettings, PinSettings

# Longer than a switch bounces or a lock's coil kicks, and shorter than the quickest press.
DEBOUNCE_SECONDS = 0.03
# A door pushed just as the lock closes again takes a moment to part from its contact.
GRACE_SECONDS = 1.0
# For which a forced door's alarm goes on once it has shut: an intruder shuts it at once.
FORCED_SECONDS = 60.0


class Contact:
    """A debounced switch to ground. With no pin it stays as it rests."""

    def __init__(self, pins: Pins, pin: int | None, *, rests_closed: bool) -> None:
        self._pins, self._pin = pins, pin
        self._differs_since: float | None = None
        self.closed = rests_closed
        if pin is not None:
            pins.claim_input(pin)
            self.closed = not pins.read(pin)

    def changed(self, now: float) -> bool:
        if self._pin is None or self._pins.read(self._pin) != self.closed:
            self._differs_since = None
            return False
        if self._differs_since is None:
            self._differs_since = now
        if now - self._differs_since < DEBOUNCE_SECONDS:
            return False
        self.closed, self._differs_since = not self.closed, None
        return True


class Contacts:
    """Turns the switches into events. None of them works the lock: they are only observed."""

    def __init__(self, pins: Pins, settings: PinSettings, lock: LockSettings, now: float) -> None:
        self._lock = lock
        self._door = Contact(pins, settings.door_contact, rests_closed=True)
        self._tamper = Contact(pins, settings.tamper, rests_closed=True)
        self._releases = {
            Event.EXIT_BUTTON: Contact(pins, settings.exit_button, rests_closed=False),
            Event.KEYPAD: Contact(pins, settings.keypad, rests_closed=False),
        }
        self._released_until = -math.inf
        # Nobody knows how a door found open was opened, so it can be held but not forced.
        self._held_at = math.inf if self._door.closed else now + lock.held_open_seconds
        self._held, self._forced_until = False, -math.inf
        self._sees_exits = settings.exit_button is not None

    @property
    def door_open(self) -> bool:
        return not self._door.closed

    @property
    def tampered(self) -> bool:
        return not self._tamper.closed

    def expect_opening(self, now: float) -> None:
        self._released_until = now + self._lock.unlock_seconds + GRACE_SECONDS

    def released(self, now: float, *, may_stand_open: bool) -> None:
        """The lock is released at this moment."""
        self._released_until = max(self._released_until, now + GRACE_SECONDS)
        if may_stand_open and self.door_open:
            self._held, self._held_at = False, now + self._lock.held_open_seconds

    def alarms(self, now: float) -> set[Event]:
        """With no exit input every exit looks forced, so that raises no alarm."""
        forced = self._sees_exits and now < self._forced_until
        raised = {Event.FORCED_OPEN: forced, Event.HELD_OPEN: self._held}
        return {event for event, stands in raised.items() if stands}

    def clear_alarms(self) -> None:
        self._held, self._forced_until = False, -math.inf

    def tick(self, now: float) -> list[Event]:
        events = []
        if self._tamper.changed(now):
            events.append(Event.TAMPER if self.tampered else Event.TAMPER_CLEARED)
        for event, contact in self._releases.items():
            if contact.changed(now) and contact.closed:
                events.append(event)
            if contact.closed:
                self.expect_opening(now)
        if self._door.changed(now):
            events.append(self._door_moved(now))
        if now >= self._held_at:
            self._held, self._held_at = True, math.inf
            events.append(Event.HELD_OPEN)
        return events

    def _door_moved(self, now: float) -> Event:
        if self._door.closed:
            self._held, self._held_at = False, math.inf
            self._forced_until = min(self._forced_until, now + FORCED_SECONDS)
            return Event.DOOR_CLOSED
        self._held_at = now + self._lock.held_open_seconds
        if now <= self._released_until:
            return Event.DOOR_OPENED
        self._forced_until = math.inf
        return Event.FORCED_OPEN
