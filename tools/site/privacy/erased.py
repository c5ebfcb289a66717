"""Just enough about erased people to know their rows in an old file.

A mark is 32 bits of a hash. It can confirm a guess at a name, but many names share it.
"""

import hashlib

from tools.common.names import name_key, staff_key
from tools.site.db.store import Store


def remember(store: Store, person: int, name: str, staff_number: str | None) -> None:
    marks = _mark(name_key(name)), staff_number and _mark(staff_key(staff_number))
    store.db.execute("INSERT OR REPLACE INTO erased VALUES (?, ?, ?)", (person, *marks))


def welcome(store: Store, name: str) -> None:
    """Someone of this name has been added on purpose, and rows with it are theirs from now on."""
    update = "UPDATE erased SET name_mark = NULL WHERE name_mark = ?"
    store.db.execute(update, (_mark(name_key(name)),))


def has_id(store: Store, person: int) -> bool:
    return bool(store.db.execute("SELECT 1 FROM erased WHERE person = ?", (person,)).fetchone())


def resembles(store: Store, name: str, staff_number: str | None) -> bool:
    """By staff number where both have one, and otherwise by name."""
    select = """SELECT 1 FROM erased WHERE staff_mark = :staff
        OR name_mark = :name AND (:staff IS NULL OR staff_mark IS NULL)"""
    marks = {
        "name": _mark(name_key(name)),
        "staff": staff_number and _mark(staff_key(staff_number)),
    }
    return bool(store.db.execute(select, marks).fetchone())


def _mark(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()[:4]
