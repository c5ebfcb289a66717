"""Overwrites the unused bytes of a database's pages, where SQLite leaves copies of moved rows.

`secure_delete` overwrites a deleted row and the overflow pages that hold most of an image, but not
those copies. VACUUM would be rid of them, but writes every image three times. This reads only the
b-tree and free pages (https://sqlite.org/fileformat.html), and writes to no byte that is in use, so
neither a reader nor a power cut comes to harm.

It runs as a process of its own: on POSIX, closing a file drops all of a process's locks on it.
"""

import heapq
import os
import sqlite3
import struct
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import BinaryIO

INTERIOR, LEAVES = (2, 5), (10, 13)  # the types of a b-tree page, in its first byte
HEADER_BYTES = dict.fromkeys(INTERIOR, 12) | dict.fromkeys(LEAVES, 8)
LAST_CHILD = 8  # where an interior page's header names it
FREE_LIST = 32  # where the first page gives the start of the free list, and its number of pages
READ_AHEAD = 1 << 16  # bytes: a disk is slow to give single pages

Stretch = tuple[int, int]  # an offset in the file, and a length


def wipe(database: Path, patience: float) -> None:
    """Raises sqlite3.OperationalError. The caller must not be in a transaction."""
    command = [sys.executable, "-I", __file__, str(database), str(patience)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        raise sqlite3.OperationalError(done.stderr.strip() or "it was stopped")


def _wipe(database: Path, patience: float) -> None:
    with (
        database.open("rb", buffering=READ_AHEAD) as source,
        database.open("r+b", buffering=0) as file,
        closing(sqlite3.connect(database, timeout=0, isolation_level=None)) as db,
    ):
        _lock_with_empty_log(db, Path(f"{database}-wal"), time.monotonic() + patience)
        (size,) = db.execute("PRAGMA page_size").fetchone()
        roots = [root for (root,) in db.execute("SELECT rootpage FROM sqlite_master") if root]
        # All are found first, so that nothing is written to a file with a broken page.
        scraps, free = list((pages := _Pages(source, size)).in_trees(roots)), list(pages.free())
        # A damaged free list could name a page of an image, and only a full check can tell.
        doubt = any(length == size for _, length in free)
        if doubt and db.execute("PRAGMA quick_check(1)").fetchall() != [("ok",)]:
            raise ValueError
        for offset, length in scraps + free:
            file.seek(offset)
            file.write(bytes(length))
        os.fsync(file.fileno())
        # Any change makes other connections drop their cached pages, which they might write back.
        db.execute(f"PRAGMA user_version = {db.execute('PRAGMA user_version').fetchone()[0]}")
        db.execute("COMMIT")


def _lock_with_empty_log(db: sqlite3.Connection, log: Path, deadline: float) -> None:
    """The log keeps old pages until every reader that began earlier has finished.

    Waiting inside SQLite would block writers, so the waiting is done between attempts.
    """
    while True:
        try:
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
            db.execute("BEGIN IMMEDIATE")
            if not log.stat().st_size:
                return
            db.execute("ROLLBACK")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                raise
        if time.monotonic() > deadline:
            raise TimeoutError("another program is still using it")
        time.sleep(0.05)


class _Pages:
    def __init__(self, file: BinaryIO, size: int) -> None:
        self._file, self._size, self._seen = file, size, set[int]()

    def in_trees(self, roots: list[int]) -> Iterator[Stretch]:
        """The unused stretches of the b-trees' pages that are not all zeros."""
        waiting = sorted(roots)  # a heap, so that the file is read from front to back
        while waiting:
            page = self._read(number := heapq.heappop(waiting))
            if page[0] in INTERIOR:  # each cell begins with a child
                for at in (*_cells(page), LAST_CHILD):
                    heapq.heappush(waiting, struct.unpack_from(">I", page, at)[0])
            for start, end in _unused(page):
                if page[start:end] != bytes(end - start):
                    if end > len(page) or any(start <= cell < end for cell in _cells(page)):
                        raise ValueError
                    yield (number - 1) * self._size + start, end - start

    def free(self) -> Iterator[Stretch]:
        """The free pages that are not all zeros, as a program without `secure_delete` left them."""
        trunk, remaining = struct.unpack_from(">II", self._read(1), FREE_LIST)
        while trunk:
            page = self._read(number := trunk)
            trunk, count = struct.unpack_from(">II", page)
            leaves = struct.unpack_from(f">{count}I", page, 8)
            remaining -= 1 + count
            if any(page[(start := 8 + 4 * count) :]):
                yield (number - 1) * self._size + start, self._size - start
            for leaf in leaves:
                if self._read(leaf) != bytes(self._size):
                    yield (leaf - 1) * self._size, self._size
        if remaining:  # the list is damaged, and may have led to a page that is in use
            raise ValueError

    def _read(self, number: int) -> bytes:
        if number < 1 or number in self._seen:
            raise ValueError
        self._seen.add(number)
        self._file.seek((number - 1) * self._size)
        return self._file.read(self._size)


def _cells(page: bytes) -> tuple[int, ...]:
    """Where each of a b-tree page's cells begins."""
    return struct.unpack_from(f">{int.from_bytes(page[3:5])}H", page, HEADER_BYTES[page[0]])


def _unused(page: bytes) -> Iterator[tuple[int, int]]:
    """The start and end of each stretch of a b-tree page that no cell uses."""
    kind, block, count, content = struct.unpack_from(">BHHH", page)
    yield HEADER_BYTES[kind] + 2 * count, (end := content or 1 << 16)
    while block:  # each free block begins with the next one's offset, and its own length
        if block < end:
            raise ValueError
        following, length = struct.unpack_from(">HH", page, block)
        yield block + 4, (end := block + length)
        block = following


if __name__ == "__main__":
    try:
        _wipe(Path(sys.argv[1]), float(sys.argv[2]))
    except (ValueError, LookupError, struct.error):
        sys.exit("it is damaged, and must be repaired first")
    except (OSError, sqlite3.Error) as error:
        sys.exit(str(error))
