"""The door's end of `tools/fleet/provision/session.py`, which sends this code with each session.

A request is a line of JSON, and for `put` the file after it. It is answered with lines that have
`say`, and then one that has `result` or `error`.
"""

import hashlib
import json
import os
import platform
import shutil
import signal
import struct
import subprocess
import sys
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import logins
import machine
import removal
import ring
import switch
from machine import HOME, SHIPPED, VENV, AdminError

WHEELS = HOME / "wheels"  # kept, so that an upgrade sends only what has changed
GALLERY = HOME / "incoming.gallery"
MEMORY_SLOT = 4096
SILENCE = 15  # seconds: as long as the laptop's ssh waits before it gives a door up


def serve() -> None:
    os.chdir("/")
    with machine.only_one(_say):
        switch.finish(_say)
        ring.hold_back_new_keys(_say)
        for line in iter(lambda: _hear(sys.stdin.buffer.readline), b""):
            try:
                request = json.loads(line)
                _send(result=REQUESTS[request.pop("request")](**request))
            except (AdminError, OSError) as error:
                _send(error=str(error))
        GALLERY.unlink(missing_ok=True)


def _hear(read: Callable[[], bytes]) -> bytes:
    """sshd takes hours to notice that a laptop has gone, so a silent session yields to the next."""
    since = time.monotonic()

    def knocked(*_: object) -> None:
        if time.monotonic() - since > SILENCE:
            sys.exit("another command has taken this door over")

    signal.signal(machine.KNOCK, knocked)
    try:
        return read()
    finally:
        signal.signal(machine.KNOCK, signal.SIG_IGN)


def _send(**message: Any) -> None:
    with suppress(OSError):  # a step that has begun is finished, whether or not anyone listens
        os.write(1, json.dumps(message).encode() + b"\n")


def _say(line: str) -> None:
    _send(say=line)


def inspect() -> dict[str, Any]:
    status = machine.status()
    remembered, config = _remembered(), machine.config_text()
    return {
        "machine": platform.machine() if struct.calcsize("P") == 8 else "a 32-bit system",
        "python": "{}.{}".format(*sys.version_info),
        "user": logins.installer(),
        "has_password": logins.has_password(),
        "installed": VENV.exists(),
        "old": ring.is_old(),
        "config": config and ring.with_new_keys(config),
        "key": status and status["key"],
        "site_key": status["site_key"] if status else remembered.get("site_key"),
        "latest": remembered.get("latest", {"number": 0, "digest": ""}),
        "linked": logins.LINK_KEYS.exists(),
        "faults": list(status["faults"].values()) if status else [],
    }


def _remembered() -> dict[str, Any]:
    """A door that is not running still belongs to its site."""
    with suppress(OSError), (machine.state_folder() / "memory").open("rb") as file:
        while slot := file.read(MEMORY_SLOT):
            if slot[:4] == zlib.crc32(slot[4:]).to_bytes(4):
                return json.loads(slot[4:])
    return {}


def keep_wheels(digests: list[str]) -> list[str]:
    """Returns those of them that are here already. All others go."""
    kept = []
    for wheel in WHEELS.glob("*"):
        if (digest := hashlib.sha256(wheel.read_bytes()).hexdigest()) in digests:
            kept.append(digest)
        else:
            wheel.unlink()
    return kept


def put(name: str, size: int) -> None:
    """The input is read to its end even when the disk is full, so that the session goes on."""
    path = WHEELS / Path(name).name if name.endswith(".whl") else GALLERY
    chunks = iter(lambda: _hear(lambda: sys.stdin.buffer.read(min(size, 1 << 16))), b"")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            for chunk in chunks:
                size -= len(chunk)
                file.write(chunk)
    except OSError:
        path.unlink(missing_ok=True)
        for chunk in chunks:
            size -= len(chunk)
        raise


def prepare(wheel: str) -> bool:
    """Build and compile beside the running version. Returns whether this is another one."""
    offline = {"PREPARE_ONLY": "1", "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(WHEELS)}
    with subprocess.Popen(
        ["sh", str(SHIPPED / "install.sh"), str(WHEELS / wheel)],
        env=os.environ | offline,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ) as script:
        reason = "see above"
        for line in script.stdout or ():
            if line.startswith("error: "):
                reason = line.removeprefix("error: ").strip()
            else:
                _say(line.rstrip())
    if script.returncode:
        raise AdminError(f"the installation failed, and nothing was switched: {reason}")
    wanted = {(HOME / "prepared").resolve(), VENV.resolve()}
    for venv in {*HOME.glob("venv-*")} - wanted:  # of upgrades that failed
        shutil.rmtree(venv)
    return len(wanted) > 1


def ring_obstacle(config: str, test: bool) -> str | None:
    return ring.obstacle((HOME / "prepared").resolve(), config, _say, test=test)


def activate(config: str, gallery: bool) -> bool:
    if reason := ring_obstacle(config, test=False):
        raise AdminError(reason)
    venv = (HOME / "prepared").readlink().name
    return switch.switch(_say, venv, config, GALLERY if gallery else None)


def configure(config: str) -> bool:
    return switch.switch(_say, config=config)


def pair(site_key: str, replace: bool) -> None:
    machine.door("pair", site_key, *["--replace"] * replace)


def rekey(key: str, site_key: str) -> None:
    """The thief's sessions end first: a gallery that they send slowly would hold this one up."""
    logins.link(key, site_key)
    logins.end_other_sessions()
    machine.door("rekey", site_key, GALLERY)


def selftest() -> dict[str, Any]:
    if ring.is_old():  # which does not say so itself
        _say("Self-test: hold a palm over the reader.")
    passed, lines = machine.selftest(_say)
    return {"passed": passed, "lines": lines}


REQUESTS: dict[str, Callable[..., Any]] = {
    one.__name__: one
    for one in (
        *(inspect, keep_wheels, put, prepare, ring_obstacle, activate),
        *(configure, pair, rekey, selftest, removal.wipe, removal.uninstall),
        *(logins.link, logins.guard_sudo, logins.check_lock_out, logins.lock_out),
    )
}
