"""The trail of administrative actions. It names people by id only, so it outlives an erasure."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from tools.common.names import show_id
from tools.site.db.store import Store, now

COLUMNS = "at, operator, action, door, person, details"
CHOSEN = """FROM audit
    WHERE (:person IS NULL OR person = :person
        OR person IN (SELECT person FROM merged WHERE kept = :person))
    AND (:door IS NULL OR door = :door) AND (:operator IS NULL OR operator = :operator)
    AND at >= :since"""


def record(
    store: Store,
    action: str,
    *,
    person: int | None = None,
    door: str | None = None,
    **details: object,
) -> None:
    """Call it in the transaction that makes the change. `details` must hold nothing personal."""
    store.db.execute(
        "INSERT INTO audit (at, operator, action, person, door, details) VALUES (?, ?, ?, ?, ?, ?)",
        (now(), store.actor, action, person, door, json.dumps(details)),
    )


@dataclass(frozen=True)
class Choice:
    person: int | None = None
    door: str | None = None
    since: datetime | None = None  # in UTC
    operator: str | None = None

    @property
    def values(self) -> dict[str, object]:
        """For `CHOSEN`."""
        since = self.since.isoformat(timespec="seconds") if self.since else ""
        return vars(self) | {"since": since}


def has_just_recorded(store: Store, action: str, person: int) -> bool:
    """Whether this operator has such an entry from the last minute."""
    select = "SELECT 1 FROM audit WHERE person = ? AND action = ? AND operator = ? AND at >= ?"
    since = (datetime.now(UTC) - timedelta(minutes=1)).isoformat(timespec="seconds")
    return bool(store.db.execute(select, (person, action, store.actor, since)).fetchone())


def entries(
    store: Store,
    *,
    person: int | None = None,
    door: str | None = None,
    since: datetime | None = None,
) -> list[dict[str, Any]]:
    """Oldest first, as JSON holds them. `since` is in UTC."""
    select = f"SELECT {COLUMNS} {CHOSEN} ORDER BY id"
    return [_entry(*row) for row in store.db.execute(select, Choice(person, door, since).values)]


def newest(
    store: Store, choice: Choice, offset: int, limit: int
) -> tuple[list[dict[str, Any]], int]:
    """Some of the chosen entries, each with its person's present name, and how many there are."""
    name = """SELECT name FROM people WHERE people.id =
        coalesce((SELECT kept FROM merged WHERE merged.person = audit.person), audit.person)"""
    select = f"SELECT ({name}), {COLUMNS} {CHOSEN} ORDER BY id DESC LIMIT :limit OFFSET :offset"
    rows = store.db.execute(select, choice.values | {"limit": limit, "offset": offset})
    (total,) = store.db.execute(f"SELECT count(*) {CHOSEN}", choice.values).fetchone()
    return [_entry(*row) | {"name": name} for name, *row in rows], total


def operators(store: Store) -> list[str]:
    return sorted(name for (name,) in store.db.execute("SELECT DISTINCT operator FROM audit"))


def _entry(
    at: str, operator: str, action: str, door: str | None, person: int | None, details: str
) -> dict[str, Any]:
    who = None if person is None else show_id(person)
    entry = {"at": at, "operator": operator, "action": action, "door": door, "person": who}
    return entry | {"details": json.loads(details)}
