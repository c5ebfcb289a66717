"""The checks of `run.py`, as root on the emulated machine. It has only the standard library."""

import json
import os
import shutil
import signal
import subprocess
import time
from functools import partial
from pathlib import Path

from checks import check, is_confined, property_of, shell, until

INPUTS, STAGE = Path("/opt/test"), Path("/var/cache/palmgate/stage")
RELAY = 17
unit = partial(property_of, "palmgate-door")


def relay():
    changes = map(json.loads, (STAGE / "pins.jsonl").read_text().split("\n")[:-1])
    return [change for change in changes if change["pin"] == RELAY]


def pulses():
    return sum(change["high"] for change in relay())


def show(name):
    """Returns the event of this hand."""

    def presentations():
        events = map(json.loads, shell("palmgate-door log").splitlines())
        return [event for event in events if event["kind"] == "presentation"]

    before = len(presentations())
    shutil.copy(INPUTS / f"{name}.png", STAGE)
    (STAGE / f"{name}.png").rename(STAGE / "hands" / f"{name}.png")
    time.sleep(5)  # the one processor is the door's meanwhile
    return until(lambda: presentations()[before:])[0]


def install():
    shell("udevadm settle; install -d -m 777 /opt/test/open")
    shell("sh /opt/test/systemd/install.sh /opt/test/palmgate-*.whl relay")
    check(
        unit("ActiveState") == "active", f"the door runs under {shell('systemctl --version')[:11]}"
    )
    said = shell("systemd-sysusers 2>&1")
    check("palmgate.conf" not in said, "its accounts conflict with none of the system's")
    watchdog = Path("/sys/class/watchdog/watchdog0")
    armed = [(watchdog / name).read_text().strip() for name in ("state", "timeout")]
    check(armed == ["active", "14"], "the hardware watchdog is on, with 14 s")
    found = json.loads(Path("/var/cache/palmgate/sandbox.json").read_text())
    print(found, shell("ls -l /dev/fuse"))
    check(
        {name for name in found if found[name]}
        == {"video0", "media0", "dma_heap/system", "ttyUSB0", "udev"},
        "the sandbox admits a camera, its buffers and a serial port, and no network",
    )


def let_a_hand_in():
    shell("palmgate-door pair $(cat /opt/test/site-key)")
    shell("palmgate-door install /opt/test/front.gallery")
    check(is_confined("palmgate-door"), "the daemon is confined")
    print(event := show("stranger"))
    check(event["decision"] == "refused" and not pulses(), "a stranger's hand is refused")
    print(event := show("member"))
    check(event["decision"] == "granted" and pulses() == 1, "a member's hand opens the door")
    check(unit("NRestarts") == "0", "the daemon has kept its watchdog content")


def hang_the_daemon():
    until(lambda: not relay()[-1]["high"])
    pid = int(unit("MainPID"))
    unlocking = subprocess.Popen(["palmgate-door", "unlock"])
    until(lambda: relay()[-1]["high"])
    os.kill(pid, signal.SIGSTOP)
    unlocking.wait()
    until(lambda: not relay()[-1]["high"])
    released_by = relay()[-1]["pid"]
    until(lambda: unit("NRestarts") == "1" and unit("ActiveState") == "active")
    check(
        released_by not in (pid, int(unit("MainPID"))),
        "a daemon that hangs while unlocked is killed, its relay released, and it is restarted",
    )


def hang_systemd():
    shell("systemctl stop palmgate-door")
    print("CHECK systemd is frozen, and the hardware watchdog must now reset the machine")
    os.kill(1, signal.SIGABRT)
    time.sleep(60)
    print("CHECK FAILED: the machine was not reset")
    Path("/proc/sysrq-trigger").write_text("o")


try:
    install()
    let_a_hand_in()
    hang_the_daemon()
except Exception:
    print(shell("journalctl --no-pager --lines 60"))
    raise
hang_systemd()
