import grp
import json
import os
import socket
import stat
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack
from pathlib import Path

import pytest

from device.cli.client import ask
from device.daemon.control import server, slots
from device.daemon.control.server import Handshake, listening, serving
from device.formats import control
from device.formats.config import ConfigError, ControlSettings
from tests.support.crowd import crowd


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


def password():
    def check(proof):
        if proof != b"open sesame":
            raise control.ControlError("wrong")
        return lambda source, sink, _: sink.write(source.readline())

    return Handshake(check, b"who?", len(b"open sesame"))


def greeted(path):
    client = socket.socket(socket.AF_UNIX)
    client.connect(str(path))
    client.settimeout(60)
    assert client.recv(4) == b"who?"
    return client


@pytest.mark.parametrize("count", [64, 1000])
def test_connections_that_trickle_and_reconnect_shut_no_slow_client_out(path, count):
    threads = threading.active_count()
    with listening(path, 0o600, password), greeted(path) as early, crowd(path, count):
        assert threading.active_count() <= threads + 1
        with greeted(path) as late:
            for client in (early, late):
                client.sendall(b"open sesame" + b"lockdown\n")
                assert client.recv(99) == b"lockdown\n"


def test_a_wrong_or_slow_proof_ends_the_connection(path, monkeypatch):
    monkeypatch.setattr(server, "SILENCE", 1)
    with listening(path, 0o600, password), greeted(path) as wrong:
        wrong.sendall(b"open barley")
        with greeted(path) as slow:
            slow.sendall(b"open")
            assert wrong.recv(1) == slow.recv(1) == b""


def test_a_full_control_socket_makes_room(path):
    with serving(ControlSettings(socket=path), echo), ExitStack() as stack:
        for _ in range(2 * server.MOST_CLIENTS):
            stack.enter_context(socket.socket(socket.AF_UNIX)).connect(str(path))
        assert ask(path, control.Lockdown(on=True))[0] == {"command": "lockdown"}


def test_one_user_with_many_processes_takes_no_slot_from_another(monkeypatch):
    monkeypatch.setattr(slots, "peer_of", lambda peer: peer)
    shared = slots.Slots(4)
    shared.add(("site", 1), None)
    evicted = [shared.add(("other", process), None) for process in range(6)]
    assert evicted == [None, None, None, ("other", 0), ("other", 1), ("other", 2)]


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
