"""Purging what the passing of time has made due, such as a visitor's record or old events."""

import time
from collections.abc import Callable, Mapping

from tools.common.errors import Notice, notice_of
from tools.fleet.kept_session import Report
from tools.fleet.rounds import Outcome, networked
from tools.fleet.states import SyncState
from tools.services import sync
from tools.services.actor import Actor

FIRST = 60  # seconds for the doors to answer, and to bear out this computer's date
EVERY = 3600


class Purger:
    def __init__(
        self, reports: Callable[[], Mapping[int, Report]], states: Mapping[int, SyncState]
    ) -> None:
        self.problem: Notice | None = None
        self._reports, self._states = reports, states
        self._due_at = time.monotonic() + FIRST

    def step(self, actor: Actor) -> None:
        if time.monotonic() < self._due_at:
            return
        reports, outcomes = self._reports(), []
        for door in networked(actor.store):
            if door.id not in self._states:
                return
            report = reports.get(door.id, Report())
            status = report.status if report.connection else None
            outcomes.append(Outcome(door, status, skew=report.skew, standing=self._states[door.id]))
        self._due_at = time.monotonic() + EVERY
        match sync.purge_if_sure(actor, outcomes):
            case None:
                self._due_at = time.monotonic() + FIRST
            case Notice() as leap:
                self.problem = leap
            case (_, erasures):
                self.problem = notice_of(erasures.failure) if erasures.failure else None
