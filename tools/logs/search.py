"""Choosing events by door, person, kind and time."""

import difflib
import re
from array import array
from collections.abc import Iterator, Sequence, Sized
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from device.formats.events import Event
from device.outputs import events as signals
from tools.common.errors import InvalidError, NotFoundError, Remedy
from tools.common.names import clean_name, parse_id, show_id
from tools.logs import indexes
from tools.logs.store import door_names
from tools.site.db.store import Store
from tools.site.privacy.merged import every_id

AT_A_TIME = 500
MANY = 50_000  # events: counting so many takes a few milliseconds
DAYS_AGO = {"today": 0, "yesterday": 1, "tomorrow": -1}
AGO = re.compile(r"(\d{1,4}) ?(m|min|minutes?|h|hours?|d|days?|w|weeks?)(?: ago)?", re.ASCII)
PLACE = re.compile(r"(\d{1,12}\.\d{1,20}|\d(?:\.\d{1,20})?e-\d{1,3})_(\d{1,18})", re.ASCII)
KINDS = {event.kind for event in Event.__subclasses__()}
SIGNALS = set(map(str, signals.Event))  # the `event` of an input or a panel, such as forced_open
DECISIONS = ("granted", "refused", "retry", "error", "awaiting_second_factor")


class Place(NamedTuple):
    """Where an event stands in the order of time. Events that come in later do not move it."""

    time: float
    row: int

    def __str__(self) -> str:
        return f"{self.time!r}_{self.row}"

    @classmethod
    def parse(cls, text: str) -> "Place":
        if not (found := PLACE.fullmatch(text)):
            raise InvalidError("that is no place in the log: start again from its first page")
        return cls(float(found[1]), int(found[2]))


@dataclass(frozen=True)
class Choice:
    doors: tuple[str, ...] = ()  # by name or reader; none is all
    since: float = 0
    until: float = float("inf")  # not included
    person: str | None = None  # who was recognised, or whom the event is about
    kind: str | None = None  # or one of SIGNALS
    decision: str | None = None

    def __post_init__(self) -> None:
        if self.since >= self.until:
            raise InvalidError("the start of the period must be before its end")

    def readers(self, doors: dict[str, str]) -> dict[str, str]:
        """The chosen ones of some readers, each with its door's name."""
        wanted = {doors.get(door, clean_name(door)) for door in self.doors}
        if unknown := wanted - set(doors.values()):
            known = ", ".join(dict.fromkeys(doors.values())) or "none"
            raise NotFoundError(
                f"there is no log of a door {min(unknown)}. There are logs of: {known}"
            )
        return {reader: name for reader, name in doors.items() if name in wanted or not wanted}


def moment(text: str, zone: ZoneInfo, *, end: bool = False) -> float:
    """A day or a time as typed. A day stands for its start, or with `end` for its end."""
    text = text.strip()
    ago = DAYS_AGO.get(text.lower())
    if found := AGO.fullmatch(text.lower()):
        number, unit = int(found[1]), found[2][0]
        if unit in "mh":
            return datetime.now(UTC).timestamp() - number * (60 if unit == "m" else 3600)
        ago = number * (7 if unit == "w" else 1)
    try:
        if ago is None and len(text) > len("2030-06-30"):
            given = datetime.fromisoformat(text)
            return given.replace(tzinfo=given.tzinfo or zone).timestamp()
        today = datetime.now(zone).date()
        day = date.fromisoformat(text) if ago is None else today - timedelta(ago)
        return datetime.combine(day + timedelta(end), time(), zone).timestamp()
    except (ValueError, OverflowError):
        raise InvalidError(
            f'{text} is not a day or a time: write 2030-06-30, "2030-06-30 14:05", today, '
            "yesterday, or how long ago, as in 30min, 12h, 7d or 2w"
        ) from None


def known_kind(store: Store, text: str) -> str:
    """A kind as the log spells it. A door of a later release may have logged other kinds."""
    kind = re.sub(r"[ -]", "_", text.strip().lower())
    held = "SELECT 1 FROM events WHERE kind = ?"
    if kind in KINDS | SIGNALS or (kind.isascii() and store.db.execute(held, (kind,)).fetchone()):
        return kind
    if kind in DECISIONS:
        raise InvalidError(f"{text} is a decision, not a kind of event", Remedy.CHOOSE_DECISION)
    close = difflib.get_close_matches(kind, KINDS | SIGNALS, n=1)
    hint = f"did you mean {close[0]}?" if close else f"give {', '.join(sorted(KINDS | SIGNALS))}"
    raise InvalidError(f"{text} is no kind of event: {hint}")


