"""Changing a door's code, config and gallery together, or not at all.

The plan is written down first, so that the next boot finishes what a power cut interrupts. The
gallery comes last, once the new daemon is healthy. So going back never needs an earlier gallery,
which the door would refuse, and never touches the state folder, which holds the revocations.
"""

import json
import shutil
import time
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

import machine
import ring
from machine import CONFIG, HOME, LIVE, ROOT, SERVICE, SHIPPED, VENV, AdminError, Say

PENDING = HOME / "pending"
FORMAT = 1
FINISHER = "palmgate-switch.service"
UNITS = ROOT / "etc/systemd/system"
WATCHDOG = ROOT / "etc/systemd/system.conf.d/palmgate-watchdog.conf"
WRAPPER = ROOT / "usr/local/bin/palmgate-door"
# Not the clock, nor the panel, which may take minutes to come back after any restart.
TELLING_FAULTS = {"camera", "revocations"}
SETTLE = 1.0  # seconds: a camera that opens but gives no frame has shown that by then

Plan = dict[str, Any]


def switch(
    say: Say, venv: str | None = None, config: str | None = None, gallery: Path | None = None
) -> bool:
    """Returns whether anything changed. Raises AdminError after going back."""
    new = _new_config(HOME / venv if venv else VENV, config)
    if venv:
        new |= {to: (SHIPPED / to.name).read_bytes() for to in (UNITS / SERVICE, WRAPPER, WATCHDOG)}
        _enable_finisher()
    old = {path: path.read_bytes() for path in new if path.exists()}
    running = VENV.readlink().name if VENV.is_symlink() else None
    if new == old and venv in (None, running):
        if LIVE:
            _enable(SERVICE)
            machine.start()
            if gallery:
                machine.door("install", gallery)
        return False
    plan = {
        "format": FORMAT,
        "old": {"venv": running, "files": {str(path): data.hex() for path, data in old.items()}},
        "new": {"venv": venv or running, "files": {str(p): data.hex() for p, data in new.items()}},
        "before": machine.status() if LIVE else None,
        "kind": _gallery_kind(),
    }
    _write_down(plan, gallery)
    _carry_out(plan, say)
    return True


def finish(say: Say) -> None:
    if (PENDING / "plan.json").exists():
        plan = json.loads((PENDING / "plan.json").read_bytes())
        if plan["format"] != FORMAT:
            raise AdminError("another version left a change unfinished: restart the Pi")
        say("Finishing a change that was interrupted.")
        try:
            _carry_out(plan, say)
        except AdminError as error:
            say(str(error))


def _new_config(venv: Path, config: str | None) -> dict[Path, bytes]:
    """The file to write, if any. One that differs only in comments needs no restart."""
    present = machine.config_text() or ""
    if (text := ring.readable_by(venv, present if config is None else config)) == present:
        return {}
    with suppress(tomllib.TOMLDecodeError):
        if _settings(text) == _settings(present):
            machine.write(CONFIG, text.encode())
    return {CONFIG: text.encode()}


def _settings(config: str) -> dict[str, Any]:
    return {key: value for key, value in tomllib.loads(config).items() if value != {}}


def _write_down(plan: Plan, gallery: Path | None) -> None:
    shutil.rmtree(PENDING, ignore_errors=True)
    PENDING.mkdir(mode=0o700, parents=True)
    for source in (SHIPPED / "admin").glob("*.py"):
        machine.write(PENDING / "admin" / source.name, source.read_bytes())
    if gallery:
        shutil.copyfile(gallery, PENDING / "gallery")
        machine.sync(PENDING / "gallery")
    machine.write(PENDING / "plan.json", json.dumps(plan).encode())
    machine.sync(HOME)


def _carry_out(plan: Plan, say: Say) -> None:
    try:
        _become(plan["new"])
        if LIVE:
            _check(plan["before"])
    except (AdminError, OSError) as error:
        outcome = _go_back(plan, say)
        _forget()
        raise AdminError(f"{error}{outcome}") from error
    _forget()
    for venv in HOME.glob("venv-*"):
        if venv.name != plan["new"]["venv"] and plan["new"]["venv"] != plan["old"]["venv"]:
            shutil.rmtree(venv)


def _become(state: Plan) -> None:
    if LIVE:
        machine.stop()  # first, so that the relay is switched off by the config that drove it
    for path, data in state["files"].items():
        machine.write(Path(path), bytes.fromhex(data), 0o755 if path == str(WRAPPER) else 0o644)
    link = HOME / ".venv.new"
    link.unlink(missing_ok=True)
    link.symlink_to(state["venv"])
    machine.rename(link, VENV)
    _enable(SERVICE)
    if LIVE:
        machine.must("systemctl", "daemon-reload")
        machine.start()


def _check(before: Plan | None) -> None:
    time.sleep(SETTLE)
    if not (after := machine.status()):
        raise AdminError("the door started, but does not answer")
    if before:
        if after["key"] != before["key"]:
            raise AdminError("the door came up with another key, so without its state folder")
        for fault in TELLING_FAULTS & after["faults"].keys() - before["faults"].keys():
            raise AdminError(f"the door came up with a new fault: {after['faults'][fault]}")
    if (PENDING / "gallery").exists():
        machine.door("install", PENDING / "gallery")
    elif before and before["gallery"] and not after["gallery"]:
        raise AdminError(f"the door came up without its gallery: {after['faults'].get('gallery')}")


def _go_back(plan: Plan, say: Say) -> str:
    """Returns the rest of the error's message."""
    if not plan["old"]["venv"]:
        return ""
    if plan["kind"] not in ("", _gallery_kind()):
        return ". The new version stays, since it has taken a gallery that the old one cannot read"
    say("That failed. Going back.")
    try:
        _become(plan["old"])
    except (AdminError, OSError) as error:
        return f". The change is undone, but {error}"
    return ". The change is undone, and the door runs as before"


def _forget() -> None:
    (PENDING / "plan.json").unlink()
    machine.sync(PENDING)
    shutil.rmtree(PENDING)


def _gallery_kind() -> str:
    """The stored gallery's format and recipe."""
    with suppress(OSError), (machine.state_folder() / "gallery").open("rb") as file:
        return file.read(16)[8:].hex()
    return ""


def _enable_finisher() -> None:
    unit = (SHIPPED / FINISHER).read_bytes()
    if not (UNITS / FINISHER).exists() or (UNITS / FINISHER).read_bytes() != unit:
        machine.write(UNITS / FINISHER, unit)
    _enable(FINISHER)


def _enable(unit: str) -> None:
    machine.must("systemctl", *([] if LIVE else ["--root", ROOT]), "--quiet", "enable", unit)
