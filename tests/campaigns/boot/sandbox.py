"""Runs as a step of the door's own unit, and writes down what its sandbox allows."""

import json
import os
import socket
from pathlib import Path

DEVICES = "video0", "media0", "dma_heap/system", "ttyUSB0", "fuse"


def allowed(action, *arguments):
    try:
        action(*arguments)
    except OSError:
        return False
    return True


found = {name: allowed(os.open, f"/dev/{name}", os.O_RDWR | os.O_NONBLOCK) for name in DEVICES}
found |= {
    "network": allowed(socket.socket, socket.AF_INET),
    "udev": allowed(socket.socket, socket.AF_NETLINK, socket.SOCK_RAW, 15),
    "other folders": allowed(Path("/opt/test/open/file").touch),
}
Path("/var/cache/palmgate/sandbox.json").write_text(json.dumps(found))
