"""A session that stands by at one door, for revocations and a missed lockdown.

Starting ssh, and Python at the door, takes longer than all the rest of a revocation.
"""

import logging
import sqlite3
import threading

from tools.common.errors import Notice, SiteError, notice_of
from tools.fleet import survey
from tools.fleet.link import Link, connect
from tools.site.db.store import Store
from tools.site.doors.doors import Door

KEEPALIVE = 15  # seconds between signs of life: a door ends a session that is silent for 30
FIRST_RETRY, LAST_RETRY = 0.5, 60.0

logger = logging.getLogger(__name__)


class Standby:
    """It begins by sending, as a door that returns may have had its card put back."""

    def __init__(self, store: Store, door: Door) -> None:
        self.problems: list[Notice] = []
        self._door, self._reopen = door, store.reopen
        self._wanted, self._stopping = threading.Event(), threading.Event()
        self._link: Link | None = None
        self._pause = FIRST_RETRY
        threading.Thread(target=self._keep, name=f"standby {door.name}", daemon=True).start()

    def send(self) -> None:
        """Returns at once."""
        self._wanted.set()

    def stop(self) -> None:
        self._stopping.set()
        self._wanted.set()
        if link := self._link:
            link.cut()

    def _keep(self) -> None:
        while not self._stopping.is_set():
            try:
                with self._reopen() as store, connect(store, self._door) as self._link:
                    self._stand_by(store, self._link)
            except (SiteError, OSError, sqlite3.Error) as error:
                if self._pause > FIRST_RETRY:  # the first is a door going offline, as a rule
                    self.problems = [notice_of(error, "it cannot be sent revocations: ")]
            except Exception:
                logger.exception("The standby session with %s failed", self._door.name)
            self._stopping.wait(self._pause)
            self._pause = min(2 * self._pause, LAST_RETRY)

    def _stand_by(self, store: Store, link: Link) -> None:
        while not self._stopping.is_set():
            self._wanted.clear()
            outcome = survey.visit(store, self._door, link)
            outcome.notes, outcome.adopted = [], []  # which need no attention
            self.problems, self._pause = outcome.remarks, FIRST_RETRY
            while not (self._stopping.is_set() or self._wanted.wait(KEEPALIVE)):
                link.status()
