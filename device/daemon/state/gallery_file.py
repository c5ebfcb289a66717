"""Stores the gallery and its parts, and reserves space for the next. Does not validate them."""

import contextlib
import os
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Self

from device.daemon.state.heap import available
from device.formats.envelope import CHUNK, LENGTH_BYTES, MAGIC, DamagedError, GalleryError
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

    def write(self, data: bytes, offset: int) -> None:
        while data:
            written = os.pwrite(self.descriptor, data, offset)
            data, offset = data[written:], offset + written

    def chunks(self, size: int) -> Iterator[bytes]:
        return (self.read(min(CHUNK, size - at), at) for at in range(0, size, CHUNK))


@dataclass(frozen=True)
class Region:
    """The bytes of a file that hold a whole gallery, or one part."""

    file: File
    start: int
    size: int

    @property
    def end(self) -> int:
        return self.start + self.size

    def read(self, length: int, offset: int) -> bytes:
        return self.file.read(length, self.start + offset)

    @classmethod
    def of(cls, file: File) -> Self:
        return cls(file, 0, file.size)


class GalleryFile:
    def __init__(self, folder: Path) -> None:
        self._path, self._spare = folder / "gallery", folder / "gallery.spare"
        self._parts = folder / "gallery.parts"  # each part follows its length

    def stored(self) -> File:
        return File(os.open(self._path, os.O_RDWR))

    def stored_parts(self) -> Iterator[Region]:
        """In the order in which they came. Whatever follows the last whole one is left out."""
        try:
            file, start = File(os.open(self._parts, os.O_RDWR)), LENGTH_BYTES
        except FileNotFoundError:
            return
        while size := int.from_bytes(file.read(LENGTH_BYTES, start - LENGTH_BYTES), "little"):
            if start + size > file.size:
                return
            yield Region(file, start, size)
            start += size + LENGTH_BYTES

    def receive_part(self, part: bytes, last: Region | None) -> Region:
        """Write it after the `last`. Until it is committed its length is zero, so it is ignored."""
        self.end_parts(last)
        file = last.file if last else File(private(self._parts, os.O_RDWR | os.O_CREAT))
        region = Region(file, (last.end if last else 0) + LENGTH_BYTES, len(part))
        file.write(part, region.start)
        return region

    def commit_part(self, part: Region) -> None:
        """A power cut leaves all of it or none."""
        os.fsync(part.file.descriptor)
        sync_folder(self._parts.parent)
        part.file.write(part.size.to_bytes(LENGTH_BYTES, "little"), part.start - LENGTH_BYTES)
        os.fsync(part.file.descriptor)

    def end_parts(self, last: Region | None) -> None:
        """Remove what follows the last part that is in force. It may hold templates."""
        if not last:
            self.drop_parts()
        elif last.file.size > last.end:
            os.ftruncate(last.file.descriptor, last.end)
            os.fsync(last.file.descriptor)

    def drop_parts(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            self._parts.unlink()
            sync_folder(self._parts.parent)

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
        self.drop_parts()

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
        self.drop_parts()

    def reserve(self) -> None:
        """Reserve disk space for the next gallery, if there is any, and release any excess.

        What is left of a refused or interrupted gallery goes: no part would erase anyone from it.
        """
        with contextlib.suppress(OSError):
            size = sum(path.stat().st_size for path in (self._path, self._parts) if path.exists())
            spare = self._open_spare(0)
            if any(spare.read(len(MAGIC), 0)):
                os.ftruncate(spare.descriptor, 0)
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


def overwrite(regions: Iterable[Region]) -> None:
    """Put zeros in their place on the disk."""
    files = set()
    for region in regions:
        if region.read(region.size, 0) != bytes(region.size):
            region.file.write(bytes(region.size), region.start)
        files.add(region.file)
    for file in files:
        os.fsync(file.descriptor)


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
