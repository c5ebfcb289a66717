"""Telling systemd that the door is ready, and still alive."""

import contextlib
import os
import socket
from collections.abc import Iterator


def notify(message: str) -> None:
    """Does nothing outside systemd, and never blocks."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        if address.startswith("@"):
            address = f"\0{address[1:]}"
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as to, contextlib.suppress(OSError):
            to.sendto(message.encode(), socket.MSG_DONTWAIT, address)


@contextlib.contextmanager
def watchdog_extended(seconds: int) -> Iterator[None]:
    """For rare, slow work that a restart would only begin again."""
    usual = os.environ.get("WATCHDOG_USEC")
    if usual:
        notify(f"WATCHDOG_USEC={seconds * 10**6}")
    try:
        yield
    finally:
        if usual:
            notify(f"WATCHDOG_USEC={usual}")
