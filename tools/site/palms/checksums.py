"""The checksums of the cached templates and summaries. Checking them needs no recogniser."""

import zlib

from tools.site.db.salvage import despite_corruption
from tools.site.db.store import Store


def checksum(recipe: object, data: object) -> int:
    """A damaged row may hold values of any type."""
    return zlib.crc32(data if isinstance(data, bytes) else b"", zlib.crc32(f"{recipe}".encode()))


def drop_damaged(store: Store, palm: int, frames: list[int]) -> int:
    """Delete a palm's cached rows that fail their checksum. Returns how many did."""
    damaged = 0
    rows = [("summaries", palm), *(("templates", frame) for frame in frames)]
    for table, row in rows:
        with despite_corruption():
            select = f"SELECT recipe, data, checksum FROM {table} WHERE rowid = ?"
            for recipe, data, stored in store.db.execute(select, (row,)).fetchall():
                # Format 2 kept none for a template, and a summary's was of its data alone.
                if stored not in (checksum(recipe, data), checksum("", data), None):
                    damaged += 1
                    store.db.execute(f"DELETE FROM {table} WHERE rowid = ?", (row,))
                    store.db.execute("DELETE FROM summaries WHERE palm = ?", (palm,))
    return damaged
