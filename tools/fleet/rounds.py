"""Working on many doors at once, so that none waits for another or fails with it."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

from filelock import FileLock, Timeout

from device.formats.revocations import Ledger
from device.formats.status import DoorStatus
from tools.common.errors import Notice, OfflineError, Remedy, SiteError, notice_of
from tools.common.names import name_some
from tools.fleet.gallery import Made
from tools.fleet.states import SyncState
from tools.logs.store import Intake
from tools.site.db.store import Store
from tools.site.doors.doors import Door, every_door

MOST_AT_ONCE = 64  # each is an ssh process, and macOS allows a program 256 open files
DAY = 24 * 3600


@dataclass
class Outcome:
    """What came of one door."""

    door: Door
    status: DoorStatus | None = None  # if it answered
    revocations: Ledger = field(default_factory=Ledger)  # that it has just said it has saved
    skew: float = 0  # seconds by which its clock was ahead of this computer's
    standing: SyncState = SyncState.UNKNOWN
    offline: Notice | None = None
    adopted: list[str] = field(default_factory=list)  # people whom only it knew to be revoked
    disputed: list[str] = field(default_factory=list)  # revoked here, and reinstated there
    sent: Made | None = None
    intake: Intake = field(default_factory=Intake)
    notes: list[str] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)  # which leave the outcome ok
    problems: list[Notice] = field(default_factory=list)

    @property
    def reached(self) -> bool:
        return self.status is not None and not self.offline

    @property
    def behind(self) -> bool:
        """Whether the site is behind this door."""
        return self.standing is SyncState.SITE_BACKWARDS

    @property
    def ok(self) -> bool:
        return not (self.offline or self.problems or self.disputed or self.intake.breaks)

    @property
    def remarks(self) -> list[Notice]:
        """Everything about this door that the operator should be told."""
        said = [replace(one, text=f"offline: {one.text}") for one in [self.offline] if one]
        if names := name_some(self.adopted):
            said.append(Notice(f"it knew of revocations, which now hold here: {names}"))
        if names := name_some(self.disputed):
            text = f"revoked here, but reinstated there by another copy of the site: {names}"
            said.append(Notice(text, Remedy.SETTLE_REVOCATION))
        said += [Notice(f"a gap in its log: {gap}") for gap in self.intake.gaps]
        said += [Notice(f"its log's chain is broken: {fault}") for fault in self.intake.breaks]
        return [*said, *map(Notice, self.notes), *self.problems, *self.warnings]


def networked(store: Store) -> list[Door]:
    return [door for door in every_door(store) if door.address]


def in_parallel(
    store: Store,
    outcomes: Iterable[Outcome],
    work: Callable[[Store, Outcome], object],
    width: int = MOST_AT_ONCE,
) -> None:
    """Each thread opens the site for itself. What stops the work on a door goes in its outcome."""

    def attempt(outcome: Outcome) -> None:
        try:
            with store.reopen() as own:
                work(own, outcome)
        except OfflineError as error:
            outcome.offline = notice_of(error)
        except (SiteError, OSError) as error:
            outcome.problems.append(notice_of(error))
        except sqlite3.OperationalError as error:
            outcome.problems.append(Notice(f"the site could not record it: {store.cause(error)}"))

    pool = ThreadPoolExecutor(width)
    try:
        list(pool.map(attempt, outcomes))
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def turn(store: Store, name: str, *, seconds: float = DAY) -> Iterator[bool]:
    """Holds the site's lock of this name, and yields whether it was acquired within `seconds`.

    The system releases the lock when the process ends, so a crash leaves nothing to clean up.
    """
    lock = FileLock(store.folder / f"{name}.lock", timeout=seconds)
    try:
        with suppress(Timeout):
            lock.acquire()
        yield lock.is_locked
    finally:
        lock.release()
