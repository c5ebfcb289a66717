import grp
import json
import os
import socket
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from device.cli.client import ask
from device.daemon.control.server import serving
from device.formats import control
from device.formats.config import ConfigError, ControlSettings


def echo(request, payload, caller):
    return {"command": request.command}, payload.read()


@pytest.fixture
def path():
    with tempfile.TemporaryDirectory() as short:
        yield Path(short) / "socket"


def test_bad_and_silent_clients_do_not_stop_the_next(path):
    bad = {
        b"hello\n": "not a JSON object",
        b'{"command": "open-sesame"}\n': "open-sesame",
        b'{"command": "lockdown"}\n': "lockdown.on",
        b'{"command": "status", "protocol": 2}\n': "protocol 2",
        b'{"command": "install", "bytes": 99999999999}\n': "bytes",
        b'{"command": "install", "bytes": 9}\nhalf': "cut short",
    }
    with serving(ControlSettings(socket=path), echo), socket.socket(socket.AF_UNIX) as silent:
        silent.connect(str(path))
        for message, error in bad.items():
            with socket.socket(socket.AF_UNIX) as client:
                client.connect(str(path))
                client.sendall(message)
                client.shutdown(socket.SHUT_WR)
                assert error in json.loads(client.recv(9999))["error"]
        assert ask(path, control.Install(), b"\n" * 10**6) == (
            {"command": "install"},
            b"\n" * 10**6,
        )


def test_the_socket_is_its_owners_and_a_named_groups(path):
    for group, mode in ((None, 0o600), (grp.getgrgid(os.getegid()).gr_name, 0o660)):
        with serving(ControlSettings(socket=path, group=group), echo):
            assert stat.S_IMODE(path.stat().st_mode) == mode


def test_a_running_doors_socket_is_not_taken_over(path):
    with serving(settings := ControlSettings(socket=path), echo):
        with pytest.raises(ConfigError, match="another door"), serving(settings, echo):
            pass
        assert ask(path, control.Status())


def test_the_command_loads_without_the_pipeline():
    script = "import sys, device.cli.arguments; assert not {'numba', 'cv2'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
