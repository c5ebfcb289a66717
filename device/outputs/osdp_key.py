"""The key that the panel gave this reader."""

import os
from pathlib import Path

KEY_BYTES = 16
DEFAULT_KEY = bytes(range(0x30, 0x40))  # printed in the standard, so no secret


def is_usable(key: bytes) -> bool:
    return len(key) == KEY_BYTES and key != DEFAULT_KEY and any(key)


def load_key(path: Path) -> bytes | None:
    """None if there is none. Raises ValueError if it is damaged."""
    try:
        key = path.read_bytes()
    except FileNotFoundError:
        return None
    if not is_usable(key):
        raise ValueError(f"the panel's key in {path} is damaged")
    return key


def store_key(path: Path, key: bytes) -> None:
    """On disk when this returns. After a power cut, the file holds the old key or the new."""
    draft = path.with_name(path.name + ".new")
    with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(key)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
