"""The revocations that a door has heard of. It keeps them for good, whatever gallery comes.

They are overwritten in place, in two files with room to spare, so saving needs no free space and a
power cut can spoil only one copy.
"""

import contextlib
import os
import struct
import zlib
from pathlib import Path

from device.daemon.state.folder import StateError
from device.daemon.state.persistent_state import PersistentState
from device.formats.files import sync_folder
from device.formats.revocations import LARGEST, MOST, Ledger, LedgerError

HEADER = struct.Struct("<II")  # the list's CRC-32 and length
HEADROOM = 1 << 16  # bytes: nearly 4,000 more revocations once the disk is full
LOST = "the list of revocations is lost, so nobody is let in: run `palmgate push`"


class Blocklist:
    """Not safe for two threads at once."""

    def __init__(self, folder: Path, state: PersistentState) -> None:
        self._paths = folder / "revocations.1", folder / "revocations.2"
        self._state = state
        self.ledger = _read(self._paths[0]) | _read(self._paths[1])
        self.unsaved: str | None = None
        self._save()

    @property
    def lost(self) -> bool:
        return len(self.ledger.made) < self._state.values.revocations

    @property
    def failure(self) -> str | None:
        return LOST if self.lost else self.unsaved

    def merge(self, news: Ledger, *, mend: bool = False) -> None:
        """In force on return, and on the disk unless `unsaved` says why not."""
        merged = self.ledger | news
        if len(merged.made) > MOST:  # only a stolen key can have filled it
            if not mend:
                raise LedgerError(f"a door remembers at most {MOST} revocations")
            merged = news
        if merged != self.ledger or self.unsaved:
            self.ledger = merged
            self._save()
        if mend and self.lost:
            self._state.update(revocations=len(merged.made))

    def retry_writes(self) -> None:
        if self.unsaved:
            self._save()

    def _save(self) -> None:
        data = self.ledger.pack()
        try:
            for path in self._paths:
                _write(path, HEADER.pack(zlib.crc32(data), len(data)) + data)
            sync_folder(path.parent)
            self.unsaved = None
        except OSError as error:
            self.unsaved = f"revocations are in force but could not be saved: {error.strerror}"
        # Saved or not: a door that restarts with fewer must know that some are missing.
        if len(self.ledger.made) > self._state.values.revocations:
            self._state.update(revocations=len(self.ledger.made))


def _read(path: Path) -> Ledger:
    try:
        with path.open("rb") as file:
            check, size = HEADER.unpack(file.read(HEADER.size))
            data = file.read(min(size, LARGEST))
    except (OSError, struct.error):
        return Ledger()
    try:
        return Ledger.unpack(data) if data and zlib.crc32(data) == check else Ledger()
    except LedgerError as error:
        raise StateError(f"{path}: {error}") from error


def _write(path: Path, data: bytes) -> None:
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
        os.posix_fallocate(file.fileno(), 0, len(data))  # first: no room must not spoil the copy
        file.write(data)
        file.flush()
        with contextlib.suppress(OSError):
            os.posix_fallocate(file.fileno(), len(data), HEADROOM)
        os.fsync(file.fileno())
