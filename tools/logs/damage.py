"""Events that were damaged in the site's own file: finding them, and having them pulled again."""

from device.formats.chain import is_sealed
from tools.site.db.salvage import despite_corruption
from tools.site.db.store import Store

Key = tuple[int, int, str]  # an event's log, number and digest


def damaged_rows(store: Store) -> list[int]:
    damaged = []
    with despite_corruption():
        for row, line in store.db.execute("SELECT id, CAST(line AS BLOB) FROM events"):
            if not is_sealed(line or b""):
                damaged.append(row)
    return damaged


def keys(store: Store) -> set[Key]:
    """From an index, which also lists the events that cannot be read."""
    found: set[Key] = set()
    with despite_corruption():
        found.update(store.db.execute("SELECT log, seq, digest FROM events"))
    return found


def remove(store: Store, rows: list[int], held_before: set[Key]) -> int:
    """Delete these rows, and want back every event that has gone. Returns how many have."""
    store.db.executemany("DELETE FROM events WHERE id = ?", zip(rows))
    lost = held_before - keys(store) if held_before else set()
    store.db.executemany("INSERT OR IGNORE INTO lost_events VALUES (?, ?, ?)", lost)
    rewind = "UPDATE logs SET last_seq = 0, last_hash = '' WHERE id = ?"
    store.db.executemany(rewind, {(log,) for log, *_ in lost})
    return len(lost)
