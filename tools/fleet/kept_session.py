"""A session that stays open to one door, and stores its events as they happen.

It only listens. Orders, revocations and galleries go by other connections, so they never
wait for it. Events are fetched by their numbers, so after any break none is lost or doubled.
"""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import count

from device.formats.messages import RefusalError
from device.formats.status import DoorStatus
from tools.common.errors import Notice, SiteError, notice_of
from tools.fleet import states
from tools.fleet.link import Link, connect
from tools.logs import store as logs
from tools.site.db.store import Store
from tools.site.doors.doors import Door

HEARTBEAT = 5.0  # seconds after which a door answers although nothing has happened
PATIENCE = 10.0  # seconds after that, before a silent door counts as offline
POLL = 1.0  # seconds between questions to a door that cannot wait for an event
BUSY = 0.5  # seconds that it waits for a command that is changing the site, before it listens again
FIRST_RETRY, LAST_RETRY = 0.25, 10.0  # seconds between attempts to connect
RECORD = 300  # seconds between records of a status that has not changed
# These change all day, and the site's record of a door does without them.
FLEETING = {
    *("time", "last_event", "last_event_at", "delay"),
    *("held_open", "unlocked_for", "door_open"),
}
_CONNECTIONS = count(1)

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Report:
    """What a session knows of its door."""

    connection: int | None = None  # a new number for each; None while there is none
    status: DoorStatus | None = None  # the last that was heard
    heard_at: datetime | None = None
    skew: float = 0  # seconds by which the door's clock is ahead of this computer's
    offline: Notice | None = None  # None until an attempt has failed
    unstored: str | None = None  # why the site cannot keep its events, which wait at the door
    log_faults: tuple[str, ...] = ()  # gaps and breaks that this session has found


class KeptSession:
    def __init__(self, store: Store, door: Door, changed: Callable[[], None]) -> None:
        """It begins at once. `changed` is called from its thread, after each report or event."""
        self.door, self.report = door, Report()
        self._reopen, self._changed = store.reopen, changed
        self._stopping = threading.Event()
        self._link: Link | None = None
        self._pulled: DoorStatus | None = None
        self._recorded: object = None
        self._thread = threading.Thread(target=self._keep, name=f"door {door.name}", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if link := self._link:
            link.cut()

    def join(self, seconds: float) -> None:
        self._thread.join(seconds)

    def _keep(self) -> None:
        pause = FIRST_RETRY
        while not self._stopping.is_set():
            began = time.monotonic()
            try:
                with self._reopen() as store, connect(store, self.door) as self._link:
                    self._listen(store, self._link)
            except (SiteError, OSError, sqlite3.Error) as error:
                self._update(connection=None, offline=notice_of(error))
            except Exception as error:
                logger.exception("The session with %s failed", self.door.name)
                self._update(connection=None, offline=Notice(f"the session failed: {error!r}"))
            lasted = time.monotonic() - began > 2 * (HEARTBEAT + PATIENCE)
            pause = FIRST_RETRY if lasted else min(2 * pause, LAST_RETRY)
            self._stopping.wait(pause)

    def _listen(self, store: Store, link: Link) -> None:
        store.db.execute(f"PRAGMA busy_timeout = {BUSY * 1000:.0f}")
        status, can_wait, connection = link.status(), True, next(_CONNECTIONS)
        self._pulled, self._recorded = None, None
        while not self._stopping.is_set():
            heard = {"status": status, "heard_at": datetime.now(UTC), "skew": states.skew(status)}
            self._update(connection=connection, offline=None, **heard)
            seconds = HEARTBEAT if self._store(store, link, status) else POLL
            seconds = min(seconds, status.unlocked_for or seconds)  # relocking is no event
            if can_wait:
                try:
                    status = link.wait(status.last_event, seconds, PATIENCE)
                    continue
                except RefusalError:  # if it refuses everything, the next request says why
                    can_wait = False
            elif self._stopping.wait(POLL):
                return
            status = link.status()

    def _store(self, store: Store, link: Link, status: DoorStatus) -> bool:
        """Returns False if it must be tried again. The door is listened to meanwhile."""
        try:
            self._record(store, status)
            self._pull(store, link, status)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                self._update(unstored=store.cause(error))
            return False
        except RefusalError as error:  # its log cannot be read, but its alarms can
            self._update(unstored=str(error))
            return False
        self._update(unstored=None)
        return True

    def _pull(self, store: Store, link: Link, status: DoorStatus) -> None:
        if self._pulled and self._pulled.last_event == status.last_event:
            return
        intake, self._pulled = logs.pull(store, self.door, link.events), status
        if found := intake.gaps + intake.breaks:
            self._update(log_faults=tuple(found))
        self._changed()

    def _record(self, store: Store, status: DoorStatus) -> None:
        """Another connection may have heard a later status, which this must not replace."""
        period = time.monotonic() // RECORD
        if self._recorded == (lasting := (status.model_dump(exclude=FLEETING), period)):
            return
        with store.writing():
            seen = states.last_sighting(store, self.door)
            if not seen or states.progress(status) >= states.progress(seen.status):
                states.record(store, self.door, status)
        self._recorded = lasting

    def _update(self, **changes: object) -> None:
        before, self.report = self.report, replace(self.report, **changes)  # type: ignore[arg-type]
        if self.report != before:
            self._changed()
