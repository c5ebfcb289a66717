"""The event log: a bounded SQLite table of chained lines."""

import contextlib
import os
import sqlite3
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from device.formats.chain import Link, intact_lines, link_of, write_line
from device.formats.events import FORMAT
from device.formats.files import sync_folder

APPLICATION_ID = int.from_bytes(b"Plog")
LAST_CONCEIVABLE_FORMAT = 63  # a higher number is a damaged header, not a later release


class LogDamagedError(Exception):
    """The log is damaged, and `salvage` can repair it."""


class LogUnavailableError(Exception):
    """The disk is full or failing, or the log is a later version's."""


class EventLog:
    """Not safe for two threads at once."""

    def __init__(self, path: Path, door: str, most: int) -> None:
        self.door, self.most = door, most
        with _translated():
            self.db = _connect(path)
            try:
                self.head = self._head()
            except BaseException:
                self.db.close()
                raise

    def append(self, fields: Mapping[str, Any], least_seq: int = 0) -> Link:
        """On return the event is on the disk."""
        seq = max(self.head.seq + 1, least_seq)
        link, line = write_line(seq, self.head.hash, self.door, fields)
        with _translated(), self.db:
            self.db.execute("DELETE FROM events WHERE seq <= ?", (seq - self.most,))
            self.db.execute("INSERT INTO events VALUES (?, ?)", (seq, line))
        self.head = link
        return link

    def read(self, after: int, count: int) -> list[bytes]:
        select = "SELECT seq, CAST(line AS BLOB) FROM events WHERE seq > ? ORDER BY seq LIMIT ?"
        with _translated():
            rows = self.db.execute(select, (after, count)).fetchall()
        for seq, line in rows:
            _checked(seq, line)
        return [line for _, line in rows]

    def close(self) -> None:
        self.db.close()

    def _head(self) -> Link:
        last = "SELECT seq, CAST(line AS BLOB) FROM events ORDER BY seq DESC LIMIT 1"
        row = self.db.execute(last).fetchone()
        return _checked(*row) if row else Link()


def salvage(path: Path) -> None:
    """Replace a damaged log with every event that is still whole in it, and keep the wreck."""
    fresh, wreck = path.with_suffix(".new"), path.with_suffix(".damaged")
    with _translated():
        lines = intact_lines(path.read_bytes())
        for stale in (fresh, _journal(fresh), wreck):
            stale.unlink(missing_ok=True)
        with contextlib.closing(_connect(fresh)) as db, db:
            rows = ((seq, line.decode()) for seq, line in sorted(lines.items()))
            db.executemany("INSERT INTO events VALUES (?, ?)", rows)
        for journal in (_journal(fresh), _journal(path)):
            journal.unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            os.link(path, wreck)
        fresh.replace(path)
        sync_folder(path.parent)


def _connect(path: Path) -> sqlite3.Connection:
    with contextlib.suppress(FileNotFoundError), path.open("rb") as file:
        if file.read(19)[18:] > b"\x02":  # SQLite would take the file for read-only, for good
            raise LogDamagedError("its write version is damaged")
    # A reader's lock must not keep a hand waiting, hence the short timeout.
    db = sqlite3.connect(path, timeout=0.2, check_same_thread=False)
    try:
        # Not WAL: there, damage to one frame silently drops every commit after it.
        db.execute("PRAGMA journal_mode = PERSIST")
        db.execute("PRAGMA synchronous = FULL")
        db.execute("PRAGMA secure_delete = ON")
        owner, version = db.execute(
            "SELECT * FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if (owner, version) == (0, 0):
            db.executescript(
                f"""BEGIN; CREATE TABLE events (seq INTEGER PRIMARY KEY, line TEXT NOT NULL);
                PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT}; COMMIT"""
            )
        elif owner != APPLICATION_ID or not 0 < version <= LAST_CONCEIVABLE_FORMAT:
            raise LogDamagedError("the file is not an event log")
        elif version > FORMAT:
            raise LogUnavailableError(f"the log has format {version}, from a newer Palmgate")
    except BaseException:
        db.close()
        raise
    return db


def _checked(seq: int, line: bytes | None) -> Link:
    link = link_of(line or b"")
    if link is None or link.seq != seq:
        raise LogDamagedError(f"event {seq} is damaged")
    return link


def _journal(path: Path) -> Path:
    return path.with_name(f"{path.name}-journal")


@contextlib.contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        # SQLITE_ERROR, with these fixed statements, means that the schema is not ours any more.
        damaged = error.sqlite_errorcode == sqlite3.SQLITE_ERROR
        raise (LogDamagedError if damaged else LogUnavailableError)(str(error)) from error
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        raise LogDamagedError(str(error)) from error
    except OSError as error:
        raise LogUnavailableError(str(error)) from error
