"""Asking the running daemon."""

import socket
from pathlib import Path

from device.formats.control import ControlError, Reply, Request
from device.formats.messages import Payload, Tell, await_reply, send

PATIENCE = 330  # seconds: longer than the longest capture


class NotRunningError(ControlError):
    pass


def ask(
    path: Path, request: Request, payload: bytes | Payload = b"", tell: Tell = lambda *_: None
) -> Reply:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(PATIENCE)
        try:
            connection.connect(str(path))
        except (FileNotFoundError, ConnectionRefusedError):
            raise NotRunningError(f"the door is not running: nothing listens on {path}") from None
        except PermissionError:
            raise ControlError(f"you may not use {path}: use sudo, or see control.group") from None
        with connection.makefile("rwb") as stream:
            send(stream, request.model_dump(mode="json", exclude_none=True), payload)
            return await_reply(stream, tell)
