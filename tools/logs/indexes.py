"""The indexes with which the console searches a long log at once.

They are a cache, and no part of the site's format. Making them reads every event, so it is left to
the server: no command waits for it, and a search without them is only slower.
"""

import sqlite3

from tools.common.errors import Remedy, is_corruption
from tools.common.progress import Feedback
from tools.site.db.store import Store

# What a hand, a card or a PIN was answered, or the signal of an input, a panel or a keypad.
OUTCOME = """CASE WHEN NOT json_valid(line) THEN NULL
    WHEN kind IN ('presentation', 'credential') THEN json_extract(line, '$.decision')
    WHEN kind IN ('input', 'panel', 'keypad_link') THEN json_extract(line, '$.event') END"""
# Each also holds the other filters, so that no search reads an event that it does not show.
COLUMNS = {
    "events_by_outcome": f"{OUTCOME}, time, kind, log",
    "events_by_person": f"person, time, {OUTCOME}, kind, log",
    "events_by_kind": f"kind, time, {OUTCOME}, log",
    "events_by_log": f"log, time, {OUTCOME}, kind",
}


def missing(store: Store) -> list[str]:
    select = "SELECT name FROM sqlite_master WHERE type = 'index' AND tbl_name = 'events'"
    made = {name for (name,) in store.db.execute(select)}
    return [name for name in COLUMNS if name not in made]


def make(store: Store, feedback: Feedback) -> None:
    """Each in a transaction of its own. A site that is damaged or full goes on without them."""
    try:
        for name in feedback.track(missing(store), "Indexing the log"):
            store.db.execute(f"CREATE INDEX IF NOT EXISTS {name} ON events ({COLUMNS[name]})")
    except sqlite3.DatabaseError as error:
        remedy = Remedy.CHECK if is_corruption(error) else None
        feedback.note(f"The log could not be indexed, so it is slow: {store.cause(error)}", remedy)
