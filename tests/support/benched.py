"""A site and its doors in one process: whole daemons in simulated time, and no ssh between."""

import os
import shutil
import socket
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from types import SimpleNamespace

import pytest
from PIL import Image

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

    def serve(self, connection):
        with connection, connection.makefile("rb") as source, suppress(ControlError, OSError):
            sink = SimpleNamespace(write=connection.sendall, flush=lambda: None)
            self.site.converse(source, sink, lambda: False)


class Fleet:
    def __init__(self, palmgate, folder, monkeypatch):
        self.palmgate, self.folder, self.monkeypatch, self.doors = palmgate, folder, monkeypatch, {}
        monkeypatch.setattr(ssh, "open_channel", self._open_channel)
        monkeypatch.setattr(os, "fsync", lambda _: None)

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
