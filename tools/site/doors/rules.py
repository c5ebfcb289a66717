"""Each door's unlock schedule and modes, as the site stores them."""

from typing import Any

from device.formats.rules import DoorRules
from tools.site.db.store import Store


def of_door(store: Store, door_id: int) -> DoorRules:
    """Without what the whole site shares: its holidays, and the salt of its PINs."""
    row = store.db.execute("SELECT rules FROM door_rules WHERE door = ?", (door_id,)).fetchone()
    return DoorRules.model_validate_json(row[0]) if row else DoorRules()


def change(store: Store, door_id: int, **changes: Any) -> DoorRules:
    with store.writing():
        rules = DoorRules.model_validate(dict(of_door(store, door_id)) | changes)
        row = door_id, rules.model_dump_json(exclude_defaults=True)
        store.db.execute("INSERT OR REPLACE INTO door_rules VALUES (?, ?)", row)
    return rules
