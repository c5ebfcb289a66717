"""Lockdowns that doors have not confirmed. No other order is kept: it could open a door later."""

from tools.site.db.store import Store, now
from tools.site.doors.doors import Door


def expect(store: Store, door: Door) -> None:
    store.db.execute("INSERT OR IGNORE INTO missed_lockdowns VALUES (?, ?)", (door.id, now()))


def forget(store: Store, door: Door) -> None:
    store.db.execute("DELETE FROM missed_lockdowns WHERE door = ?", (door.id,))


def missed(store: Store, door: Door) -> str | None:
    """When the lockdown was ordered, if the door has yet to confirm one."""
    row = store.db.execute("SELECT at FROM missed_lockdowns WHERE door = ?", (door.id,)).fetchone()
    return row[0] if row else None
