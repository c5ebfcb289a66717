"""Damage to the database file itself: finding it, and copying what is whole to fresh pages.

SQLite can neither read nor delete a row whose pages are broken, so only such a copy is rid of it.
"""

import sqlite3
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from tools.common.errors import ConflictError, DamagedError, Remedy, is_corruption
from tools.site.db.store import Store

# A site goes on without some rows of these. They are also nearly all of the file.
EXPENDABLE = ("frames", "templates", "summaries", "distinct_frames", "events")
FILE = "the file's free space"  # stands for a table where the fault is in none


@contextmanager
def despite_corruption() -> Iterator[None]:
    """Give up on the block at a broken page. In a transaction, SQLite refuses later writes."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        if not is_corruption(error):
            raise


def broken_tables(store: Store) -> list[str]:
    """Reads the whole file."""
    if _is_whole(store, "PRAGMA integrity_check(1)"):
        return []
    return _broken(store, _tables(store.db)) or [FILE]


def vital(tables: Iterable[str]) -> list[str]:
    """Those whose lost rows only a backup can bring back, and without which a site is unsafe."""
    return [name for name in tables if name not in (*EXPENDABLE, FILE)]


def refuse_broken_records(store: Store) -> None:
    """A lost row of dates or hours reads as no limit, so no door may be given what is left."""
    records = [name for name in vital(_tables(store.db)) if name != "audit"]
    if broken := _broken(store, records):
        raise DamagedError(f"the site's file is damaged in: {', '.join(broken)}", Remedy.CHECK)


def rewrite(store: Store, broken: Collection[str], scratch: Path) -> None:
    """Lay the file out afresh, without the rows of the broken tables that cannot be read.

    `scratch` is an empty file in the site's folder. The site changes wholly or not at all.
    """
    if lost := vital(broken):
        raise DamagedError(
            f"the site's file is damaged beyond repair in: {', '.join(lost)}", Remedy.RESTORE
        )
    with store.reopen() as source, closing(sqlite3.connect(scratch)) as fresh:
        before = source.db.execute("PRAGMA data_version").fetchone()
        _copy(source.db, fresh, broken)

        def refuse_to_lose_changes(_status: int, remaining: int, _total: int) -> None:
            """The write lock is held from the first page to the last."""
            if remaining and source.db.execute("PRAGMA data_version").fetchone() != before:
                raise ConflictError("another command changed the site meanwhile: repair it again")

        fresh.backup(store.db, pages=1, progress=refuse_to_lose_changes)


def _tables(db: sqlite3.Connection) -> list[str]:
    return [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]


def _broken(store: Store, tables: Iterable[str]) -> list[str]:
    return [name for name in tables if not _is_whole(store, f"PRAGMA integrity_check('{name}')")]


def _is_whole(store: Store, pragma: str) -> bool:
    with despite_corruption():
        return store.db.execute(pragma).fetchall() == [("ok",)]
    return False


def _copy(source: sqlite3.Connection, fresh: sqlite3.Connection, broken: Collection[str]) -> None:
    fresh.execute("PRAGMA journal_mode = OFF")
    for setting in "page_size", "application_id", "user_version":
        fresh.execute(f"PRAGMA {setting} = {source.execute(f'PRAGMA {setting}').fetchone()[0]}")
    schema = source.execute(
        "SELECT type, sql FROM sqlite_master WHERE name NOT LIKE 'sqlite%' ORDER BY rowid"
    ).fetchall()
    for sql in (sql for kind, sql in schema if kind == "table"):
        fresh.execute(sql)
    # The counters of ids go last, in place of those that the copying has made.
    for table in sorted(_tables(source), key=lambda name: name == "sqlite_sequence"):
        marks = ", ".join("?" for _ in source.execute(f"PRAGMA table_info({table})"))
        fresh.execute(f"DELETE FROM {table}")
        if table in broken:
            rows = _readable(source, table)
            fresh.executemany(f"INSERT OR IGNORE INTO {table} VALUES ({marks})", rows)
        else:
            rows = source.execute(f"SELECT * FROM {table} NOT INDEXED")
            fresh.executemany(f"INSERT INTO {table} VALUES ({marks})", rows)
    for sql in (sql for kind, sql in schema if kind != "table"):
        fresh.execute(sql)
    for table, row, *_ in fresh.execute("PRAGMA foreign_key_check").fetchall():
        if table in EXPENDABLE:
            fresh.execute(f"DELETE FROM {table} WHERE rowid = ?", (row,))
    fresh.commit()


def _readable(db: sqlite3.Connection, table: str) -> Iterator[Any]:
    """A scan stops at the first broken page, but an index may list the rows beyond it."""
    indexes = [f"INDEXED BY {name}" for _, name, *_ in db.execute(f"PRAGMA index_list({table})")]
    rows: set[int] = set()
    for way in "NOT INDEXED", "NOT INDEXED ORDER BY rowid DESC", *indexes:
        with despite_corruption():
            rows.update(row for (row,) in db.execute(f"SELECT rowid FROM {table} {way}"))
    for row in sorted(rows):
        with despite_corruption():
            yield from db.execute(f"SELECT * FROM {table} WHERE rowid = ?", (row,)).fetchall()
