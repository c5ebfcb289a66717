"""Getting revocations and lockdowns to each door that lacks them, ahead of all else."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from tools.common.errors import Notice
from tools.fleet import states, survey
from tools.fleet.kept_session import Report
from tools.fleet.rounds import networked
from tools.fleet.states import Sighting
from tools.services.actor import Actor
from tools.services.live.workers import Backoff, Errands
from tools.site.db.store import Store
from tools.site.doors.doors import Door
from tools.site.people import revocations

# Whoever revokes someone tells the doors too. This is long enough for them to have done it.
GRACE = 0.5  # seconds
LAST_RETRY = 120


@dataclass(frozen=True)
class Unconfirmed:
    """By the site's record of a door."""

    may_admit: frozenset[int]  # revoked people whom it has not confirmed that it refuses
    lacks_revocations: bool  # or reinstatements
    lockdown: str | None  # when one was ordered that it has not confirmed
    seen: Sighting | None = field(compare=False)

    def __bool__(self) -> bool:
        return bool(self.may_admit or self.lacks_revocations or self.lockdown)


class Records:
    """What each door has yet to confirm, worked out again only when it may have changed."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[object, Unconfirmed]] = {}
        self._lock = threading.Lock()

    def of(self, store: Store, doors: Sequence[Door]) -> dict[int, Unconfirmed]:
        with self._lock, store.reading():
            ledger = store.db.execute("SELECT count(*), total(undone) FROM revocations").fetchone()
            select = "SELECT door, at, status, mark, length(revocations) FROM sightings"
            sightings = {row[0]: row for row in store.db.execute(select)}
            lockdowns = dict(store.db.execute("SELECT door, at FROM missed_lockdowns"))
            ours = cache(partial(revocations.ledger, store))
            for door in doors:
                lockdown = lockdowns.get(door.id)
                basis = ledger, door.key, sightings.get(door.id), lockdown
                if door.id not in self._known or self._known[door.id][0] != basis:
                    seen = states.last_sighting(store, door)
                    behind = states.unrefused(seen, ours()), states.lacks(seen, ours())
                    self._known[door.id] = basis, Unconfirmed(*behind, lockdown, seen)
            return {door.id: self._known[door.id][1] for door in doors}


@dataclass
class _Attempt:
    connection: int
    lacking: Unconfirmed
    backoff: Backoff


class Withdrawals:
    """Each door has its own thread, so that neither a gallery nor another door holds it up."""

    def __init__(
        self, folder: Path, records: Records, reports: Callable[[], Mapping[int, Report]]
    ) -> None:
        self.problems: dict[int, list[Notice]] = {}
        self._records, self._reports, self._errands = records, reports, Errands(folder)
        self._attempts: dict[int, _Attempt] = {}

    def step(self, actor: Actor) -> None:
        reports, doors = self._reports(), networked(actor.store)
        unconfirmed = self._records.of(actor.store, doors)
        for door in doors:
            connection = reports.get(door.id, Report()).connection
            if not connection or self._errands.busy(door.id):
                continue
            lacking, last = unconfirmed[door.id], self._attempts.get(door.id)
            # A door that returns is always asked: its card may have been put back meanwhile.
            returned = not last or last.connection != connection
            if not last or returned or last.lacking != lacking:
                last = _Attempt(connection, lacking, Backoff(GRACE, LAST_RETRY))
                last.backoff.postpone()
                self._attempts[door.id] = last
            if returned or ((lacking or self.problems.get(door.id)) and last.backoff.due):
                last.backoff.postpone()
                self._errands.start(door.id, partial(self._send, door))

    def _send(self, door: Door, actor: Actor) -> None:
        outcome = survey.visit(actor.store, door)
        outcome.notes.clear()
        outcome.adopted.clear()
        self.problems[door.id] = outcome.remarks
