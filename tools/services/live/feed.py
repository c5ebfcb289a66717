"""The doors' events as the site takes them in, whichever process does that."""

import json
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from tools.common.names import parse_id
from tools.fleet.kept_session import KeptSession
from tools.fleet.push import pull_logs
from tools.fleet.rounds import Outcome
from tools.logs import search
from tools.logs.lines import Event, parse
from tools.logs.search import Choice
from tools.logs.store import NAME, door_names
from tools.logs.words import describe, without_commands
from tools.services import logs
from tools.services.actor import Actor
from tools.site.db.store import Store
from tools.site.doors import doors, identity
from tools.site.people import people

PAGE = 500
LOOK = 0.2  # seconds between looks for events that another process has stored


@dataclass(frozen=True)
class Happening:
    id: int  # rises in the order in which the site took the events in
    door: str
    time: datetime  # in the site's zone
    kind: str
    decision: str | None
    person: str | None
    name: str | None
    text: str
    event: Event


def last_id(actor: Actor) -> int:
    return int(actor.store.db.execute("SELECT coalesce(max(id), 0) FROM events").fetchone()[0])


def after(actor: Actor, id: int, choice: Choice | None = None) -> tuple[list[Happening], int]:
    """A page of the events taken in after this one, and the id from which to go on."""
    with (store := actor.store).reading():
        rows = search.taken_in_after(store, choice or Choice(), id, PAGE)
        # The last id is lower than `id` once a purge has taken the newest events.
        return of_rows(store, rows), rows[-1] if len(rows) == PAGE else last_id(actor)


def follow(actor: Actor, choice: Choice, latest: int) -> Iterator[Happening]:
    """So many of the latest chosen events, and then each new one. It needs no server."""
    store, woken = actor.store, threading.Event()
    chosen, choice = doors.chosen(store, choice.doors), logs.resolved(actor, choice)
    names = {door.name for door in chosen} if choice.doors else None
    networked = [door for door in chosen if door.address]
    pull_logs(store, [Outcome(door) for door in networked])
    with store.reading():
        # A door has no log to choose until its first event.
        logged = tuple(name for name in door_names(store).values() if names and name in names)
        places = search.page(store, replace(choice, doors=logged), latest)
        id, past = last_id(actor), of_rows(store, [row for _, row in reversed(places)])
    yield from past if logged or not names else ()
    choice = replace(choice, doors=())
    sessions = [KeptSession(store, door, woken.set) for door in networked]
    offline: set[str] = set()
    try:
        while True:
            found, id = after(actor, id, choice)
            yield from (one for one in found if not names or one.door in names)
            offline = _tell_of_connections(actor, sessions, offline)
            if id >= last_id(actor):
                woken.wait(LOOK)
                woken.clear()
    finally:
        for session in sessions:
            session.stop()


def _tell_of_connections(actor: Actor, sessions: Sequence[KeptSession], told: set[str]) -> set[str]:
    offline = {one.door.name: why for one in sessions if (why := one.report.offline)}
    for name in sorted(offline.keys() - told):
        actor.feedback.note(f"{name}: offline: {offline[name].text}", offline[name].remedy)
    for name in sorted(told - offline.keys()):
        actor.feedback.note(f"{name}: online again")
    return set(offline)


def of_rows(store: Store, rows: Sequence[int]) -> list[Happening]:
    """In the same order, without any that are damaged."""
    select = f"""SELECT events.id, {NAME}, CAST(line AS BLOB) FROM json_each(?) AS wanted
        CROSS JOIN events ON events.id = wanted.value JOIN logs ON log = logs.id
        ORDER BY wanted.key"""
    found = store.db.execute(select, (json.dumps(list(rows)),)).fetchall()
    zone = identity.chosen_zone(store)
    return [
        Happening(
            id,
            door,
            datetime.fromtimestamp(event["time"], UTC).astimezone(zone),
            event["kind"],
            event.get("decision"),
            event.get("person"),
            _name(store, event.get("person")),
            without_commands(describe(event)),
            event,
        )
        for id, door, line in found
        if (event := parse(line))
    ]


def _name(store: Store, person: str | None) -> str | None:
    if (id := parse_id(person or "")) is None:
        return None
    found = people.get(store, id) or people.merged_into(store, id)
    return found.name if found else None
