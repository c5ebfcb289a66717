"""Runs inside the daemon, and notes by the daemon's own clock what happened to each file.

A line goes to the output when the room is empty again.
"""

import json
import time
from bisect import bisect_left
from pathlib import Path

from device.outputs import clock
from tests.support.hurried import hurry


def attach(output, slowdown, cut_short):
    """With no `slowdown`, the daemon runs in real time.

    With `cut_short`, a file of one scene ends at its verdict, which saves much time.
    """
    if slowdown:
        hurry(slowdown)
    from device.capture.light import RingLight
    from device.capture.simulated import SimulatedCamera
    from device.daemon.access.door import Door
    from device.outputs.wiring import Wiring

    notes = Notes(output, cut_short)
    _after(Door, "record", notes.event)
    _after(Wiring, "unlock", notes.unlock)
    _after(RingLight, "set", notes.light)
    capture = SimulatedCamera.capture

    def timed_capture(camera, after=None):
        began = time.thread_time()
        frame = capture(camera, after)
        notes.frame(camera, time.thread_time() - began)
        return frame

    SimulatedCamera.capture = timed_capture


class Notes:
    def __init__(self, output, cut_short):
        self._cut_short = cut_short
        self._output, self._began, self._started = output, None, None
        self._events, self._unlocks, self._steps = [], [], []
        self._lit, self._simulator = 0, 0.0

    def event(self, _door, event):
        if event.kind == "presentation":
            self._events.append((clock.REAL_TIME.monotonic(), event.logged()))

    def unlock(self, *_):
        self._unlocks.append(clock.REAL_TIME.monotonic())

    def light(self, light, *_):
        last = light.history[-1]
        if len(last.lit) != self._lit:
            self._steps.append(last.time)
        self._lit = len(last.lit)

    def frame(self, camera, spent):
        self._simulator += spent
        if camera.showing and self._began != camera.began:
            self._began, self._simulator = camera.began, 0.0
            self._started = time.process_time()
        elif camera.showing:
            decided = any(event["decision"] != "retry" for _, event in self._events)
            if self._cut_short and decided and len(starts := camera._show._starts) == 2:
                starts[1] = min(starts[1], clock.REAL_TIME.monotonic())
        elif self._started and camera.finished:
            self._write()

    def _write(self):
        steps = self._steps  # a flash is one up and one down
        most = max(
            (bisect_left(steps, at + 1) - index for index, at in enumerate(steps)), default=0
        )
        line = {
            "events": [event | {"at": at - self._began} for at, event in self._events],
            "unlocks": [at - self._began for at in self._unlocks],
            "flashes": len(steps) / 2,
            "most_flashes": most / 2,
            "seconds": clock.REAL_TIME.monotonic() - self._began,
            "processor": time.process_time() - self._started,
            "simulator": self._simulator,
        }
        with Path(self._output).open("a") as output:
            output.write(json.dumps(line) + "\n")
        self._events, self._unlocks, self._steps, self._started = [], [], [], None


def _after(owner, name, note):
    method = getattr(owner, name)

    def noted(*arguments):
        result = method(*arguments)
        note(*arguments)
        return result

    setattr(owner, name, noted)
