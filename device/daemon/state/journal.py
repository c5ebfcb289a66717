"""Logging that never stops the door: what cannot be written is counted, and damage is repaired."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from device.daemon.state.clock import Timekeeper
from device.daemon.state.persistent_state import PersistentState
from device.daemon.systemd import watchdog_extended
from device.formats.events import Event, EventsLost
from device.formats.log import EventLog, LogDamagedError, LogUnavailableError, salvage

Result = TypeVar("Result")
# Sequence numbers are reserved in the persistent state, so that none is used again even if the
# log is destroyed.
RESERVED = 100
# The longest that a repair may take, and the wait before another: one that fails for lack of room
# must not be tried again while each hand waits.
REPAIR_SECONDS = 600

logger = logging.getLogger(__name__)


class Journal:
    """Not safe for two threads at once."""

    def __init__(
        self, path: Path, door: str, most: int, state: PersistentState, time: Timekeeper
    ) -> None:
        self._path, self._door, self._most = path, door, most
        self._state, self._time = state, time
        self._log: EventLog | None = None
        self._damage: str | None = None  # found, and not yet logged
        self._repair_at = 0.0
        self.failure: str | None = None
        self.last_time: float | None = None  # of the last event that this process wrote

    @property
    def last(self) -> int | None:
        return self._log.head.seq if self._log else None

    def append(self, event: Event) -> None:
        if not self._attempt(lambda log: self._append(log, event)):
            self._state.update(events_lost=self._state.values.events_lost + 1)

    def retry_writes(self) -> None:
        """Log a gap as soon as the log can be written again."""
        if self.failure:
            self._attempt(self._log_gaps)

    def read(self, after: int, count: int) -> list[bytes]:
        """Raises LogUnavailableError or LogDamagedError."""
        return self._using(lambda log: log.read(after, count))

    def close(self) -> None:
        if self._log:
            self._log.close()
            self._log = None

    def _attempt(self, write: Callable[[EventLog], None]) -> bool:
        try:
            self._using(write)
            self.failure = None
        except (LogUnavailableError, LogDamagedError) as error:
            self.failure = f"events are not being logged: {error}"
        return self.failure is None

    def _using(self, work: Callable[[EventLog], Result]) -> Result:
        try:
            return work(self._open())
        except LogDamagedError as error:
            if self._time.now() < self._repair_at:
                raise
            logger.warning("Repairing the event log: %s", error)
            self.close()
            self._damage, self._repair_at = str(error), self._time.now() + REPAIR_SECONDS
            with watchdog_extended(REPAIR_SECONDS):
                salvage(self._path)
            self.failure = "the event log has been repaired"
            return work(self._open())

    def _open(self) -> EventLog:
        if not self._log:
            self._log = EventLog(self._path, self._door, self._most)
            saved = self._state.values
            if self._log.head.seq < max(saved.events_below - RESERVED, saved.events_logged):
                self._damage = self._damage or "its latest events are missing"
        return self._log

    def _append(self, log: EventLog, event: Event) -> None:
        self._log_gaps(log)
        self._write(log, event)

    def _log_gaps(self, log: EventLog) -> None:
        if self._damage:
            gap = EventsLost(cause="damaged", lost=None, detail=self._damage)
            self._write(log, gap, self._state.values.events_below)
            self._damage = None
        if lost := self._state.values.events_lost:
            self._write(log, EventsLost(cause="unwritable", lost=lost))
            self._state.update(events_lost=0)

    def _write(self, log: EventLog, event: Event, least_seq: int = 0) -> None:
        stamp = {"time": round(self._time.now(), 3), "time_trusted": not self._time.doubt}
        seq = log.append({"kind": event.kind, **stamp, **event.logged()}, least_seq).seq
        self.last_time = stamp["time"]
        if seq + 1 >= self._state.values.events_below:
            self._state.update(events_below=seq + RESERVED)
