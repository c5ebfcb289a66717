"""Where things are on a door, and the few ways in which they are changed."""

import fcntl
import json
import os
import signal
import subprocess
import tempfile
import time
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

ROOT = Path(os.environ.get("DESTDIR") or "/").resolve()
LIVE = not os.environ.get("DESTDIR")
SHIPPED = Path(__file__).resolve().parents[1]
HOME = ROOT / "opt/palmgate"
VENV = HOME / "venv"
CONFIG = ROOT / "etc/palmgate/door.toml"
KNOCK = signal.SIGURG  # which any process that does not expect it ignores
SERVICE = "palmgate-door.service"

Say = Callable[[str], None]


class AdminError(Exception):
    """The message is for the installer."""


def run(*command: object, given: str = "") -> subprocess.CompletedProcess[str]:
    arguments = list(map(str, command))
    return subprocess.run(arguments, input=given, capture_output=True, text=True, errors="replace")


def must(*command: object, given: str = "") -> str:
    done = run(*command, given=given)
    if done.returncode:
        raise AdminError(f"{command[0]} failed: {done.stderr.strip()}")
    return done.stdout


def door(*arguments: object) -> str:
    """The installed `palmgate-door`, which speaks its own daemon's protocol."""
    done = run(VENV / "bin/palmgate-door", *arguments, "--config", CONFIG)
    if done.returncode not in (0, 1) or not done.stdout:
        raise AdminError(done.stderr.strip().rpartition("\n")[2].removeprefix("error: "))
    return done.stdout


def status() -> dict[str, Any] | None:
    try:
        return json.loads(door("status", "--json"))
    except (AdminError, OSError, ValueError):
        return None


def start() -> None:
    if run("systemctl", "start", SERVICE).returncode:
        said = run("journalctl", "--unit", SERVICE, "--lines", 30, "--output", "cat").stdout
        errors = [line for line in said.splitlines() if "error" in line.lower()]
        reason = errors[-1].removeprefix("error: ") if errors else "see journalctl -u palmgate-door"
        raise AdminError(f"the door did not start: {reason}")


def stop() -> None:
    run("systemctl", "stop", SERVICE)  # it fails where there is no such service yet


def selftest(say: Say, venv: Path = VENV, config: Path = CONFIG) -> tuple[bool, list[str]]:
    """Stop the door, test it and start it. Returns whether it passed, and a line for each check.

    What it asks of the installer, such as to hold out a palm, is said at once.
    """
    checks = []
    stop()
    try:
        with (
            tempfile.TemporaryFile("w+", errors="replace") as errors,
            subprocess.Popen(
                ["sh", SHIPPED / "palmgate-door", "selftest", "--config", config],
                env=os.environ | {"PALMGATE_VENV": str(venv)},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
                errors="replace",
            ) as test,
        ):
            for line in map(str.rstrip, test.stdout or ()):
                if line.startswith(("ok ", "FIX ")):
                    checks.append(line)
                else:
                    say(line)
            test.wait()
            if not checks:
                errors.seek(0)
                raise AdminError(f"the self-test did not run: {errors.read().strip()}")
    finally:
        start()
    return test.returncode == 0, checks


def config_text() -> str | None:
    if not CONFIG.exists():
        return None
    data = CONFIG.read_bytes()
    return data.decode(json.detect_encoding(data), errors="replace")


def state_folder() -> Path:
    try:
        named = tomllib.loads(config_text() or "").get("state")
    except tomllib.TOMLDecodeError:
        named = None
    return CONFIG.parent / named if isinstance(named, str) else ROOT / "var/lib/palmgate"


def write(path: Path, data: bytes, mode: int = 0o644) -> None:
    """A power cut leaves the old file or the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.new")  # sudo and systemd pass over such a name
    draft.unlink(missing_ok=True)
    with draft.open("xb") as file:
        os.fchmod(file.fileno(), mode)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    rename(draft, path)


def rename(old: Path, new: Path) -> None:
    old.replace(new)
    sync(new.parent)


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def only_one(say: Say) -> Iterator[None]:
    """A run whose connection was cut finishes its step. The next waits for that, and knocks."""
    (ROOT / "run").mkdir(exist_ok=True)
    lock = os.open(ROOT / "run/palmgate-admin.lock", os.O_RDWR | os.O_CREAT, 0o600)
    try:
        if not _take(lock):
            say("Waiting for an earlier command that is still at work on this door.")
            while not _take(lock):
                with suppress(OSError, ValueError):
                    os.kill(int(os.pread(lock, 10, 0)), KNOCK)
                time.sleep(1)
        os.pwrite(lock, b"%10d" % os.getpid(), 0)
        yield
    finally:
        os.close(lock)


def _take(lock: int) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
