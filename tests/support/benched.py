"""A site and its doors in one process: whole daemons in simulated time, and no ssh between."""

import os
import shutil
import socket
import tempfile
import threading
import time
from argparse import Namespace
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import pyrage
import pytest
from PIL import Image

from device.cli import commands
from device.daemon.control.server import Caller, serve
from device.daemon.control.sessions import SiteSessions
from device.daemon.state.folder import door_key
from device.formats import control
from device.formats.control import ControlError
from device.models.load import load_extractor
from device.outputs.simulated import SimulatedPins
from tests.device.daemon.conftest import Bench, Clocks
from tools.common.errors import OfflineError
from tools.demo.hands import Hand
from tools.fleet import ssh
from tools.site.db.store import Store
from tools.site.doors import doors

ADA, BO, CY, DI = 1, 2, 3, 4
hand = cache(Hand)


@cache
def crop(palm, showing):
    return load_extractor().crop(hand(palm).show(showing)).pixels


class BenchedDoor(Bench):
    def __init__(self, folder):
        self.folder, self.clocks, self.stack = folder, Clocks(), ExitStack()
        self.clocks.began = self.clocks.rtc_began = time.time()
        self._crop, self.pings, self.unlocks = crop, 0, 0
        self.pins = SimulatedPins(folder / "stage")
        self.pins.header.set_contact(5, True)
        self.online, self.cut_after = True, None
        self.restart()

    @property
    def site(self):
        return SiteSessions(door_key(self.folder), self.door.persistent_state, self.answer)

    def save_card(self):
        """Returns a function that puts the card back as it is now."""
        image = Path(tempfile.mkdtemp(dir=self.folder.parent))
        shutil.copytree(self.folder, image, dirs_exist_ok=True)

        def put_back():
            self.stack.close()
            for path in filter(Path.is_file, self.folder.iterdir()):
                path.unlink()
            shutil.copytree(image, self.folder, dirs_exist_ok=True)
            self.restart()

        return put_back

    def plug(self, folder):
        """`palmgate-door stick`, with no socket before the daemon, a few seconds from now."""

        def ask(_path, request, payload=None, tell=None):
            return self.site.local(request, payload, Caller(tell=tell))

        self.clocks.sleep(2)
        with patch.object(commands, "ask", ask), redirect_stdout(None):
            return commands.stick(self.door.config, Namespace(folder=folder))

    def serve(self, connection):
        converse(self.site, connection)


def converse(site, connection):
    """What the door's socket does with one connection."""
    with connection, suppress(ControlError, OSError):
        handshake = site.handshake()
        connection.sendall(handshake.greeting)
        proof = connection.recv(handshake.proof_size, socket.MSG_WAITALL)
        serve(connection, handshake.check(proof))


class Fleet:
    def __init__(self, palmgate, folder, monkeypatch):
        self.palmgate, self.folder, self.monkeypatch, self.doors = palmgate, folder, monkeypatch, {}
        monkeypatch.setattr(ssh, "open_channel", self._open_channel)
        monkeypatch.setattr(os, "fsync", lambda _: None)
        # A backup's key takes seconds to derive from its passphrase, which test_backup.py tests.
        monkeypatch.setenv("PALMGATE_PASSPHRASE", "a long passphrase")
        for step in ("encrypt", "decrypt"):
            monkeypatch.setattr(pyrage.passphrase, step, lambda data, _: data)

    def door(self, name, *, networked=True):
        host = f"door{len(self.doors)}"
        door = self.doors[host] = BenchedDoor(self.folder / host)
        site_key = self.palmgate("door", "pair", name, door.status()["key"]).out.split()[-1]
        door.ask(control.Pair(site_key=site_key))
        with Store(self.palmgate.site) as store:
            doors.set_address(store, doors.find(store, name), host if networked else None)
        return door

    def enrol(self, name, palm):
        files = [self.folder / f"{palm}-{showing}.png" for showing in range(2)]
        for showing, file in enumerate(files):
            Image.fromarray(crop(palm, showing)).save(file)
        self.palmgate("enroll", "--cropped", name, *files)

    def copy(self, name):
        """Returns `palmgate` for a copy of the site as it is now."""
        shutil.copytree(self.palmgate.site, self.folder / name)
        return lambda *words, **how: self.palmgate("--site", self.folder / name, *words, **how)

    def back_up(self):
        """Returns a function that replaces the site with this backup of it, in the same folder."""
        file = Path(tempfile.mkdtemp(dir=self.folder)) / "site.backup"
        self.palmgate("backup", file)

        def restore():
            (self.palmgate.site / "site.db").unlink()
            self.palmgate("restore", file)

        return restore

    @contextmanager
    def _open_channel(self, login, argv, **_):
        door = self.doors[login.host]
        if not door.online:
            raise OfflineError("No route to host")
        near, far = socket.socketpair()
        thread = threading.Thread(target=door.serve, args=[far])
        thread.start()
        sent = 0

        def write(data):
            nonlocal sent
            if door.cut_after and (sent := sent + len(data)) > door.cut_after:
                raise BrokenPipeError
            near.sendall(data)

        try:
            with near, near.makefile("rb") as stdout:
                stdin = SimpleNamespace(write=write, flush=lambda: None)
                yield SimpleNamespace(stdin=stdin, stdout=stdout, allow=lambda _: None)
        finally:
            thread.join()


@pytest.fixture
def fleet(palmgate, tmp_path, monkeypatch):
    """Ada and Bo are enrolled."""
    fleet = Fleet(palmgate, tmp_path, monkeypatch)
    fleet.enrol("Ada", ADA)
    fleet.enrol("Bo", BO)
    yield fleet
    for door in fleet.doors.values():
        door.stack.close()
