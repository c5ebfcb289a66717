"""When an alert begins and clears.

A door's alarms are read from its stored events, so one that came and went while the server was off
is still told. An alert, its messages and the place in the events are written in one transaction.
"""

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from device.formats.status import DoorStatus
from tools.fleet.concerns import ALARMS
from tools.logs import store as logs
from tools.services.actor import Actor
from tools.site.db.store import Store
from tools.site.doors.doors import Door
from tools.site.doors.identity import chosen_zone

# An alert that has begun so often within so many seconds is restless. It then clears only after so
# many seconds of quiet, and until then its returns are counted, not sent.
RESTLESS, WITHIN, QUIET = 4, 1800, 600
PRINTS_QUIET = 300  # seconds without a print, which has no end of its own
KEPT = 90 * 24 * 3600  # seconds for which an alert that has been sent is listed
LEEWAY = 60  # seconds by which a door's clock may be behind
UNSAVED = 1000  # events with no alert in them that may be read again after a restart

Key = tuple[int | None, str]  # a door's id, and a kind
Conditions = dict[Key, bool]  # whether each holds, of those that are known

OPEN = "door IS ? AND kind = ? AND cleared_at IS NULL"
ALERTING = """SELECT events.id, door, kind, latest, line
    FROM events NOT INDEXED CROSS JOIN logs ON log = logs.id
    WHERE events.id > ? AND door IS NOT NULL AND json_valid(line)
    AND (kind = 'alarm' OR kind = 'presentation' AND instr(line, '"reason":"print"'))
    AND latest >= (SELECT coalesce(min(added_at), 0) FROM alert_targets) - ? ORDER BY events.id"""


@dataclass(frozen=True)
class Alert:
    id: int
    door: str | None
    kind: str
    began_at: datetime
    ended_at: datetime | None  # None until it has cleared
    times: int  # that it happened before it cleared
    waiting: int  # messages about it that have yet to be delivered


def alerts(actor: Actor, most: int, skip: int = 0) -> list[Alert]:
    """Those that stand, and then the newest first."""
    zone = chosen_zone(actor.store)
    select = """SELECT id, (SELECT name FROM doors WHERE doors.id = door), kind, began_at,
        iif(cleared_at IS NULL, NULL, ended_at), times,
        (SELECT count(*) FROM alert_outbox WHERE alert = alerts.id)
        FROM alerts ORDER BY cleared_at IS NOT NULL, id DESC LIMIT ? OFFSET ?"""

    def local(when: float) -> datetime:
        return datetime.fromtimestamp(when, UTC).astimezone(zone)

    return [
        Alert(id, door, kind, local(began), ended and local(ended), *counts)
        for id, door, kind, began, ended, *counts in actor.store.db.execute(select, (most, skip))
    ]


def count(actor: Actor) -> int:
    return int(actor.store.db.execute("SELECT count(*) FROM alerts").fetchone()[0])


def doors_with(store: Store, kind: str) -> set[int]:
    """The ids of those at which an alert of this kind stands."""
    select = "SELECT door FROM alerts WHERE kind = ? AND cleared_at IS NULL"
    return {door for (door,) in store.db.execute(select, (kind,))}


def begin_watching(store: Store) -> None:
    """The events that a site held before its first server raise no alerts."""
    with store.writing():
        last, cursor = _last_event(store), _cursor(store)
        _save_cursor(store, last if cursor is None else min(cursor, last))


def review(store: Store, statuses: Mapping[Door, DoorStatus], conditions: Conditions) -> bool:
    """Begin and end alerts by the new events, and by what holds now. Returns whether any did."""
    now, conditions = time.time(), dict(conditions)
    with store.reading():
        last, cursor = _last_event(store), _cursor(store) or 0
        events = store.db.execute(ALERTING, (cursor, LEEWAY)).fetchall()
        # A door that restarts, or cannot write its log, has no event for the end of an alarm.
        for door, status in statuses.items():
            if status.last_event in (None, logs.last_seq(store, door)):
                conditions |= {(door.id, alarm): alarm in status.alarms for alarm in ALARMS}
        settled = not (events or _differing(store, conditions) or _quiet(store, now))
    if settled and 0 <= last - cursor < UNSAVED:
        return False
    with store.writing():
        doors = {None} | {door for (door,) in store.db.execute("SELECT id FROM doors")}
        for row, door, kind, when, line in events:
            if door in doors:
                _take_event(store, row, door, kind, when, json.loads(line))
        for key, holds in _differing(store, conditions).items():
            if key[0] in doors:
                (_begin if holds else _end)(store, key, now)
        for alert in _quiet(store, now):
            _clear(store, alert)
        _save_cursor(store, last)
    return True


