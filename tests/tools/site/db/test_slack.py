import random
import re
import sqlite3

import pytest

from tools.site.db import store as module
from tools.site.db.store import DATABASE, Store


def churn(db, seed, steps=1500):
    """Rows that say whose they are throughout, added, resized and deleted so that many move."""
    chance = random.Random(seed)
    db.execute("CREATE TABLE IF NOT EXISTS t (id INTEGER PRIMARY KEY, name TEXT UNIQUE, data BLOB)")
    db.execute("BEGIN")
    for _ in range(steps):
        id = chance.randrange(seed * 1000, seed * 1000 + 400)
        mark = f"<{id:05}>"
        data = mark.encode() * chance.choice([1, 3, 9, 9, 20, 40, 40, 150, 700])
        db.execute("INSERT OR REPLACE INTO t VALUES (?, ?, ?)", (id, mark * 9, data))
    db.execute("DELETE FROM t WHERE id % 3 = ?", (seed % 3,))
    db.execute("COMMIT")


def stored(folder):
    return b"".join(path.read_bytes() for path in sorted(folder.glob(f"{DATABASE}*")))


def scraps(folder, db):
    db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    found = {int(id) for id in re.findall(rb"<(\d{5})>", stored(folder))}
    return found - {id for (id,) in db.execute("SELECT id FROM t")}


@pytest.mark.parametrize("secure_delete", ["ON", "OFF"])
def test_nothing_is_left_of_deleted_rows_and_all_of_the_others(tmp_path, secure_delete):
    with Store(tmp_path / "site", create=True) as store, store.reopen() as other:
        store.db.execute(f"PRAGMA secure_delete = {secure_delete}")
        left = []
        for seed in range(5):
            churn(store.db, seed)
            left += scraps(store.folder, store.db)
            rows = other.db.execute("SELECT * FROM t").fetchall()
            store.scrub()
            assert not scraps(store.folder, store.db)
            assert other.db.execute("SELECT * FROM t").fetchall() == rows
            other.db.execute("UPDATE t SET data = upper(data) WHERE length(data) < 99")
            assert not scraps(store.folder, store.db)  # from pages that it had cached
            assert other.db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert left  # or the test shows nothing


def test_it_says_so_if_a_reader_keeps_the_old_pages(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "PATIENCE", 0.1)
    with Store(tmp_path / "site", create=True) as store, store.reopen() as other, other.reading():
        other.db.execute("SELECT * FROM people").fetchall()
        churn(store.db, 0, steps=9)
        with pytest.raises(sqlite3.OperationalError, match="still using"):
            store.scrub()


@pytest.mark.parametrize("damage", ["type", "content", "free list", "first trunk"])
def test_a_damaged_file_is_left_as_it_is(tmp_path, damage):
    with Store(tmp_path / "site", create=True) as store:
        store.db.execute("CREATE TABLE model_like (data BLOB)")
        store.db.execute("INSERT INTO model_like VALUES (?)", (bytes(5000) + b"its end",))
        churn(store.db, 0)
        (root,) = store.db.execute("SELECT rootpage FROM sqlite_master WHERE name = 't'").fetchone()
    file = bytearray((path := store.folder / DATABASE).read_bytes())
    pages = [file[at : at + 4096] for at in range(0, len(file), 4096)]
    overflow = next(n for n, page in enumerate(pages, 1) if not page[0] and b"<0" in page[4:20])
    like_a_trunk = next(n for n, page in enumerate(pages, 1) if b"its end" in page)
    at, wrong = {
        "type": (4096 * (root - 1), b"\7"),
        "content": (4096 * (root - 1) + 5, (4095).to_bytes(2)),
        "free list": (4096 * (int.from_bytes(file[32:36]) - 1) + 8, overflow.to_bytes(4)),
        "first trunk": (32, like_a_trunk.to_bytes(4)),
    }[damage]
    file[at : at + len(wrong)] = wrong
    path.write_bytes(file)
    with Store(store.folder) as store, pytest.raises(sqlite3.OperationalError, match="damaged"):
        store.scrub()
    assert path.read_bytes() == file
