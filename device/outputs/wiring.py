"""Everything on the pins but the ring light, kept going by a thread of its own."""

import math
import threading
from collections.abc import Callable
from enum import Enum, auto

from device.outputs.clock import REAL_TIME, Clock
from device.outputs.contacts import Contacts
from device.outputs.events import Event, Mailbox, Signal
from device.outputs.indicator import Indicator
from device.outputs.pins import PinError, Pins
from device.outputs.relay import Relay
from device.outputs.settings import LockSettings, PinSettings

TICK_SECONDS = 0.02  # a third of the shortest beep
LEASE_SECONDS = 5.0  # longer than the slowest turn of the daemon's loop
# An unlock that is given as the door swings shut is the next person's, and outlasts the shutting.
NEXT_PERSON_SECONDS = 2.0


class _Release(Enum):
    """Why the relay is energised. It stays so until the last of these has ended."""

    UNLOCK = auto()
    LONG_UNLOCK = auto()
    HOLD = auto()
    LEASE = auto()


class Wiring:
    """Make this first of all: it drives the relay low, whatever an earlier process left."""

    def __init__(
        self,
        pins: Pins,
        settings: PinSettings,
        lock: LockSettings,
        *,
        has_relay: bool,
        clock: Clock = REAL_TIME,
        threaded: bool = True,
        on_tamper: Callable[[], object] = lambda: None,
    ) -> None:
        self._pins, self._clock, self._has_relay = pins, clock, has_relay
        self._relay = Relay(pins, settings.relay, lock.unlock_seconds)
        self.indicator = Indicator(pins, settings, clock)
        self._contacts = Contacts(pins, settings, lock, clock.monotonic())
        self._alarm_pin, self._alarm = settings.alarm, False
        pins.claim_output(settings.alarm)
        self._mailbox = Mailbox()
        self._unlock_seconds, self._unlocked_open_at = lock.unlock_seconds, -math.inf
        self._until = dict.fromkeys(_Release, -math.inf)
        self._releasing = threading.RLock()
        self._on_tamper = on_tamper  # called at once, even while nobody collects events
        self.was_tampered = False  # set by the door until its alarm is cleared
        if self.tampered:
            self._mailbox.post(Event.TAMPER)
            on_tamper()
        self._failure: Exception | None = None
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="wiring", daemon=True)
        if threaded:
            self._thread.start()

    @property
    def tampered(self) -> bool:
        return self._contacts.tampered

    @property
    def door_open(self) -> bool:
        return self._contacts.door_open

    @property
    def held_for(self) -> float:
        """The seconds that are left of a hold."""
        return self._left(_Release.HOLD)

    @property
    def unlocked_for(self) -> float:
        """The seconds that are left of an unlock for one person."""
        return self._left(_Release.UNLOCK, _Release.LONG_UNLOCK)

    @property
    def door_alarms(self) -> set[Event]:
        """Whether the door is forced or held. Not where something else works the lock unseen."""
        return self._contacts.alarms(self._clock.monotonic()) if self._has_relay else set()

    def unlock(self, seconds: float | None = None) -> bool:
        """Energise the relay, unless there is none or the housing is open. Says whether it did.

        It lasts for the longer of `seconds` and the set time, or until the door shuts.
        """
        with self._releasing:
            if self._contacts.door_open:
                self._unlocked_open_at = self._clock.monotonic()
            if seconds and seconds > self._unlock_seconds:
                return self._release(_Release.LONG_UNLOCK, seconds)
            return self._release(_Release.UNLOCK, self._unlock_seconds)

    def hold(self, seconds: float) -> bool:
        """As `unlock`, but for this long. Meanwhile the door is neither forced nor held open."""
        return self._release(_Release.HOLD, seconds)

    def end_hold(self) -> None:
        """End an unlock or a hold now. A lease goes on."""
        self._end(_Release.UNLOCK, _Release.LONG_UNLOCK, _Release.HOLD)

    def renew_lease(self) -> bool:
        """As `hold`, but for a few seconds, so that the door locks if its caller hangs."""
        return self._release(_Release.LEASE, LEASE_SECONDS)

    def end_lease(self) -> None:
        self._end(_Release.LEASE)

    def lock(self) -> None:
        """End every release of the lock now."""
        self._end(*_Release)

    def clear_door_alarms(self) -> None:
        self._contacts.clear_alarms()

    def expect_opening(self) -> None:
        """Something else may have released the lock, so the door's opening is not forced."""
        self._contacts.expect_opening(self._clock.monotonic())

    def show(self, signal: Signal) -> None:
        self.indicator.show(signal)

    def alarm(self, raised: bool) -> None:
        """The alarm output is also high while the housing is open, and for `door_alarms`."""
        self._alarm = raised

    def events(self) -> list[Event]:
        self._check()
        return self._mailbox.collect()

    def tick(self) -> None:
        now = self._clock.monotonic()
        with self._releasing:
            if running := {why for why, until in self._until.items() if until > now}:
                self._contacts.released(now, may_stand_open=running != {_Release.UNLOCK})
            events = self._contacts.tick(now)
            if Event.DOOR_CLOSED in events and now - self._unlocked_open_at > NEXT_PERSON_SECONDS:
                self._end(_Release.UNLOCK, _Release.LONG_UNLOCK)
        self._mailbox.post(*events)
        if self.tampered:
            self.lock()
        if Event.TAMPER in events:
            self._on_tamper()
        self._pins.write(self._alarm_pin, self._alarm or self.tampered or bool(self.door_alarms))
        self.indicator.tick()

    def close(self) -> None:
        self._closing.set()
        if self._thread.is_alive():
            self._thread.join()
        try:
            self._relay.release()
        finally:
            self._pins.close()

    def _left(self, *releases: _Release) -> float:
        left = max(self._until[one] for one in releases) - self._clock.monotonic()
        return max(0, left) if self._relay.energised else 0

    def _release(self, why: _Release, seconds: float) -> bool:
        self._check()
        with self._releasing:
            if not self._has_relay or self.tampered:
                return False
            self._until[why] = self._clock.monotonic() + seconds
            self._drive()
            return True

    def _end(self, *ended: _Release) -> None:
        with self._releasing:
            self._until.update(dict.fromkeys(ended, -math.inf))
            self._drive()

    def _drive(self) -> None:
        if (left := max(self._until.values()) - self._clock.monotonic()) > 0:
            self._relay.unlock(left)
        else:
            self._relay.release()

    def _run(self) -> None:
        try:
            while not self._closing.wait(TICK_SECONDS):
                self.tick()
        except Exception as error:  # with the tamper switch unwatched, nothing may unlock
            self._failure = error

    def _check(self) -> None:
        if self._failure:
            raise PinError(f"the pins failed: {self._failure}") from self._failure
