"""The events that a site holds: pulling and importing them, redacting and purging."""

import json
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from device.formats.chain import PERSON, hash_of, redact, without
from device.formats.events import EventsLost
from device.formats.keys import door_id, parse_door_key
from tools.common.errors import InvalidError
from tools.common.names import show_id
from tools.logs.chain import Chain, Gap
from tools.logs.lines import Event, parse
from tools.site.db.store import Store
from tools.site.doors.doors import Door

DIGEST = 16  # letters of a hash: enough to tell two events with one number apart
NAME = "coalesce((SELECT name FROM doors WHERE doors.id = logs.door), logs.name)"
# A purge frees no row's id for another event, as alerts and streams go on from the last they read.
LAST_ROW = """max(coalesce((SELECT max(id) FROM events), 0),
    coalesce((SELECT CAST(value AS INTEGER) FROM settings WHERE name = 'last_event_row'), 0))"""

Pages = Callable[[int], Sequence[bytes]]  # some of a door's lines after a number; none at the end


@dataclass
class Intake:
    """What is new. `gaps` and `breaks` are in words, and each is told once."""

    new: int = 0
    gaps: list[str] = field(default_factory=list)  # events that nobody has any more
    breaks: list[str] = field(default_factory=list)  # damage, or a log that has been changed

    def __add__(self, other: "Intake") -> "Intake":
        return Intake(self.new + other.new, self.gaps + other.gaps, self.breaks + other.breaks)


def reader_of(door: Door) -> str:
    """What the door's present SD card calls it."""
    return door_id(parse_door_key(door.key))


def last_seq(store: Store, door: Door) -> int:
    """The number after which the door's events are wanted. A new SD card starts at 0."""
    return head(store, door)[0]


def head(store: Store, door: Door) -> tuple[int, str]:
    select = "SELECT last_seq, last_hash FROM logs WHERE reader = ?"
    return store.db.execute(select, (reader_of(door),)).fetchone() or (0, "")


def rewind(store: Store, door: Door) -> None:
    """Want all of the door's events again. Those already held stay."""
    update = "UPDATE logs SET last_seq = 0, last_hash = '' WHERE reader = ?"
    store.db.execute(update, (reader_of(door),))


def last_event(store: Store, door: Door) -> Event | None:
    select = """SELECT line FROM logs JOIN events ON log = logs.id
        AND seq = coalesce(nullif(last_seq, 0), (SELECT max(seq) FROM events WHERE log = logs.id))
        WHERE door = ? ORDER BY reader = ? DESC, events.id DESC LIMIT 1"""
    row = store.db.execute(select, (door.id, reader_of(door))).fetchone()
    return json.loads(row[0]) if row else None


def take_in(store: Store, door: Door, lines: Iterable[bytes], *, adopt: bool = False) -> Intake:
    """Keep the whole lines that are new, all or none. `adopt` accepts a reader not known here."""
    logs: dict[str, _Log] = {}
    damaged = []
    with store.writing():
        for number, line in enumerate(lines, 1):
            if event := parse(line):
                if (reader := event["door"]) not in logs:
                    logs[reader] = _Log(store, door, reader, adopt)
                logs[reader].add(event, line.strip().decode())
            elif line.strip():
                damaged.append(number)
        intake = sum((log.close() for log in logs.values()), Intake())
    if damaged:
        more = f", and {len(damaged) - 1} more" if damaged[1:] else ""
        intake.breaks.append(f"line {damaged[0]} is damaged{more}")
    return intake


def gaps(store: Store) -> list[Gap]:
    """Every gap in what has not been purged."""
    logs = store.db.execute("SELECT reader, chain, purged_seq FROM logs ORDER BY id").fetchall()
    return [
        gap
        for reader, chain, purged in logs
        for gap in Chain(reader, chain).gaps()
        if gap.before > purged
    ]


def door_names(store: Store) -> dict[str, str]:
    """By reader, oldest first."""
    return dict(store.db.execute(f"SELECT reader, {NAME} FROM logs ORDER BY id"))


def removed_readers(store: Store) -> set[str]:
    """Those of doors that the site no longer has, under any reader."""
    select = "SELECT reader FROM logs WHERE door IS NULL AND name NOT IN (SELECT name FROM doors)"
    return {reader for (reader,) in store.db.execute(select)}


def of_person(store: Store, person: int) -> list[Event]:
    """The events that concern a person, with `door_name`, and with nobody else's id."""
    shown = show_id(person)
    select = f"""SELECT line, {NAME} FROM events JOIN logs ON log = logs.id
        WHERE instr(line, ?1) AND coalesce(person, ?1) = ?1 ORDER BY time"""
    return [
        without(json.loads(line), shown.__ne__, "other") | {"door_name": name}
        for line, name in store.db.execute(select, (shown,))
    ]


