"""Telling systemd that the door is ready, and still alive."""

import contextlib
import os
import socket


def notify(message: str) -> None:
    """Does nothing outside systemd, and never blocks."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        if address.startswith("@"):
            address = f"\0{address[1:]}"
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as to, contextlib.suppress(OSError):
            to.sendto(message.encode(), socket.MSG_DONTWAIT, address)
