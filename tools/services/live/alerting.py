"""The server's part in alerts: noticing what has lasted too long, and sending what is queued."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from tools.fleet.states import SyncState
from tools.services.actor import Actor
from tools.services.alerts import outbox, standing, targets
from tools.services.live import backup_schedule
from tools.services.live.views import Connection, DoorView
from tools.services.live.workers import Backoff, Errands

# Seconds that each must last, so that a restart or a revocation on its way alerts nobody.
GRACE = {"offline": 60, "out_of_service": 30, "revocation": 30, "lockdown": 10, "push": 600}
FIRST_RETRY, LAST_RETRY = 2.0, 600.0
BURST, PACE = 20, 20.0  # a target gets so many messages at once, and then one in so many seconds


class Watcher:
    def __init__(self, views: Callable[[Actor], list[DoorView]], queued: Callable[[], None]):
        self._views, self._queued = views, queued
        self._since: dict[tuple[int, str], float] = {}

    def step(self, actor: Actor) -> None:
        views, now = self._views(actor), time.monotonic()
        conditions: standing.Conditions = {}
        backups = backup_schedule.schedule(actor)
        if backups.failure or backups.made_at or not backups.folder:  # else one is being made
            conditions[None, "backup"] = bool(backups.failure)
        since = {}
        for view in views:
            for kind in _known(view):
                key = view.door.id, kind
                if not _holds(view, kind):
                    conditions[key] = False
                    continue
                since[key] = self._since.get(key, now)
                if now - since[key] >= GRACE[kind]:
                    conditions[key] = True
        self._since = since
        statuses = {view.door: view.status for view in views if view.status}
        if standing.review(actor.store, statuses, conditions):
            self._queued()


def _holds(view: DoorView, kind: str) -> bool:
    if kind == "push":  # its concerns also tell of lesser things, and miss a gallery that is unmade
        return view.sync is not SyncState.CURRENT
    return any(concern.kind == kind for concern in view.concerns)


def _known(view: DoorView) -> set[str]:
    """An alert about anything else stays as it is, as it must while the server starts."""
    match view.connection:
        case Connection.CONNECTING:
            return {"revocation", "lockdown"}
        case Connection.OFFLINE:
            return {"revocation", "lockdown", "offline"}
    return set(GRACE)


@dataclass
class _Pace:
    allowance: float = BURST
    counted_at: float = field(default_factory=time.monotonic)
    retry: Backoff | None = None

    def take(self) -> bool:
        """Whether a message may go now. Those that must wait go later, together."""
        now = time.monotonic()
        self.allowance = min(BURST, self.allowance + (now - self.counted_at) / PACE)
        self.counted_at = now
        if self.allowance < 1 or (self.retry and not self.retry.due):
            return False
        self.allowance -= 1
        return True


class Sender:
    """Each target has its own thread, so that a slow mail server holds up no other."""

    def __init__(self, folder: Path) -> None:
        self._errands = Errands(folder)
        self._paces: dict[int, _Pace] = {}

    def step(self, actor: Actor) -> None:
        for target in targets.every_target(actor):
            if target.id not in self._paces:
                targets.prepare()
            pace = self._paces.setdefault(target.id, _Pace())
            if self._errands.busy(target.id):
                continue
            if not target.failure:  # as once its address has been corrected
                pace.retry = None
            if target.waiting and pace.take():
                self._errands.start(target.id, partial(self._send, target.id, pace))

    def _send(self, target: int, pace: _Pace, actor: Actor) -> None:
        if not outbox.send(actor, target):
            pace.retry = pace.retry or Backoff(FIRST_RETRY, LAST_RETRY)
            pace.retry.postpone()
            pace.allowance += 1
