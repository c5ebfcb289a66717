"""Replacing a file so that a power cut leaves the old one or the new one."""

import os
from pathlib import Path


def replace_file(path: Path, data: bytes, through: Path | None = None) -> None:
    """Only the owner can read the result. The space that `through` already holds is reused."""
    through = through or path.with_name(f"{path.name}.new")
    with open(through, "wb", opener=_untruncated) as file:
        file.write(data)
        file.truncate()
        os.fsync(file.fileno())
    through.replace(path)
    sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _untruncated(path: str, flags: int) -> int:
    return os.open(path, flags & ~os.O_TRUNC, 0o600)
