"""The ids of records that were merged into others. Events and audit entries go on naming them."""

from tools.common.names import show_id
from tools.site.db.store import Store


def remember(store: Store, person: int, kept: int) -> None:
    store.db.execute("UPDATE merged SET kept = ? WHERE kept = ?", (kept, person))
    store.db.execute("INSERT OR REPLACE INTO merged VALUES (?, ?)", (person, kept))


def kept_id(store: Store, person: int) -> int | None:
    row = store.db.execute("SELECT kept FROM merged WHERE person = ?", (person,)).fetchone()
    return row[0] if row else None


def every_id(store: Store, person: int) -> list[int]:
    """A person's own id, and then those of the records that were merged into theirs."""
    rows = store.db.execute("SELECT person FROM merged WHERE kept = ?", (person,))
    return [person, *(former for (former,) in rows)]


def kept_ids(store: Store) -> dict[str, str]:
    """For each former id, as events hold it, the id that took its place."""
    return {show_id(old): show_id(kept) for old, kept in store.db.execute("SELECT * FROM merged")}


def names(store: Store) -> dict[str, str]:
    """The present name of each former id."""
    rows = store.db.execute("SELECT person, name FROM merged JOIN people ON kept = id")
    return {show_id(person): name for person, name in rows}