def queue(store: Store, alert: int, *, cleared: bool, target: int | None = None) -> None:
    """For one target, or for all, unless they leave its kind out."""
    store.db.execute(
        """INSERT INTO alert_outbox (target, alert, cleared)
        SELECT alert_targets.id, alerts.id, ?2 FROM alert_targets, alerts
        WHERE alerts.id = ?1 AND coalesce(?3, alert_targets.id) = alert_targets.id
        AND kind NOT IN (SELECT value FROM json_each(left_out))""",
        (alert, cleared, target),
    )


def _take_event(
    store: Store, row: int, door: int, kind: str, when: float, event: dict[str, object]
) -> None:
    if kind == "presentation":
        _begin(store, (door, "print"), when, row)
        _end(store, (door, "print"), when)
    elif (alarm := str(event.get("alarm"))) in ALARMS:
        (_begin if event.get("raised") else _end)(store, (door, alarm), when)


def _differing(store: Store, conditions: Conditions) -> Conditions:
    holding = set(
        store.db.execute(
            "SELECT door, kind FROM alerts WHERE cleared_at IS NULL AND ended_at IS NULL"
        )
    )
    return {key: holds for key, holds in conditions.items() if holds != (key in holding)}


def _quiet(store: Store, now: float) -> list[int]:
    """Those that have ended, and have not come back. A clock that is put back shortens the wait."""
    select = """SELECT id FROM alerts WHERE cleared_at IS NULL
        AND abs(? - ended_at) >= iif(kind = 'print', ?, ?)"""
    return [alert for (alert,) in store.db.execute(select, (now, PRINTS_QUIET, QUIET))]


def _begin(store: Store, key: Key, when: float, event: int | None = None) -> None:
    found = store.db.execute(f"SELECT id, ended_at FROM alerts WHERE {OPEN}", key).fetchone()
    if found and found[1] is not None and when - found[1] >= QUIET:  # the server was off between
        _clear(store, found[0])
    elif found:
        again = "UPDATE alerts SET times = times + (ended_at IS NOT NULL), ended_at = NULL"
        store.db.execute(f"{again} WHERE id = ?", found[:1])
        return
    insert = "INSERT INTO alerts (door, kind, began_at, event) VALUES (?, ?, ?, ?) RETURNING id"
    queue(store, store.db.execute(insert, (*key, when, event)).fetchone()[0], cleared=False)


def _end(store: Store, key: Key, when: float) -> None:
    end = f"UPDATE alerts SET ended_at = ? WHERE {OPEN} AND ended_at IS NULL RETURNING id"
    for (alert,) in store.db.execute(end, (when, *key)).fetchall():
        lately = "SELECT count(*) FROM alerts WHERE door IS ? AND kind = ? AND began_at > ?"
        (begun,) = store.db.execute(lately, (*key, when - WITHIN)).fetchone()
        if key[1] != "print" and begun < RESTLESS:
            _clear(store, alert)


def _clear(store: Store, alert: int) -> None:
    store.db.execute("UPDATE alerts SET cleared_at = ? WHERE id = ?", (now := time.time(), alert))
    queue(store, alert, cleared=True)
    forget = (
        "DELETE FROM alerts WHERE cleared_at < ? AND id NOT IN (SELECT alert FROM alert_outbox)"
    )
    store.db.execute(forget, (now - KEPT,))


def _last_event(store: Store) -> int:
    return int(store.db.execute("SELECT coalesce(max(id), 0) FROM events").fetchone()[0])


def _cursor(store: Store) -> int | None:
    row = store.db.execute("SELECT value FROM settings WHERE name = 'alerts_read'").fetchone()
    return int(row[0]) if row else None


def _save_cursor(store: Store, event: int) -> None:
    store.db.execute("INSERT OR REPLACE INTO settings VALUES ('alerts_read', ?)", (event,))
