"""Asking the running daemon."""

import socket
from pathlib import Path
from typing import Any

from device.formats.control import ControlError, Request, receive, send

PATIENCE = 330  # seconds: longer than the longest capture


class NotRunningError(ControlError):
    pass


def ask(path: Path, request: Request, payload: bytes = b"") -> tuple[dict[str, Any], bytes]:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(PATIENCE)
        try:
            connection.connect(str(path))
        except (FileNotFoundError, ConnectionRefusedError):
            raise NotRunningError(f"the door is not running: nothing listens on {path}") from None
        except PermissionError:
            raise ControlError(f"you may not use {path}: use sudo, or see control.group") from None
        with connection.makefile("rwb") as stream:
            send(stream, request.model_dump(mode="json"), payload)
            reply, attached = receive(stream)
    if "error" in reply:
        raise ControlError(reply["error"])
    return reply, attached
