"""Keeping the daemon's memory small, for months."""

import ctypes
from pathlib import Path

M_ARENA_MAX = -8  # glibc's malloc.h
_libc = ctypes.CDLL(None)


def use_one_arena() -> None:
    """Galleries are loaded by one thread and freed by another, whose heap could not reuse them."""
    if hasattr(_libc, "mallopt"):
        _libc.mallopt(M_ARENA_MAX, 1)


def trim_heap() -> None:
    """Return to the system what loading a gallery has freed."""
    if hasattr(_libc, "malloc_trim"):
        _libc.malloc_trim(0)


def available() -> int:
    """The bytes of memory that the system can still give out."""
    return 1024 * int(Path("/proc/meminfo").read_text().partition("MemAvailable:")[2].split()[0])
