"""The site's folder and its SQLite database: making, opening and changing them safely."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from tools.common.errors import SiteError
from tools.site.db import schema

DATABASE = "site.db"
PATIENCE = 120  # seconds to wait for another command: the longest lock is `erase` on a large site


class Store:
    """An open site. The other modules of this package each keep their own tables in `db`."""

    def __init__(self, folder: Path, *, create: bool = False) -> None:
        self.folder = folder
        if create:
            private_folder(folder)
            if not (folder / DATABASE).exists():
                (folder / DATABASE).touch(mode=0o600)
        if not (folder / DATABASE).is_file():
            raise _no_site(folder)
        self.db = sqlite3.connect(folder / DATABASE, timeout=PATIENCE, isolation_level=None)
        try:
            self.db.execute("PRAGMA foreign_keys = ON")
            self.db.execute("PRAGMA secure_delete = ON")
            version = schema.version_of(self.db)
            if version == 0 and not create:
                raise _no_site(folder)
            self.is_new = version == 0
            if version < len(schema.STEPS):
                with self.writing():
                    schema.migrate(self.db)
        except BaseException:
            self.db.close()
            raise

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

    @contextmanager
    def reading(self) -> Iterator[None]:
        """See one state of the site throughout. Writers wait meanwhile, so keep it short."""
        if self.db.in_transaction:
            yield
            return
        with self.db:
            self.db.execute("BEGIN")
            yield

    def scrub(self) -> None:
        """Rewrite the file. `secure_delete` alone misses copies left behind by moved rows."""
        # SQLite works on a full copy, by default in the system's temporary folder.
        folder = str(self.folder.absolute()).replace("'", "''")
        with suppress(UnicodeEncodeError):
            self.db.execute(f"PRAGMA temp_store_directory = '{folder}'")
        try:
            self.db.execute("VACUUM")
        finally:
            self.db.execute("PRAGMA temp_store_directory = ''")


def is_private(folder: Path) -> bool:
    """Whether only its owner can open a folder. Windows does not say so in mode bits."""
    return os.name == "nt" or not folder.stat().st_mode & 0o077


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def private_folder(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise SiteError(f"{folder} is a file: a site needs a folder")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not is_private(folder):
        held = {entry.name for entry in folder.iterdir()} - {".DS_Store"}
        if held and DATABASE not in held:  # closing it could lock others out of their files
            raise SiteError(f"{folder} holds other files: give the site a new or empty folder")
        folder.chmod(0o700)


def _no_site(folder: Path) -> SiteError:
    return SiteError(
        f"no site in {folder.absolute()}: name one with --site or PALMGATE_SITE, "
        "or make one with `palmgate init DIR`"
    )