def forget_person(store: Store, person: int) -> int:
    """Take their id out of every event, now and when more come. Returns how many held it."""
    shown = show_id(person)
    store.db.create_function("redact", 1, lambda line: redact(json.loads(line), shown.__eq__))
    with store.writing():
        store.db.execute("INSERT OR IGNORE INTO forgotten VALUES (?)", (shown,))
        update = """UPDATE events SET line = redact(line), person = replace(person, ?1, 'erased')
            WHERE instr(line, ?1)"""
        return store.db.execute(update, (shown,)).rowcount


def count_before(store: Store, before: datetime) -> int:
    """How many events `purge` would delete."""
    select = "SELECT count(*) FROM events WHERE latest < ?"
    return int(store.db.execute(select, (before.timestamp(),)).fetchone()[0])


def purge(store: Store, before: datetime) -> int:
    """Delete events that are surely older. They leave no gap, and no pull brings them back."""
    with store.writing():
        store.db.execute(
            """UPDATE logs SET purged_seq = max(purged_seq, coalesce(
            (SELECT max(seq) FROM events WHERE log = logs.id AND latest < ?), 0))""",
            (before.timestamp(),),
        )
        last = f"INSERT OR REPLACE INTO settings VALUES ('last_event_row', {LAST_ROW})"
        store.db.execute(last)
        delete = "DELETE FROM events WHERE latest < ?"
        return store.db.execute(delete, (before.timestamp(),)).rowcount


class _Log:
    """One reader's log, while lines are being taken in."""

    def __init__(self, store: Store, door: Door, reader: str, adopt: bool) -> None:
        self._db, self._now = store.db, time.time()
        own = reader == reader_of(door)
        known = self._db.execute("SELECT door FROM logs WHERE reader = ?", (reader,)).fetchone()
        if not (own or known == (door.id,) or (adopt and known in (None, (None,)))):
            raise InvalidError(f"these events are from the reader {reader}, not from {door.name}")
        self._id, self._seq, self._hash, self._purged, chain = self._db.execute(
            """INSERT INTO logs (reader, door, name) VALUES (?, ?, ?) ON CONFLICT (reader)
            DO UPDATE SET door = excluded.door, name = excluded.name
            RETURNING id, last_seq, last_hash, purged_seq, chain""",
            (reader, door.id, door.name),
        ).fetchone()
        self._held, self._chain = Chain(reader, chain), Chain(reader, chain)
        self._forgotten = {person for (person,) in self._db.execute("SELECT * FROM forgotten")}
        self._lost = set(self._db.execute("SELECT log, seq, digest FROM lost_events"))
        self._intake = Intake()

    def add(self, event: Event, line: str) -> None:
        seq, digest = event["seq"], hash_of(event)
        if seq > self._seq:
            self._seq, self._hash = seq, digest
        if seq <= self._purged and self._held.held(seq, event["time"]):
            return
        if self._forgotten and not self._forgotten.isdisjoint(PERSON.findall(line)):
            line = redact(event, self._forgotten.__contains__)
            event = json.loads(line)
        latest = min(event["time"], self._now) if event.get("time_trusted") else self._now
        person = event["person"] if isinstance(event.get("person"), str) else None
        row = (self._id, seq, digest[:DIGEST], event["time"], latest, event["kind"], person, line)
        insert = f"INSERT OR IGNORE INTO events VALUES ({LAST_ROW} + 1, ?, ?, ?, ?, ?, ?, ?, ?)"
        if self._db.execute(insert, row).rowcount:
            self._intake.new += 1
            if row[:3] not in self._lost:
                self._chain.add(event)
            if event["kind"] == EventsLost.kind:
                self._intake.gaps.append(told_gap(event))

    def close(self) -> Intake:
        self._db.execute(
            "UPDATE logs SET last_seq = ?, last_hash = ?, chain = ? WHERE id = ?",
            (self._seq, self._hash, self._chain.to_json(), self._id),
        )
        told = {(gap.cause, gap.before) for gap in self._held.gaps()}
        for gap in self._chain.gaps():
            if (gap.cause, gap.before) not in told:
                (self._intake.gaps if gap.lost else self._intake.breaks).append(str(gap))
        return self._intake


def told_gap(event: Event) -> str:
    """A door's own `gap` event, in words."""
    if event.get("cause") == "unwritable":
        return f"the door could not write {event.get('lost')} events before event {event['seq']}"
    return f"the door found its log damaged before event {event['seq']}"


def pull(store: Store, door: Door, page_after: Pages) -> Intake:
    """Each page is kept as it comes, so a pull that is cut short goes on from there."""
    seq, digest = head(store, door)
    page = page_after(max(seq - 1, 0))  # with the last one held, to see that the door still has it
    first = parse(page[0]) if page else None
    intake = Intake()
    if seq and (not page or (first and first["seq"] == seq and hash_of(first) != digest)):
        rewind(store, door)
        intake.breaks.append(f"the door no longer has event {seq} as it was pulled")
        page = page_after(0)
    reached = 0
    while page:
        intake += take_in(store, door, page)
        if (seq := last_seq(store, door)) <= reached:
            break
        page, reached = page_after(seq), seq
    return intake
