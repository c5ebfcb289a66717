"""A real daemon process with a simulated camera and pins, and the means to watch it."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from device.capture.stage import Stage
from device.cli.client import ask
from device.formats import control
from device.outputs.settings import PinSettings
from device.outputs.simulated import Header

ROOT = Path(__file__).parents[2]
RELAY = PinSettings().relay
HURRIED = "from tests.support.hurried import hurry; hurry()"  # a prelude for `Rig.start`
# The socket's path is relative to the config, and must stay under about 100 characters.
CONFIG = """
state = "state"
control.socket = "socket"
clock.trust_system = true
lock.unlock_seconds = 0.1
"""


class Code(NamedTuple):
    """A copy of Palmgate's sources. `released.py` gives an earlier one."""

    root: Path
    door: str  # the package that runs as `palmgate-door`
    daemon: tuple[str, ...]  # modules whose import compiles the daemon's kernels


PRESENT = Code(ROOT, "device.cli", ("device.daemon.runtime.assembly", "device.daemon.access.watch"))
PYTHON = [sys.executable, "-P"]  # without the working directory on the path, so PYTHONPATH decides


def until(condition, seconds=60):
    """The condition's first true value. The limit only ends a hang: it is not a timing."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.03)
    return value


def keep_bytecode(environment):
    """An installed door has its bytecode, without which each start takes twice as long."""
    if environment.pop("PYTHONDONTWRITEBYTECODE", None):
        environment["PYTHONPYCACHEPREFIX"] = str(ROOT / "build" / "bytecode")


class Rig:
    def __init__(self, folder, config='output = "relay"', options=(), code=PRESENT):
        folder.mkdir(exist_ok=True)
        self.code = code
        self.folder, self.state, self.options = folder, folder / "state", list(options)
        self.configure(config)
        self.stage, self.header = Stage(folder / "stage"), Header(folder / "stage")
        self.environment = os.environ | {
            "PYTHONPATH": str(code.root),
            "PALMGATE_DOOR_CONFIG": str(folder / "door.toml"),
        }
        keep_bytecode(self.environment)
        self.process = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def configure(self, config):
        (self.folder / "door.toml").write_text(CONFIG + config)

    def launch(self, prelude=""):
        script = (
            f"{prelude}\nimport runpy; runpy.run_module({self.code.door!r}, run_name='__main__')"
        )
        arguments = ["run", *self.options, "--stage", self.folder / "stage", "--simulate"]
        with (self.folder / "stderr").open("w") as stderr:
            self.process = subprocess.Popen(
                [*PYTHON, "-c", script, *arguments], env=self.environment, stderr=stderr
            )

    def start(self, prelude=""):
        """Returns the first status."""
        self.launch(prelude)

        def answers():
            assert self.process.poll() is None, self.said()
            return self.status()

        return until(answers, 600)  # it may have to compile

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def stop(self):
        self.process.terminate()
        assert self.process.wait(60) == 0, self.said()

    def said(self):
        return (self.folder / "stderr").read_text()

    def command(self, *arguments, status=0):
        done = subprocess.run(
            [*PYTHON, "-m", self.code.door, *map(str, arguments)],
            env=self.environment,
            capture_output=True,
            text=True,
        )
        assert status in (None, done.returncode), done.stdout + done.stderr
        return done.stdout + done.stderr

    def ask(self, request, payload=b""):
        return ask(self.folder / "socket", request, payload)[0]

    def status(self):
        try:
            return self.ask(control.Status())
        except (control.ControlError, OSError):
            return None

    def lines(self, after=0):
        lines = []
        while page := ask(self.folder / "socket", control.Export(after=after))[1].splitlines():
            lines += page
            after = json.loads(page[-1])["seq"]
        return lines

    def events(self, kind, after=0):
        return [event for event in map(json.loads, self.lines(after)) if event["kind"] == kind]

    def present(self, images, **how):
        """Show a hand, and return its event."""
        before = self.status()["last_event"]
        self.stage.present(images, **how)
        return until(lambda: self.events("presentation", before))[0]

    def pulses(self):
        return [change for change in self.header.transitions(RELAY) if change.high]
