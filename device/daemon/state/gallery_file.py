"""Stores the gallery atomically and reserves space for the next. Does not validate it."""

import contextlib
import os
import weakref
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from device.daemon.state.heap import available
from device.formats.envelope import CHUNK, DamagedError, GalleryError
from device.formats.files import private, sync_folder

HEADROOM = 1 << 20  # bytes kept beyond the gallery's size: a revocation may come with joiners


class File:
    """A file that stays open while it is referenced: a presentation may outlast its gallery."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        weakref.finalize(self, os.close, descriptor)

    @property
    def size(self) -> int:
        return os.fstat(self.descriptor).st_size

    def read(self, length: int, offset: int) -> bytes:
        return os.pread(self.descriptor, length, offset)

    def append(self, chunk: bytes) -> None:
        while chunk:
            chunk = chunk[os.write(self.descriptor, chunk) :]

    def chunks(self, size: int) -> Iterator[bytes]:
        return (self.read(min(CHUNK, size - at), at) for at in range(0, size, CHUNK))


class GalleryFile:
    def __init__(self, folder: Path) -> None:
        self._path, self._spare = folder / "gallery", folder / "gallery.spare"

    def stored(self) -> File:
        return File(os.open(self._path, os.O_RDONLY))

    def receive(self, stream: BinaryIO, size: int) -> tuple[File, bool]:
        """Copy a gallery to the spare, or failing that to memory. Says whether it is the spare."""
        chunks, done = _chunks(stream, size), 0
        try:
            spare = self._open_spare(size)
        except OSError:
            return _in_memory(size, chunks), False
        for chunk in chunks:
            try:
                spare.append(chunk)
            except OSError:
                return _in_memory(size, spare.chunks(done), [chunk], chunks), False
            done += len(chunk)
        os.ftruncate(spare.descriptor, size)
        return spare, True

    def commit(self, spare: File) -> None:
        """Make the spare the stored gallery, so that a power cut leaves the old one or this."""
        try:
            os.fsync(spare.descriptor)
            self._spare.replace(self._path)
        except OSError:
            self._spare.unlink()  # it may be in force, so nothing else may be written into it
            raise
        sync_folder(self._path.parent)

    def save(self, file: File) -> None:
        """Store a gallery that is in memory. From then on `file` reads it from the disk."""
        spare = self._open_spare(file.size)
        for chunk in file.chunks(file.size):
            spare.append(chunk)
        os.ftruncate(spare.descriptor, file.size)
        self.commit(spare)
        os.dup2(spare.descriptor, file.descriptor, inheritable=False)

    def drop(self) -> None:
        self._path.unlink(missing_ok=True)

    def reserve(self) -> None:
        """Reserve disk space for the next gallery, if there is any, and release any excess."""
        with contextlib.suppress(OSError):
            size = self._path.stat().st_size if self._path.exists() else 0
            spare = self._open_spare(0)
            if spare.size > size + HEADROOM:
                os.ftruncate(spare.descriptor, size + HEADROOM)
            for wanted in (size, size + HEADROOM):
                if spare.size < wanted:
                    os.posix_fallocate(spare.descriptor, 0, wanted)

    def _open_spare(self, size: int) -> File:
        spare = File(private(self._spare, os.O_RDWR | os.O_CREAT))
        if size:
            os.posix_fallocate(spare.descriptor, 0, size)
        return spare


def _chunks(stream: BinaryIO, size: int) -> Iterator[bytes]:
    while size:
        if not (chunk := stream.read(min(CHUNK, size))):
            raise DamagedError("the gallery is cut short")
        size -= len(chunk)
        yield chunk


def _in_memory(size: int, *parts: Iterable[bytes]) -> File:
    if size > available():  # or the system would kill the daemon
        raise GalleryError(
            f"the gallery takes {size >> 20} MiB, and the door has room for it neither on its disk "
            "nor in memory: free some of its disk"
        )
    file = File(os.memfd_create("gallery"))
    for part in parts:
        for chunk in part:
            file.append(chunk)
    return file