def known_decision(text: str) -> str:
    if (decision := text.strip().lower()) not in DECISIONS:
        raise InvalidError(f"{text} is no decision: give {', '.join(DECISIONS)}")
    return decision


def find(store: Store, choice: Choice, *, by_time: bool = True) -> Sequence[int]:
    """The events' rows; otherwise in the order in which they were taken in, which reads faster."""
    where, values = _where(store, choice)
    select = f"""SELECT id FROM events {_way(store, choice)} WHERE {where}
        ORDER BY {"time, id" if by_time else "+id"}"""
    return array("q", (row for (row,) in store.db.execute(select, values)))


def count(store: Store, choice: Choice) -> int:
    where, values = _where(store, choice)
    select = f"SELECT count(*) FROM events {_way(store, choice)} WHERE {where}"
    return int(store.db.execute(select, values).fetchone()[0])


def page(store: Store, choice: Choice, most: int, before: Place | None = None) -> list[Place]:
    """The newest events before a place. It costs the same however far back that is."""
    where, values = _where(store, choice)
    if before:
        where, values = (
            f"time <= ? AND (time, id) < (?, ?) AND {where}",
            [before.time, *before, *values],
        )
    select = f"""SELECT time, id FROM events {_way(store, choice)} WHERE {where}
        ORDER BY time DESC, id DESC LIMIT ?"""
    return [Place(*row) for row in store.db.execute(select, (*values, most))]


def lines(store: Store, rows: Sequence[int]) -> Iterator[bytes]:
    """A few at a time: a slow reader must not hold the site's lock against a revocation."""
    for start in range(0, len(rows), AT_A_TIME):
        some = tuple(rows[start : start + AT_A_TIME])
        select = f"SELECT id, CAST(line AS BLOB) FROM events WHERE id IN ({_marks(some)})"
        yield from filter(None, map(dict(store.db.execute(select, some)).get, some))


def taken_in_after(store: Store, choice: Choice, row: int, most: int) -> list[int]:
    """The first rows after this one, in the order in which they were taken in."""
    where, values = _where(store, choice)
    select = f"SELECT id FROM events NOT INDEXED WHERE id > ? AND {where} ORDER BY id LIMIT ?"
    return [id for (id,) in store.db.execute(select, (row, *values, most))]


def every_shown_id(store: Store, person: str) -> list[str]:
    """An id as events hold it, and those of any records that were merged into it."""
    return [person] if (id := parse_id(person)) is None else [*map(show_id, every_id(store, id))]


def _marks(values: Sized) -> str:
    return ",".join("?" * len(values))


def _where(store: Store, choice: Choice) -> tuple[str, list[object]]:
    signal = choice.kind if choice.kind in SIGNALS else None
    terms: dict[str, object] = {
        "time >= ?": choice.since or None,
        "time < ?": choice.until if choice.until < float("inf") else None,
        "kind = ?": None if signal else choice.kind,
    }
    where = [term for term, value in terms.items() if value is not None]
    values = [terms[term] for term in where]
    if choice.person:
        ids = every_shown_id(store, choice.person)
        where.append(f"person IN ({_marks(ids)})")
        values += ids
    if choice.doors:
        readers = choice.readers(door_names(store))
        where.append(f"log IN (SELECT id FROM logs WHERE reader IN ({_marks(readers)}))")
        values += readers
    # Last, since without the indexes it has to parse the event.
    for outcome in filter(None, (signal, choice.decision)):
        where.append(f"{indexes.OUTCOME} = ?")
        values.append(outcome)
    return " AND ".join(where) or "1", values


def _way(store: Store, choice: Choice) -> str:
    return "" if indexes.missing(store) else f"INDEXED BY {_index(store, choice)}"


def _index(store: Store, choice: Choice) -> str:
    """The index in which the fewest events must be passed over. SQLite would only guess."""
    if choice.person:
        return "events_by_person"
    signal = choice.kind if choice.kind in SIGNALS else None
    filters = {
        "events_by_log": Choice(choice.doors),
        "events_by_outcome": Choice(kind=signal, decision=choice.decision),
        "events_by_kind": Choice(kind=None if signal else choice.kind),
    }

    def size(index: str) -> int:
        where, values = _where(store, filters[index])
        some = f"SELECT 1 FROM events INDEXED BY {index} WHERE {where} LIMIT {MANY}"
        return int(store.db.execute(f"SELECT count(*) FROM ({some})", values).fetchone()[0])

    usable = [index for index, one in filters.items() if one != Choice()] or ["events_by_time"]
    return min(usable, key=size) if usable[1:] else usable[0]
