"""`palmgate-door remote`: joins ssh's input and output to the site's socket.

It runs with no rights, and cannot read what it carries. It imports only the standard library.
"""

import contextlib
import json
import os
import socket
import struct
import sys
import threading
import tomllib
from pathlib import Path

from device.formats.places import CONFIG, CONTROL_SOCKET, config_text, remote_socket

GREETING_SECONDS = 15  # a daemon that says nothing for this long has hung
CHUNK = 1 << 16


def config_path() -> Path:
    return Path(os.environ.get("PALMGATE_DOOR_CONFIG", CONFIG))


def relay(config: Path) -> int:
    """A failure before the door has spoken is told to the site as a refusal."""
    out = sys.stdout.buffer
    with socket.socket(socket.AF_UNIX) as door:
        try:
            first = _connect(door, config)
        except (OSError, ValueError) as error:
            out.write(json.dumps({"protocol": 1, "error": str(error)}).encode() + b"\n")
            return 2
        threading.Thread(target=_forward, args=[door], daemon=True).start()
        with contextlib.suppress(OSError):
            while data := first or door.recv(CHUNK):
                out.write(data)
                out.flush()
                first = b""
    return 0


def _connect(door: socket.socket, config: Path) -> bytes:
    settings = tomllib.loads(config_text(config.read_bytes()))
    control = settings.get("control", {}).get("socket", CONTROL_SOCKET)
    # With Python's own timeout, connect fails at once if others have filled the socket's queue.
    door.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, struct.pack("ll", GREETING_SECONDS, 0))
    try:
        door.connect(str(remote_socket(config.absolute().parent / control)))
        door.settimeout(GREETING_SECONDS)
        first = door.recv(CHUNK)
    except (FileNotFoundError, ConnectionError):
        raise OSError("ssh answers, but the palmgate-door service is not running") from None
    except (TimeoutError, BlockingIOError):
        raise OSError("ssh answers, but the palmgate-door service does not") from None
    door.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, struct.pack("ll", 0, 0))
    door.settimeout(None)  # from here on the site decides how long to wait
    return first


def _forward(door: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := os.read(0, CHUNK):
            door.sendall(data)
    with contextlib.suppress(OSError):
        door.shutdown(socket.SHUT_RDWR)  # the site has gone: a capture must end
