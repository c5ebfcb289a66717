"""Getting revocations and lockdowns to each door that lacks them, ahead of all else."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

from tools.common.errors import Notice
from tools.fleet import states
from tools.fleet.kept_session import Report
from tools.fleet.rounds import networked
from tools.fleet.standby import Standby
from tools.fleet.states import Sighting
from tools.services.actor import Actor
from tools.services.live.workers import Backoff
from tools.site.db.store import Store
from tools.site.doors.doors import Door
from tools.site.people import revocations

# Whoever orders a lockdown tells the doors too. It counts as missed only after this.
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
class _Lane:
    connection: int
    standby: Standby
    lacking: Unconfirmed
    backoff: Backoff


class Withdrawals:
    """Each door has its own session, so that neither a gallery nor another door holds it up."""

    def __init__(self, records: Records, reports: Callable[[], Mapping[int, Report]]) -> None:
        self._records, self._reports = records, reports
        self._lanes: dict[int, _Lane] = {}

    def problems(self, door: int) -> list[Notice]:
        return lane.standby.problems if (lane := self._lanes.get(door)) else []

    def step(self, actor: Actor) -> None:
        online = {id: one.connection for id, one in self._reports().items() if one.connection}
        for id, lane in list(self._lanes.items()):
            if online.get(id) != lane.connection:
                self._lanes.pop(id).standby.stop()
        doors = [door for door in networked(actor.store) if door.id in online]
        for door, lacking in zip(doors, self._records.of(actor.store, doors).values(), strict=True):
            if door.id in self._lanes:
                _follow_up(self._lanes[door.id], lacking)
            else:
                standby = Standby(actor.store, door)
                self._lanes[door.id] = _Lane(online[door.id], standby, lacking, _after_grace())

    def close(self) -> None:
        while self._lanes:
            self._lanes.popitem()[1].standby.stop()


def _follow_up(lane: _Lane, lacking: Unconfirmed) -> None:
    if lacking != lane.lacking:
        lane.lacking, lane.backoff = lacking, _after_grace()
        if lacking.may_admit:
            lane.standby.send()
    elif (lacking or lane.standby.problems) and lane.backoff.due:
        lane.backoff.postpone()
        lane.standby.send()


def _after_grace() -> Backoff:
    backoff = Backoff(GRACE, LAST_RETRY)
    backoff.postpone()
    return backoff
