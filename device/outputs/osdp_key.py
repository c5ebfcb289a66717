"""What the panel gave this reader in pairing: a key, and perhaps an address and a speed."""

import os
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from device.outputs.settings import BusSettings, OsdpSettings, Table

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
    _store(path, key)


class _Assigned(Table):
    format: Literal[1] = 1
    assigned: BusSettings
    configured: BusSettings  # what the config said at the time


def load_bus(path: Path, settings: OsdpSettings) -> BusSettings:
    """The panel's choice holds until the config's address or speed is changed.

    Raises ValueError if the file is damaged.
    """
    try:
        kept = _Assigned.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        return settings.bus
    except ValidationError as error:
        raise ValueError(
            f"the panel's address in {path} is damaged or of a later version"
        ) from error
    if kept.configured == settings.bus:
        return kept.assigned
    path.unlink()
    return settings.bus


def store_bus(path: Path, assigned: BusSettings, settings: OsdpSettings) -> None:
    _store(path, _Assigned(assigned=assigned, configured=settings.bus).model_dump_json().encode())


def _store(path: Path, data: bytes) -> None:
    """On disk when this returns. After a power cut, the file holds the old data or the new."""
    draft = path.with_name(path.name + ".new")
    with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
