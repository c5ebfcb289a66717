"""The site's folder and its SQLite database: making, opening and changing them safely."""

import hashlib
import os
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Self

from tools.common.errors import ConflictError, NotFoundError, Remedy, SiteError
from tools.site.db import schema, slack

DATABASE = "site.db"
PATIENCE = 120  # seconds to wait for another command: the longest lock is `check --repair`
MOMENT = 0.1  # seconds that an urgent order waits for another command before it goes ahead
LEAST_ROOM = 1 << 16  # bytes: the side files of the smallest change need more
MARK = "copy.mark"


class Store:
    """An open site. The other modules of this package each keep their own tables in `db`."""

    def __init__(
        self,
        folder: Path,
        *,
        create: bool = False,
        actor: str = "unknown",
        urgent: bool = False,
        any_thread: bool = False,
    ) -> None:
        """If it is `urgent`, a site that cannot be opened for writing is opened for reading."""
        self.folder = folder
        self._connect = partial(
            sqlite3.connect, isolation_level=None, check_same_thread=not any_thread
        )
        self.actor = actor  # whom the audit trail names for the changes made through this
        self.unwritable: str | None = None  # why it is open only for reading
        if create:
            private_folder(folder)
            if not (folder / DATABASE).exists():
                (folder / DATABASE).touch(mode=0o600)
        if not (folder / DATABASE).is_file():
            raise _no_site(folder)
        try:
            self._open(create)
        except sqlite3.OperationalError as error:
            if not urgent:
                raise
            self._open_for_reading(error)

    def _open(self, create: bool) -> None:
        self.db = self._connect(self.folder / DATABASE, timeout=PATIENCE)
        try:
            self.db.execute("PRAGMA foreign_keys = ON")
            self.db.execute("PRAGMA secure_delete = ON")
            version = schema.version_of(self.db)
            if version == 0 and not create:
                raise _no_site(self.folder)
            self.is_new = version == 0
            self.db.execute("PRAGMA journal_mode = WAL")  # so that no reader holds up a writer
            if version < len(schema.STEPS):
                with self.writing():
                    schema.migrate(self.db)
        except BaseException:
            self.db.close()
            raise

    def _open_for_reading(self, error: sqlite3.OperationalError) -> None:
        """Without locks or side files, for which a full disk has no room."""
        path, log = (self.folder / DATABASE).absolute(), self.folder / f"{DATABASE}-wal"
        no_locks = "win32-none" if os.name == "nt" else "unix-none"
        how = f"mode=ro&vfs={no_locks}" if log.exists() and log.stat().st_size else "immutable=1"
        self.db = self._connect(f"{path.as_uri()}?{how}", uri=True)
        self.db.execute("PRAGMA locking_mode = EXCLUSIVE")  # which indexes the log in memory
        self.db.execute("PRAGMA temp_store = MEMORY")
        if schema.version_of(self.db) != len(schema.STEPS):
            self.db.close()
            raise error
        self.is_new, self.unwritable = False, self.cause(error)

    def reopen(self) -> "Store":
        """Another connection for the same actor. Each thread needs its own."""
        return Store(self.folder, actor=self.actor, urgent=bool(self.unwritable))

    def mark(self) -> bytes:
        """Eight bytes that tell this folder from any copy of it, restored or made by hand.

        They come from the inode and change time of an empty file, which no copy keeps.
        """
        try:
            with suppress(FileExistsError):
                (self.folder / MARK).touch(mode=0o600, exist_ok=False)
            facts = (self.folder / MARK).stat()
        except OSError:
            return os.urandom(8)
        return hashlib.sha256(repr((facts.st_ino, facts.st_ctime_ns)).encode()).digest()[:8]

    def renew_mark(self) -> None:
        (self.folder / MARK).unlink(missing_ok=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.db.close()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the site's one write lock, and keep all of the changes or none. It nests."""
        if self.db.in_transaction:
            yield
            return
        with self.db:
            self.db.execute("BEGIN IMMEDIATE")
            yield

    def try_writing(self, change: Callable[[], object], seconds: float = PATIENCE) -> str | None:
        """Make a change without which the work can go on. Returns why it failed, if it did."""
        self.db.execute(f"PRAGMA busy_timeout = {seconds * 1000:.0f}")
        try:
            with self.writing():
                change()
        except sqlite3.OperationalError as error:
            return self.cause(error)
        finally:
            self.db.execute(f"PRAGMA busy_timeout = {PATIENCE * 1000}")
        return None

    def cause(self, error: sqlite3.Error) -> str:
        """SQLite calls a full disk an I/O error, if it is a side file that has no room."""
        if shutil.disk_usage(self.folder).free < LEAST_ROOM:
            return "the disk is full"
        return self.unwritable or str(error)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """See one state of the site throughout. Other connections may write meanwhile."""
        if self.db.in_transaction:
            yield
            return
        with self.db:
            self.db.execute("BEGIN")
            yield

    def scrub(self) -> None:
        """Leave nothing of deleted rows in the site's files. Raises sqlite3.OperationalError."""
        slack.wipe(self.folder / DATABASE, PATIENCE)


def is_private(folder: Path) -> bool:
    """Whether only its owner can open a folder. Windows does not say so in mode bits."""
    return os.name == "nt" or not folder.stat().st_mode & 0o077


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def private_folder(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise ConflictError(f"{folder} is a file: a site needs a folder")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not is_private(folder):
        held = {entry.name for entry in folder.iterdir()} - {".DS_Store"}
        if held and DATABASE not in held:  # closing it could lock others out of their files
            raise ConflictError(f"{folder} holds other files: give the site a new or empty folder")
        folder.chmod(0o700)


def _no_site(folder: Path) -> SiteError:
    return NotFoundError(f"no site in {folder.absolute()}", Remedy.CHOOSE_SITE)
