import json
import os
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

import cv2
import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from device.capture.light import RingLight
from device.daemon.control.requests import answer
from device.daemon.control.server import Caller
from device.daemon.runtime.assembly import assemble, assemble_watch
from device.daemon.runtime.backends import Backends
from device.daemon.state.persistent_state import PersistentState
from device.formats import control
from device.formats.config import Config
from device.formats.keys import parse_door_key, show_key
from device.formats.members import Terms
from device.formats.messages import Payload
from device.formats.rules import DoorRules
from device.outputs.clock import SimulatedClock
from device.outputs.simulated import SimulatedPins
from device.outputs.wiring import Wiring
from tests.support.galleries import sealed


@pytest.fixture(autouse=True)
def _no_waiting_for_the_disk(monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: None)


class Clocks(SimulatedClock):
    """A computer whose real-time clock starts at noon UTC on Tuesday 4 June 2030."""

    def __init__(self):
        super().__init__()
        self.began = self.rtc_began = datetime(2030, 6, 4, 12, tzinfo=UTC).timestamp()
        self.boots, self.online = 1, False

    def boot(self):
        return str(self.boots)

    def uptime(self):
        return self.monotonic()

    def wall(self):
        return self.began + self.monotonic()

    def synchronised(self):
        return self.online

    def rtc(self):
        return None if self.rtc_began is None else self.rtc_began + self.monotonic()


@pytest.fixture
def clocks():
    return Clocks()


class Bench:
    """The whole daemon but its socket and threads, in simulated time, with synthetic palms."""

    cropped = True  # what the camera is shown; a change takes effect at `restart`

    def __init__(self, folder, clocks, palm_crop, contents_of):
        self.folder, self.clocks, self.stack = folder, clocks, ExitStack()
        self._crop, self._contents = palm_crop, contents_of
        self.site, self.number, self.pings, self.unlocks = Ed25519PrivateKey.generate(), 0, 0, 0
        self.pins = SimulatedPins(folder / "stage")
        self.pins.header.set_contact(5, True)
        self.restart()
        self.ask(control.Pair(site_key=show_key(self.site.public_key())))
        self.install({1: Terms(), 2: Terms()})

    def restart(self, **settings):
        """As after a kill: nothing is saved on the way down."""
        self.stack.close()
        settings = {"output": "relay", "state": self.folder, "pins": {"tamper": 5}} | settings
        backends = Backends(
            Config.model_validate(settings), self.folder / "stage", (), self.cropped
        )
        config = backends.config
        persistent_state = self.stack.enter_context(
            closing(PersistentState(self.folder / "memory"))
        )
        latch = partial(persistent_state.update, tampered=True)
        how = {"has_relay": True, "clock": self.clocks, "threaded": False, "on_tamper": latch}
        self.wiring = Wiring(self.pins, config.pins, config.lock, **how)
        self.stack.callback(self.wiring.close)
        self.wiring.unlock = self._unlock
        self.door = assemble(
            self.stack, config, persistent_state, self.wiring, self.clocks, self.clocks
        )
        self.light = RingLight(self.pins, config.pins, self.clocks)
        self.camera = backends.camera(self.light, self.clocks, seed=1)
        parts = self.door, backends, self.camera, self.light
        self.watch = assemble_watch(self.stack, *parts, self._ping)
        self.run(0.5)

    def run(self, seconds):
        end = self.clocks.monotonic() + seconds
        while self.clocks.monotonic() < end:
            self.wiring.tick()
            self.watch.step()

    def ask(self, request, payload=b""):
        return self.answer(request, Payload.of(payload), Caller())[0]

    def answer(self, request, payload, caller):
        return answer(self.door, request, payload, caller)

    def status(self):
        return self.ask(control.Status())

    def gallery(self, members, **rules):
        self.number += 1
        door = parse_door_key(self.status()["key"])
        contents = replace(self._contents(members), rules=DoorRules(**rules))
        return sealed(contents, self.number, self.site, door)

    def install(self, members, **rules):
        return self.ask(control.Install(), self.gallery(members, **rules))

    def show(self, *people, **how):
        """One presentation, whose frames go through these people's palms."""
        paths = [self.folder / f"{person}.png" for person in people]
        for person, path in zip(people, paths, strict=True):
            cv2.imwrite(str(path), self._crop(person, 2))
        self.camera.stage.present(paths, **how)
        self.run(0.5)
        while not self.camera.finished:
            self.run(0.1)

    def present(self, *people, **how):
        """Returns the reason for not granting, if there is one."""
        before, unlocks = len(self.events("presentation")), self.unlocks
        self.show(*people, **how)
        event = self.events("presentation")[before]
        opens = event["decision"] == "granted" and not event["observe_only"]
        assert self.unlocks - unlocks == opens
        return event["reason"]

    def events(self, kind=None):
        _, page = self.answer(control.Export(), Payload.of(), Caller())
        events = map(json.loads, page.splitlines())
        return [event for event in events if kind in (None, event["kind"])]

    def _unlock(self, seconds=None):
        self.unlock_seconds = seconds
        self.unlocks += 1
        return True

    def _ping(self):
        self.pings += 1


@pytest.fixture
def bench(tmp_path, clocks, palm_crop, contents_of):
    bench = Bench(tmp_path, clocks, palm_crop, contents_of)
    with bench.stack:
        yield bench
