"""Wiping a door's keys and palms, and taking Palmgate off the machine."""

import shutil
from pathlib import Path

import logins
import machine
import switch
from machine import CONFIG, HOME, LIVE, ROOT, SERVICE, AdminError

ACCOUNTS = "palmgate", "palmgate-link"
INSTALLED = (
    *(switch.UNITS / SERVICE, switch.UNITS / switch.FINISHER, switch.WATCHDOG, switch.WRAPPER),
    *(ROOT / "etc/sysusers.d/palmgate.conf", ROOT / "etc/tmpfiles.d/palmgate.conf"),
    *(ROOT / "var/lib/palmgate", ROOT / "var/cache/palmgate", HOME, CONFIG.parent),
    logins.SUDO_RULE,
)


def wipe() -> None:
    """The key is overwritten first: what the card keeps of a gallery is useless without it."""
    folder = machine.state_folder()
    if folder.owner() != "palmgate":
        raise AdminError(f"its config names {folder} for its state, which is not the door's own")
    machine.stop()
    machine.run("systemctl", "--quiet", "disable", SERVICE)
    logins.unlink()
    for path in sorted(folder.glob("*"), key=lambda path: path.suffix != ".key"):
        if path.suffix == ".key" and not path.is_symlink():
            with path.open("r+b") as file:
                file.write(bytes(path.stat().st_size))
            machine.sync(path)
        _delete(path)
    machine.sync(folder)


def uninstall() -> None:
    """It can be repeated. The packages from apt stay, and so does `strict_gpiod`."""
    if not LIVE:
        raise AdminError("uninstalling works on the running system, so not with DESTDIR")
    if machine.state_folder().exists():
        wipe()
    machine.stop()
    for unit in (SERVICE, switch.FINISHER):
        machine.run("systemctl", "--quiet", "disable", unit)
    for path in INSTALLED:
        _delete(path)
    machine.must("systemctl", "daemon-reload")
    for account in ACCOUNTS:
        if machine.run("id", account).returncode == 0:
            machine.must("userdel", "--force", account)  # a session of the site may still be open


def _delete(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
