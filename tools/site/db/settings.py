"""Settings with several parts, each stored as JSON under one name."""

from typing import TypeVar

from pydantic import BaseModel

from tools.site.db.store import Store

Setting = TypeVar("Setting", bound=BaseModel)


def load(store: Store, name: str, kind: type[Setting]) -> Setting | None:
    row = store.db.execute("SELECT value FROM settings WHERE name = ?", (name,)).fetchone()
    return kind.model_validate_json(row[0]) if row else None


def save(store: Store, name: str, value: BaseModel | None) -> None:
    """None removes it."""
    if value is None:
        store.db.execute("DELETE FROM settings WHERE name = ?", (name,))
    else:
        row = name, value.model_dump_json()
        store.db.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", row)
