"""Keeping a door on version 0.2.0 until its ring light is ready for the check against prints.

Later versions let nobody in unless the ring's four quarters have passed the self-test, or the
config accepts prints. So the old version serves until one of those is true.

The old version does not start with a config that has the new keys. Until the switch they are held
back in the same file, as comments that begin with `#upgrade: `.
"""

import re
from pathlib import Path

import machine
from machine import CONFIG, LIVE, VENV, AdminError, Say

MARKER = "checks-relief"  # install.sh puts this file into the environment of each later version
CANDIDATE = CONFIG.with_name(".door.next.toml")  # beside the config, as paths are relative to it
HELD = "#upgrade: "
NEW_KEY = r"[ \t]*(?:pins\.)?(?:ring_(?:top|right|bottom|left)|accept_prints)[ \t]*="
OBSTACLES = {
    "one-piece": "its ring light is in one piece, which cannot tell a palm from a print of one",
    "untested": "its ring light has not passed the self-test that tells a palm from a print",
}


def is_old(venv: Path = VENV) -> bool:
    return venv.exists() and not (venv / MARKER).exists()


def with_new_keys(config: str) -> str:
    return re.sub(rf"(?m)^[ \t]*{HELD}(?={NEW_KEY})", "", config)


def readable_by(venv: Path, config: str) -> str:
    """The config as that version must find it."""
    return re.sub(rf"(?m)^(?={NEW_KEY})", HELD, config) if is_old(venv) else with_new_keys(config)


def hold_back_new_keys(say: Say) -> None:
    """Whoever has written them into the file by hand has left a door that would not restart."""
    if is_old() and (text := machine.config_text()) and (held := readable_by(VENV, text)) != text:
        machine.write(CONFIG, held.encode())
        say(f"Until the upgrade, the new keys in {CONFIG} stand behind `{HELD.strip()}`.")


def obstacle(venv: Path, config: str, say: Say, *, test: bool) -> str | None:
    """Why the door must stay on the old version, if it must.

    With `test`, a ring in quarters first gets the new version's self-test. The old version stops
    for that, and is started again whatever the result.
    """
    if not is_old():
        return None
    machine.write(CANDIDATE, with_new_keys(config).encode())
    try:
        if (state := _state(venv)) == "untested" and test and LIVE:
            say("The door stops for the new version's self-test.")
            for line in machine.selftest(say, venv, CANDIDATE)[1]:
                say(line)
            state = _state(venv)
    finally:
        CANDIDATE.unlink()
    return None if state == "ready" else f"the door stays on its old version: {OBSTACLES[state]}"


def _state(venv: Path) -> str:
    """The new version is asked, since it knows its own config and the self-test's record."""
    probe = [venv / "bin/python", "-I", "-m", "device.cli.ring", CANDIDATE, machine.state_folder()]
    if (done := machine.run(*probe)).returncode:
        reason = done.stderr.strip().rpartition("\n")[2].replace(str(CANDIDATE), str(CONFIG))
        raise AdminError(f"the door stays on its old version: {reason}")
    return done.stdout.strip()
