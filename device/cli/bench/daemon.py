"""A real daemon of the benchmark's own, with a simulated camera and pins, watched from outside."""

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from device.capture.stage import Stage
from device.cli.bench import BenchError
from device.cli.client import ask
from device.formats import control

CONFIG = 'output = "relay"\nstate = "state"\ncontrol.socket = "socket"\nclock.trust_system = true\n'
POLL_SECONDS, PATIENCE = 0.2, 30  # seconds between looks at the daemon, and for it to answer a hand


@dataclass(frozen=True)
class Daemon:
    folder: Path
    pid: int
    start_seconds: float

    def present(self, image: Path) -> float:
        """The milliseconds that recognition took, for each frame of one presentation."""
        path = self.folder / "socket"
        after = ask(path, control.Status())[0]["last_event"]
        Stage(self.folder / "stage").present([image])
        for _ in range(int(PATIENCE / POLL_SECONDS)):
            time.sleep(POLL_SECONDS)
            for event in map(json.loads, ask(path, control.Export(after=after))[1].splitlines()):
                if event["kind"] == "presentation" and event.get("frames"):
                    spent = event["ms"]["extract"] + event["ms"]["match"]
                    return float(spent / (len(event["frames"]) + len(event["unusable"])))
        raise BenchError("the trial daemon did not read the hand that it was shown")

    def install(self, gallery: Path) -> float:
        """The seconds that `palmgate-door install` takes."""
        began = time.monotonic()
        done = subprocess.run(_command(self.folder, "install", gallery), capture_output=True)
        if done.returncode:
            raise BenchError(f"the trial gallery was not installed: {done.stderr.decode()}")
        return time.monotonic() - began

    def share_of_a_core(self, seconds: float) -> float:
        before, began = processor_seconds(self.pid), time.monotonic()
        time.sleep(seconds)
        return (processor_seconds(self.pid) - before) / (time.monotonic() - began)


@contextmanager
def running(folder: Path) -> Iterator[Daemon]:
    """Start on `folder`/state, and wait for the word that systemd waits for."""
    (folder / "door.toml").write_text(CONFIG)
    command = _command(folder, "run", "--stage", folder / "stage", "--simulate")
    environment, said = os.environ | {"NOTIFY_SOCKET": str(folder / "ready")}, folder / "stderr"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as ready, said.open("w") as stderr:
        ready.bind(environment["NOTIFY_SOCKET"])
        ready.settimeout(POLL_SECONDS)
        began = time.monotonic()
        with subprocess.Popen(command, env=environment, stderr=stderr) as process:
            try:
                while not _told_ready(ready):
                    if process.poll() is not None:
                        raise BenchError(f"the trial daemon stopped: {said.read_text()}")
                yield Daemon(folder, process.pid, time.monotonic() - began)
            finally:
                process.kill()


def megabytes(pid: int, kind: str = "VmRSS") -> float:
    """Resident memory. `VmHWM` is the most that there has been."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(kind)) * 1024 / 1e6


def processor_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def _told_ready(ready: socket.socket) -> bool:
    try:
        return ready.recv(64) == b"READY=1"
    except TimeoutError:
        return False


def _command(folder: Path, *arguments: str | Path) -> list[str | Path]:
    return [sys.executable, "-m", "device.cli", "--config", folder / "door.toml", *arguments]
