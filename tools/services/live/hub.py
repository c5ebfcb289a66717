"""The hub, which runs a site for as long as the server does.

    with Hub(folder) as hub, hub.subscribe(print):
        ...

It keeps a session with each door, and gives each other job a thread, so that none waits for
another. All that must outlive it is in the site's database, where commands go on working beside it.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Self

from tools.common.errors import ConflictError
from tools.common.progress import Feedback
from tools.fleet.kept_session import KeptSession, Report
from tools.fleet.rounds import turn
from tools.fleet.states import SyncState
from tools.services.actor import Actor, open_site
from tools.services.alerts import standing, targets
from tools.services.doors import SERVER_LOCK
from tools.services.live import attention, backup_schedule, feed
from tools.services.live.alerting import Sender, Watcher
from tools.services.live.chores import Purger
from tools.services.live.feed import Happening
from tools.services.live.mqtt import settings as mqtt_settings
from tools.services.live.mqtt.bridge import Bridge
from tools.services.live.pusher import Pusher
from tools.services.live.views import Concern, Connection, DoorChanged, DoorView
from tools.services.live.withdrawals import Records, Unconfirmed, Withdrawals
from tools.services.live.workers import OPERATOR, Step, Worker
from tools.site.db.store import Store
from tools.site.doors import doors
from tools.site.doors.doors import Door

LOOK = 0.1  # seconds between looks for another process's changes
LINGER = 3  # seconds that it waits for its threads to end. Any work may be cut short safely.

Subscriber = Callable[[Happening | DoorChanged], object]


class Hub:
    """Until it is started, it answers from the site's records."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._stack = folder, ExitStack()
        self._sessions: dict[int, KeptSession] = {}  # replaced whole, as other threads read it
        self._subscribers: list[Subscriber] = []
        self._records = Records()
        self._pusher = Pusher(self._reports, self._push_again)
        self._withdrawals = Withdrawals(self._records, self._reports)
        self._purger = Purger(self._reports, self._pusher.states)
        self._sender = Sender(folder)
        self.bridge = Bridge(folder, self.doors, lambda: publishing.wake())
        self._workers: list[Worker] = []
        self._lookout = self.add_worker("follow the site", self._look, LOOK)
        self._pushing = self.add_worker("update the doors", self._pusher.step, 1)
        sending = self.add_worker("send alerts", self._sender.step, 0.5)
        self.add_worker("raise alerts", Watcher(self.doors, sending.wake).step, 1)
        self.add_worker("send revocations", self._withdrawals.step, 0.25)
        self.add_worker("purge what is due", self._purger.step, 10)
        self.add_worker("make backups", backup_schedule.back_up_if_due, 10)
        publishing = self.add_worker("publish by MQTT", self.bridge.step, 1)
        self._version: object = None  # of the database, when it last looked
        self._stirred, self._looked_at, self._event = True, 0.0, 0
        self._shown: dict[int | None, object] = {}

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            with open_site(self._folder, OPERATOR, Feedback(), urgent=True) as actor:
                if not stack.enter_context(turn(actor.store, SERVER_LOCK, seconds=LOOK * 3)):
                    raise ConflictError("another server is running this site")
                actor.store.try_writing(lambda: standing.begin_watching(actor.store))
                self._event = feed.last_id(actor)
            stack.enter_context(self.subscribe(self.bridge.hear))
            for worker in self._workers:
                worker.start()
            stack.callback(self._stop)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def wake(self) -> None:
        """Look at the site now."""
        self._stirred = True
        self._lookout.wake()

    @contextmanager
    def subscribe(self, subscriber: Subscriber) -> Iterator[None]:
        """It is called from the hub's own thread, and must return at once."""
        self._subscribers.append(subscriber)
        try:
            yield
        finally:
            self._subscribers.remove(subscriber)

    def doors(self, actor: Actor) -> list[DoorView]:
        return self._views(actor.store, doors.every_door(actor.store))

    def door(self, actor: Actor, name: str) -> DoorView:
        return self._views(actor.store, [doors.find(actor.store, name)])[0]

    def attention(self, actor: Actor) -> list[Concern]:
        """The urgent ones first."""
        of_doors = [concern for view in self.doors(actor) for concern in view.concerns]
        return sorted(of_doors + self._site_concerns(actor), key=lambda one: not one.urgent)

    def add_worker(self, task: str, step: Step, seconds: float) -> Worker:
        """Once the hub starts, `step` runs after each change, and at least every `seconds`."""
        self._workers.append(worker := Worker(self._folder, task, step, seconds))
        return worker

    def _push_again(self) -> None:
        self._pushing.wake()
        self.wake()

    def _stop(self) -> None:
        deadline = time.monotonic() + LINGER
        for worker in self._workers:
            worker.stop()
        self._lookout.join(LINGER)  # which might begin another session
        for session in self._sessions.values():
            session.stop()
        threads: list[Worker | KeptSession] = [*self._workers, *self._sessions.values()]
        for thread in threads:
            thread.join(max(0, deadline - time.monotonic()))
        self._withdrawals.close()
        self.bridge.close()
        self._sessions = {}

    def _reports(self) -> dict[int, Report]:
        return {id: session.report for id, session in self._sessions.items()}

    def _views(self, store: Store, chosen: list[Door]) -> list[DoorView]:
        reports, unconfirmed = self._reports(), self._records.of(store, chosen)
        prints = standing.doors_with(store, "print")
        return [
            self._view(store, door, reports.get(door.id, Report()), unconfirmed[door.id], prints)
            for door in chosen
        ]

    def _view(
        self, store: Store, door: Door, report: Report, lacking: Unconfirmed, prints: set[int]
    ) -> DoorView:
        connection = Connection.OFFLINE if report.offline else Connection.CONNECTING
        if report.connection or not door.address:
            connection = Connection.ONLINE if door.address else Connection.NO_NETWORK
        status, seen_at = report.status, report.heard_at
        if not status and lacking.seen:
            status, seen_at = lacking.seen.status, datetime.fromisoformat(lacking.seen.at)
        sync = self._pusher.states.get(door.id, SyncState.UNKNOWN)
        view = DoorView(door, connection, status, seen_at, sync)
        problems = [
            *self._withdrawals.problems(door.id),
            *self._pusher.problems.get(door.id, ()),
        ]
        found = attention.of_door(store, view, report, lacking, problems, door.id in prints)
        return replace(view, concerns=found)

    def _site_concerns(self, actor: Actor) -> list[Concern]:
        found = [
            Concern("site", None, f"The server cannot {one.task}: {why}.", attention.INSTALLER)
            for one in self._workers
            if (why := one.failure)
        ]
        if problem := self._purger.problem:
            text, advice = f"{problem.text}.", attention.INSTALLER
            found.append(Concern("site", None, text, advice, False, problem.remedy, problem.facts))
        if failure := backup_schedule.schedule(actor).failure:
            advice = "Check the backups' folder. It is tried again every hour."
            found.append(Concern("backup", None, f"The last backup failed: {failure}.", advice))
        for target in targets.every_target(actor):
            if target.failure:
                advice = "Check its address under Alerts. They are kept, and tried again."
                text = f"Alerts are not reaching {target.name}."
                found.append(Concern("alerts", None, text, advice))
        if failure := self.bridge.state(mqtt_settings.login(actor))[1]:
            text = f"The MQTT broker cannot be used: {failure}."
            found.append(Concern("mqtt", None, text, "Check the settings under Home Assistant."))
        return found

    def _look(self, actor: Actor) -> None:
        """It never writes, so that a long change by a command does not hold up the news."""
        version = actor.store.db, actor.store.db.execute("PRAGMA data_version").fetchone()
        written = version != self._version
        if not (written or self._stirred) and time.monotonic() - self._looked_at < 1:
            return
        self._stirred, self._version, self._looked_at = False, version, time.monotonic()
        self._keep_sessions(actor.store)
        happenings, self._event = feed.after(actor, self._event)
        if self._event < feed.last_id(actor):
            self.wake()
        changes = self._changes(actor)
        if written or changes:
            for worker in self._workers:
                if worker is not self._lookout:
                    worker.wake()
        messages: list[Happening | DoorChanged] = [*happenings, *changes]
        for message in messages:
            for subscriber in list(self._subscribers):
                subscriber(message)

    def _keep_sessions(self, store: Store) -> None:
        def way_to(door: Door) -> object:
            return door.name, door.key, door.address, door.former_key

        wanted, kept = {door.id: door for door in doors.every_door(store) if door.address}, {}
        for id, session in self._sessions.items():
            if id in wanted and way_to(wanted[id]) == way_to(session.door):
                kept[id] = session
            else:
                session.stop()
        self._sessions = {
            id: kept.get(id) or KeptSession(store, door, self.wake) for id, door in wanted.items()
        }

    def _changes(self, actor: Actor) -> list[DoorChanged]:
        views = {view.door.id: view for view in self.doors(actor)}
        shown: dict[int | None, object] = {
            id: (view.summary(), view.concerns, view.status and view.status.locked_today)
            for id, view in views.items()
        }
        shown[None] = self._site_concerns(actor), sorted(views)
        before, self._shown = self._shown, shown
        changed = (id for id in shown if shown[id] != before.get(id))
        return [DoorChanged(None if id is None else views[id]) for id in changed]
