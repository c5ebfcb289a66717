"""Files with personal data that the site has written, so that `erase` can list them."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, cast

from device.formats.files import sync_folder
from tools.common.errors import ConflictError
from tools.site.db.store import Store, now
from tools.site.privacy import audit


@dataclass(frozen=True)
class Copy:
    kind: str  # in words: "backup", "gallery file", "log export"
    place: str
    at: str  # when it was last written


def record(store: Store, kind: str, path: Path, person: int | None = None) -> None:
    """Give `person` if the file is about one person alone."""
    with store.writing():
        remember(store, kind, path, person)
        audit.record(store, kind, person=person)  # not the path, which may hold a name


def record_download(store: Store, kind: str, person: int | None = None) -> None:
    """Where it was saved is not known, so an erasure names whoever fetched it."""
    with store.writing():
        remember(store, kind, f"a download by {store.actor}", person)
        audit.record(store, kind, person=person)


def remember(store: Store, kind: str, where: Path | str, person: int | None = None) -> None:
    named = where.absolute() if isinstance(where, Path) else where
    place = str(named).encode(errors="replace").decode()
    copy = kind, place, person
    store.db.execute("DELETE FROM copies WHERE kind = ? AND place = ? AND person IS ?", copy)
    store.db.execute("INSERT INTO copies VALUES (NULL, ?, ?, ?, ?)", (now(), *copy))


def holding(store: Store, person: int) -> list[Copy]:
    """Those that may hold something of a person: written since they were added."""
    select = """SELECT kind, place, at FROM copies WHERE coalesce(person, :id) = :id
        AND at >= (SELECT enrolled_at FROM people WHERE id = :id) ORDER BY at"""
    return [Copy(*row) for row in store.db.execute(select, {"id": person})]


def forget_name(store: Store, name: str) -> None:
    """A file called after someone stays listed for the others in it, with * for the name."""
    letters = r"[^\W\d_]"
    if not (words := "|".join(re.findall(f"{letters}{{2,}}", name))):
        return
    in_file_name = re.compile(rf"(?<!{letters})(?:{words})+(?!{letters})(?=[^/\\]*$)", re.I)
    for copy, place in store.db.execute("SELECT id, place FROM copies").fetchall():
        if Path(place).is_absolute() and (masked := in_file_name.sub("*", place)) != place:
            store.db.execute("UPDATE copies SET place = ? WHERE id = ?", (masked, copy))


@contextmanager
def exporting(
    store: Store | None, kind: str, path: Path, *, begins: bytes | None, person: int | None = None
) -> Iterator[BinaryIO]:
    """Write a file, whole or not at all, that only its owner can read, and record it in any site.

    It replaces only a file of its own kind, which is one that starts with `begins`, if any.
    """
    if not path.parent.is_dir():
        raise ConflictError(f"there is no folder {path.parent}")
    if path.exists():
        if not path.is_file():
            raise ConflictError(f"{path} is not a file: give a file's name")
        if begins is None:
            raise ConflictError(f"{path} exists: choose another name")
        with path.open("rb") as existing:
            if existing.read(len(begins)) not in (begins, b""):
                raise ConflictError(f"{path} exists and is no {kind}: choose another name")
    # A name of its own, since two scheduled backups to one file may overlap.
    descriptor, partial = tempfile.mkstemp(prefix=".palmgate-", suffix=".part", dir=path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield cast(BinaryIO, file)
            file.flush()
            os.fsync(file.fileno())
        if store:
            record(store, kind, path, person)
        Path(partial).replace(path)
        sync_folder(path.parent)
    finally:
        Path(partial).unlink(missing_ok=True)
