"""Sending the messages that wait for a target.

A message is deleted only once it is delivered, so a server that is killed may send one twice, but
loses none. It is worded as it is sent, so the queue holds no names that an erasure would miss.
"""

import json
from datetime import UTC, datetime
from typing import NamedTuple

from tools.common.names import name_some, parse_id
from tools.fleet import states
from tools.services.actor import Actor
from tools.services.alerts import targets
from tools.services.alerts.kinds import KINDS
from tools.site.db.store import Store
from tools.site.doors import doors, identity
from tools.site.people import people

TOGETHER = 20  # messages that go as one: chat services take about 2,000 characters


class _Message(NamedTuple):
    id: int
    cleared: bool
    door: str | None
    kind: str
    began_at: float
    ended_at: float | None
    times: int
    event: int | None


def send(actor: Actor, id: int) -> bool:
    """Send the oldest that wait, as one. Returns whether they were delivered."""
    store, target = actor.store, targets.find(actor, id)
    select = """SELECT alert_outbox.id, cleared, (SELECT name FROM doors WHERE doors.id = door),
        kind, began_at, ended_at, times, event FROM alert_outbox JOIN alerts ON alert = alerts.id
        WHERE target = ? ORDER BY alert_outbox.id LIMIT ?"""
    if not (messages := [_Message(*row) for row in store.db.execute(select, (id, TOGETHER))]):
        return True
    body = "\n".join(_line(store, one, named=target.names) for one in messages)
    tone = "success" if all(one.cleared for one in messages) else "warning"
    failure = targets.deliver(store, id, f"Palmgate: {_title(messages)}", body, tone)
    with store.writing():
        store.db.execute("UPDATE alert_targets SET failure = ? WHERE id = ?", (failure, id))
        if not failure:
            delete = "DELETE FROM alert_outbox WHERE target = ? AND id <= ?"
            store.db.execute(delete, (id, messages[-1].id))
    return not failure


def _title(messages: list[_Message]) -> str:
    first, *more = sorted(messages, key=lambda one: one.cleared)
    title = KINDS[first.kind].label + f" at {first.door}" * bool(first.door)
    return f"{'Cleared: ' * first.cleared}{title}" + f", and {len(more)} more" * bool(more)


def _line(store: Store, message: _Message, *, named: bool) -> str:
    kind = KINDS[message.kind]
    when = message.ended_at if message.cleared and message.ended_at else message.began_at
    place = identity.local_time(store, datetime.fromtimestamp(when, UTC))
    place += f", {message.door}" * bool(message.door)
    if message.cleared:
        repeats = f" It happened {message.times} times." * (message.times > 1)
        return f"{place}: {kind.cleared}.{repeats}"
    names = name_some(_names(store, message)) if named else ""
    return f"{place}: {kind.begun}{f' ({names})' * bool(names)}."


def _names(store: Store, message: _Message) -> list[str]:
    """Whose palm a print showed, or whom a door may still admit."""
    ids: list[int | None] = []
    if message.kind == "revocation" and message.door:
        ids += sorted(states.may_admit(store, doors.find(store, message.door)))
    select = "SELECT line FROM events WHERE id = ? AND latest = ?"
    for (line,) in store.db.execute(select, (message.event, message.began_at)).fetchall():
        ids += [
            parse_id(one.get("person", "")) for one in json.loads(line).get("candidates", [])[:1]
        ]
    return [person.name for id in ids if id is not None and (person := people.get(store, id))]
