"""A whole site as one encrypted file.

Its first line gives the format. The second is a key made for this file, encrypted by age with the
passphrase, in base64. The rest is the database, encrypted by age to that key: pyrage streams for a
key, but not for a passphrase.
"""

import base64
import os
import re
import shutil
import sqlite3
import tempfile
import time
import unicodedata
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace
from typing import BinaryIO

import pyrage  # type: ignore[import-untyped]

from device.formats.files import sync_folder
from tools.common.errors import ConflictError, InvalidError, SiteError
from tools.site.db import schema
from tools.site.db.store import DATABASE, Store, now, private_folder
from tools.site.privacy import copies

FORMAT = 1
MAGIC = b"Palmgate backup "
SHORTEST_PASSPHRASE = 12  # the file holds the key that the doors obey, and can be attacked offline
LONGEST_LINE = 1000
# age refuses a file whose passphrase would take over 16 s to check. It judges that by a brief
# trial, which one busy moment can spoil, so it is asked this many times.
TIMINGS = 20
SNAPSHOT = ".palmgate-snapshot-"  # the user may keep files of their own in the site's folder
ABANDONED = 24 * 3600  # seconds, after which a snapshot is not of a backup that is still running


def back_up(store: Store, path: Path, passphrase: str) -> None:
    """Write the site as it is at one instant. Other commands may change it meanwhile."""
    passphrase = clean_passphrase(passphrase)
    drop_snapshots(store, spare_running=True)
    with (
        copies.exporting(store, "backup", path, begins=MAGIC) as out,
        snapshot_file(store.folder) as snapshot,
    ):
        key = pyrage.x25519.Identity.generate()
        locked = pyrage.passphrase.encrypt(str(key).encode(), passphrase)
        out.write(b"%s%d\n%s\n" % (MAGIC, FORMAT, base64.b64encode(locked)))
        store.db.execute("VACUUM INTO CAST(? AS TEXT)", (bytes(snapshot),))
        if not snapshot.exists():
            raise ConflictError(
                "someone was erased during the backup, so it was dropped: run it again"
            )
        with snapshot.open("rb") as plain:
            try:
                encrypt(plain, out, key.to_public())
            except (pyrage.EncryptError, OSError) as error:
                raise SiteError(f"{path} could not be written: {error}") from error


def clean_passphrase(typed: str) -> str:
    if len(passphrase := _normal(typed)) < SHORTEST_PASSPHRASE:
        raise InvalidError(f"a passphrase needs at least {SHORTEST_PASSPHRASE} characters")
    return passphrase


def encrypt(plain: BinaryIO, out: BinaryIO, key: pyrage.x25519.Recipient) -> None:
    """pyrage ignores a failure of its last write, and turns Ctrl-C into an error of its own."""
    failures: list[BaseException] = []

    def write(data: bytes) -> int:
        try:
            return out.write(data)
        except BaseException as failure:
            failures.append(failure)
            raise

    try:
        pyrage.encrypt_io(plain, SimpleNamespace(write=write, flush=out.flush), [key])
    finally:
        if failures:
            raise failures[0]


def restore(path: Path, folder: Path, passphrase: str) -> None:
    """The site appears whole or not at all, and never in place of another."""
    refuse_site(folder)
    with path.open("rb") as file:
        key = _key(file, path, _normal(passphrase))
        is_new = not folder.exists()
        private_folder(folder)
        try:
            with snapshot_file(folder) as snapshot:
                _decrypt(file, path, key, snapshot)
                refuse_site(folder)
                snapshot.rename(folder / DATABASE)
                sync_folder(folder)
        except BaseException:
            if is_new:
                with suppress(OSError):
                    folder.rmdir()
            raise


def refuse_site(folder: Path) -> None:
    # SQLite would play an old site's journal back into the new one.
    if any((folder / f"{DATABASE}{ending}").exists() for ending in ("", "-journal", "-wal")):
        raise ConflictError(f"{folder.absolute()} already holds a site: restore into a new folder")


def drop_snapshots(store: Store, *, spare_running: bool = False) -> list[copies.Copy]:
    """Delete what a killed backup left. Returns a warning for any that may still be running."""
    running = []
    for snapshot in store.folder.glob(f"{SNAPSHOT}*"):
        with suppress(FileNotFoundError, PermissionError):  # Windows keeps a file that is open
            if is_recent := time.time() - snapshot.stat().st_mtime < ABANDONED:
                running = [copies.Copy("backup", "one that is running or was stopped", now())]
            if not (is_recent and spare_running):
                snapshot.unlink()
    return running


def dated_name() -> str:
    return f"palmgate-{datetime.now(UTC):%Y%m%d-%H%M%S}.backup"


@contextmanager
def snapshot_file(folder: Path) -> Iterator[Path]:
    """An empty file for the plain database, which never leaves the site's private folder."""
    with tempfile.NamedTemporaryFile(prefix=SNAPSHOT, dir=folder, delete=False) as file:
        path = Path(file.name).absolute()
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)


def _key(file: BinaryIO, path: Path, passphrase: str) -> pyrage.x25519.Identity:
    if not (first := re.fullmatch(MAGIC + rb"(\d{1,9})\n", file.readline(LONGEST_LINE))):
        raise InvalidError(f"{path} is not a Palmgate backup")
    if int(first[1]) != FORMAT:
        raise InvalidError(f"{path} has format {int(first[1])}, from a newer Palmgate: upgrade")
    if not re.fullmatch(rb"([\w+/=]{4})+\n", line := file.readline(LONGEST_LINE)):
        raise _damaged(path)
    for _ in range(TIMINGS):
        try:
            key = pyrage.passphrase.decrypt(base64.b64decode(line), passphrase)
            return pyrage.x25519.Identity.from_str(key.decode())
        except (pyrage.DecryptError, ValueError) as error:
            if "Excessive work" not in str(error):
                raise InvalidError(
                    f"wrong passphrase for {path}, or its start is damaged ({error})"
                ) from None
    raise ConflictError(
        f"this computer is too busy or too slow to open {path}: "
        "close other programs, or restore it on a faster one"
    )


def _decrypt(file: BinaryIO, path: Path, key: pyrage.x25519.Identity, snapshot: Path) -> None:
    if shutil.disk_usage(snapshot.parent).free < (size := path.stat().st_size):
        raise InvalidError(f"{snapshot.parent} lacks the {size / 1e6:.0f} MB that the site needs")
    with snapshot.open("wb") as plain:
        try:
            pyrage.decrypt_io(file, plain, [key])
        except (pyrage.DecryptError, OSError) as error:
            raise _damaged(path, f" ({error})") from error
        plain.flush()
        os.fsync(plain.fileno())
    with closing(sqlite3.connect(snapshot)) as db:
        if not schema.version_of(db) or db.execute("PRAGMA quick_check").fetchone() != ("ok",):
            raise InvalidError(f"the site in {path} was already damaged: try an earlier backup")


def _damaged(path: Path, detail: str = "") -> SiteError:
    return InvalidError(f"{path} is cut short or damaged{detail}: nothing was restored")


def _normal(passphrase: str) -> str:
    """The same whether it is typed or read from a file, on any system."""
    return unicodedata.normalize("NFC", passphrase).strip()
