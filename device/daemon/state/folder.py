"""The door's state folder: one daemon at a time, and the door's own key."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from device.formats.files import replace_file


class StateError(Exception):
    """The state folder cannot be used."""


@contextmanager
def locked_folder(folder: Path) -> Iterator[None]:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if folder.stat().st_uid != os.geteuid():  # root's files there would lock the daemon out
        raise StateError(f"{folder} is another user's: run this with sudo -u {folder.owner()}")
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise StateError(f"another palmgate-door is running on {folder}") from None
        yield
    finally:
        os.close(descriptor)


def door_key(folder: Path) -> X25519PrivateKey:
    """Made at the first start. It never leaves the door."""
    path = folder / "door.key"
    if not path.exists():
        replace_file(path, X25519PrivateKey.generate().private_bytes_raw())
    try:
        return X25519PrivateKey.from_private_bytes(path.read_bytes())
    except ValueError:
        raise StateError(f"{path} is damaged: delete it, and pair the door again") from None
