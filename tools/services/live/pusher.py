"""Keeping each door's gallery and clock up to date, with nobody asking.

Every change to a site leaves an audit entry, whichever process makes it. So the trail says when to
compare the doors with the site, and which of them to take first.
"""

import time
from collections.abc import Callable, Iterable, Mapping

from tools.common.errors import Notice
from tools.fleet import clocks, push, states
from tools.fleet.clocks import Clock, Credit, Step
from tools.fleet.kept_session import Report
from tools.fleet.listing import Listings
from tools.fleet.states import SyncState
from tools.fleet.survey import survey
from tools.services.actor import Actor
from tools.services.live.workers import Backoff
from tools.site.db.store import Store
from tools.site.doors.doors import Door, every_door

# The beginnings of audit actions that change no gallery. Any other is taken to change them all.
HARMLESS = (
    *("view images", "people export", "personal data export"),
    *("push", "set clock", "logs", "log ", "backup", "alerts", "mqtt", "account", "token"),
    *("door unlock", "door hold-open", "door lockdown", "door lock-today", "door clear-alarms"),
)
GIVING = ("enroll", "people add", "visitor add", "group add", "reinstate", "train")  # and only that
AT_ONCE = 4  # doors whose galleries are made before it looks again for a more urgent change
EVERY = 3600  # seconds between comparisons with no change: clocks drift, and calendars run out
FIRST_RETRY, LAST_RETRY = 5, 900


class Pusher:
    def __init__(self, reports: Callable[[], Mapping[int, Report]], again: Callable[[], None]):
        """It calls `again` when it has more to do."""
        self.states: dict[int, SyncState] = {}
        self.problems: dict[int, list[Notice]] = {}
        self._reports, self._again = reports, again
        self._entry: int | None = None  # the last of the audit trail that it has read
        self._doubtful: list[int] = []  # doors to compare with the site, longest waiting first
        self._losing: set[int] = set()  # those at which someone may have lost a right
        self._heard: dict[int, object] = {}
        self._retries: dict[int, Backoff] = {}
        self._compared_at, self._listings = time.monotonic(), Listings()

    def step(self, actor: Actor) -> None:
        store, reports = actor.store, self._reports()
        entries = self._new_entries(store)  # first: a door that is added later has a later entry
        doors = {door.id: door for door in every_door(store)}
        for action, person, name in entries:
            self._listings = Listings()
            self._doubt(doors)
            if not action.startswith(GIVING):
                self._losing |= _concerned(store, doors, person, name)
        self._note_doors(doors, reports)
        waiting = [id for id in self._doubtful if id in doors]
        if chosen := ([id for id in waiting if id in self._losing] or waiting)[:AT_ONCE]:
            self._bring_up_to_date(store, [doors[id] for id in chosen], reports, bool(entries))
            self._doubtful = [id for id in waiting if id not in chosen]
            self._losing -= {id for id in chosen if self.states[id] is SyncState.CURRENT}
            self._again()

    def _doubt(self, doors: Iterable[int]) -> None:
        self._doubtful = list(dict.fromkeys([*self._doubtful, *doors]))

    def _new_entries(self, store: Store) -> set[tuple[str, int | None, str | None]]:
        if self._entry is None:
            (self._entry,) = store.db.execute("SELECT coalesce(max(id), 0) FROM audit").fetchone()
        select = "SELECT id, action, person, door FROM audit WHERE id > ? ORDER BY id"
        if rows := store.db.execute(select, (self._entry,)).fetchall():
            self._entry = rows[-1][0]
        changes = {row[1:] for row in rows if not row[1].startswith(HARMLESS)}
        if len(changes) > 100:  # an import, which may concern any door
            return {(action, None, None) for action, _, _ in changes}
        return changes

    def _note_doors(self, doors: Mapping[int, Door], reports: Mapping[int, Report]) -> None:
        """Doubt a door that has returned, has another gallery or clock, or is to be tried again."""
        if time.monotonic() - self._compared_at > EVERY:
            self._compared_at, self._listings = time.monotonic(), Listings()
            self._doubt(doors)
        for id in doors:
            report = reports.get(id, Report())
            status = report.status
            held = status and (status.latest, bool(status.gallery), status.time_source)
            heard = report.connection, held, abs(report.skew) > clocks.DRIFT
            retry = self._retries.get(id)
            if heard != self._heard.get(id) or (retry and retry.due):
                self._doubt([id])
            self._heard[id] = heard

    def _bring_up_to_date(
        self, store: Store, doors: list[Door], reports: Mapping[int, Report], fresh: bool
    ) -> None:
        online = {
            id: Clock(one.status.time_source, one.skew)
            for id, one in reports.items()
            if one.connection and one.status
        }
        computer, behind = clocks.credit(online.values()), []
        for door in doors:
            try:
                state = states.sync_state(store, door, self._listings.fingerprint)
            except Exception:
                self.states[door.id] = SyncState.UNKNOWN
                raise
            self.states[door.id] = state
            if door.id in online and _needs_push(state, online[door.id], computer):
                behind.append(door)
            else:
                self._retries.pop(door.id, None)
                self.problems.pop(door.id, None)
        if not behind:
            return
        if not fresh:  # in case the listings were what is out of date
            self._listings = Listings()
        surveyed = survey(store, behind, listings=self._listings)
        outcomes = [one for one in surveyed if one.door in behind]
        push.deliver(store, outcomes, computer=computer, listings=self._listings)
        for one in outcomes:
            id = one.door.id
            self.states[id], self.problems[id] = one.standing, one.problems + one.warnings
            if one.ok and one.standing is SyncState.CURRENT:
                self._retries.pop(id, None)
            else:
                self._retries.setdefault(id, Backoff(FIRST_RETRY, LAST_RETRY)).postpone()


def _needs_push(state: SyncState, clock: Clock, computer: Credit) -> bool:
    return state is not SyncState.CURRENT or clocks.step(clock, computer) is not Step.LEAVE


def _concerned(
    store: Store, doors: Mapping[int, Door], person: int | None, name: str | None
) -> set[int]:
    """The doors that an audit entry is about."""
    if person is not None:
        select = "SELECT door FROM carried WHERE door IN (SELECT id FROM doors) AND person = ?"
        return {door for (door,) in store.db.execute(select, (person,))}
    return {id for id, door in doors.items() if name in (None, door.name)}
