"""The trail of administrative actions. It names people by id only, so it outlives an erasure."""

import json
from datetime import datetime
from typing import Any

from tools.common.names import show_id
from tools.site.db.store import Store, now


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


def entries(
    store: Store,
    *,
    person: int | None = None,
    door: str | None = None,
    since: datetime | None = None,
) -> list[dict[str, Any]]:
    """Oldest first, as JSON holds them. `since` is in UTC."""
    rows = store.db.execute(
        """SELECT at, operator, action, door, person, details FROM audit
        WHERE (:person IS NULL OR person = :person
            OR person IN (SELECT person FROM merged WHERE kept = :person))
        AND (:door IS NULL OR door = :door) AND at >= :since ORDER BY id""",
        {
            "person": person,
            "door": door,
            "since": since.isoformat(timespec="seconds") if since else "",
        },
    )
    return [
        {"at": at, "operator": operator, "action": action, "door": where}
        | {"person": None if who is None else show_id(who), "details": json.loads(details)}
        for at, operator, action, where, who, details in rows
    ]
