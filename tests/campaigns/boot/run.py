"""Boots Debian 13 under qemu, installs the door, and lets a hand in: `make test-systemd`.

Real: the kernel, systemd, the unit and its sandbox, install.sh and the locked libraries.
Stand-ins: camera, light and pins, and the Pi's two packages from apt. It needs root, and keeps
all that it fetches in build/systemd. `inside.py` has the checks.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from types import SimpleNamespace

from PIL import Image

from device.daemon.state.folder import door_key
from device.formats.keys import show_key
from tests.campaigns.boot.machine import Machine
from tests.support.rig import ROOT
from tools.demo.hands import Hand
from tools.fleet.provision import libraries, package

BUILD = ROOT / "build" / "systemd"
INPUTS = BUILD / "root/opt/test"
ENDS_WELL = "systemd is frozen, and the hardware watchdog must now reset the machine"
FILES = {
    "etc/systemd/system/palmgate-door.service.d/simulate.conf": """[Service]
Environment=NUMBA_CPU_NAME=generic
ExecStartPre=/usr/bin/python3 -IB /opt/test/sandbox.py
ExecStart=
ExecStart=/opt/palmgate/venv/bin/palmgate-door run --config /etc/palmgate/door.toml \\
    --stage /var/cache/palmgate/stage --simulate
""",
    "etc/modules-load.d/camera.conf": "vivid\n",
    "etc/udev/rules.d/60-pi.rules": 'SUBSYSTEM=="dma_heap", GROUP="video", MODE="0660"\n',
    "boot/firmware/config.txt": "",
}
DEVICES = [
    *("-device", "i6300esb", "-device", "qemu-xhci", "-chardev", "null,id=bus"),
    *("-device", "usb-serial,chardev=bus,always-plugged=on"),
]


def main():
    machine = Machine(BUILD, "inside.py", FILES)
    make_site()
    prepare(machine)
    machine.boot(ENDS_WELL, DEVICES)
    print("The hardware watchdog reset the machine. All checks passed.")


def make_site():
    """A gallery with one drawn hand, another image of that hand, and a stranger's."""
    for name, hand, shot in (("a", 1, 0), ("b", 1, 1), ("member", 1, 2), ("stranger", 11, 0)):
        Image.fromarray(Hand(hand).show(shot)).save(INPUTS / f"{name}.png")
    with tempfile.TemporaryDirectory() as site:

        def palmgate(*arguments):
            command = [sys.executable, "-m", "tools.cli", "--site", site, *arguments]
            return subprocess.check_output(command, text=True)

        palmgate("init")
        palmgate("enroll", "Ada", INPUTS / "a.png", INPUTS / "b.png")
        pairing = palmgate("door", "pair", "front", show_key(door_key(INPUTS).public_key()))
        (INPUTS / "site-key").write_text(pairing.split()[-1])
        palmgate("door", "gallery", "front", INPUTS / "front.gallery")


def prepare(machine):
    shutil.copytree(ROOT / "systemd", INPUTS / "systemd")
    name, wheel = package.wheel()
    (INPUTS / name).write_bytes(wheel)
    target = libraries.Target("x86_64", "3.13")
    os.environ["PALMGATE_WHEELS"] = str(BUILD / "wheels")
    wheels = libraries.fetch(libraries.locked(target), target, SimpleNamespace(note=print))
    (INPUTS / "wheels").mkdir()
    for path in wheels:
        (INPUTS / "wheels" / path.name).hardlink_to(path)
    machine.chroot("prepare.sh")
    shutil.rmtree(INPUTS / "wheels")


if __name__ == "__main__":
    main()
