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
from pathlib import Path
from types import SimpleNamespace

from PIL import Image

from device.daemon.state.folder import door_key
from device.formats.keys import show_key
from tests.support.rig import ROOT
from tools.demo.hands import Hand
from tools.fleet.provision import libraries, package

HERE, BUILD = Path(__file__).parent, ROOT / "build" / "systemd"
SYSTEM, INPUTS = BUILD / "root", BUILD / "root/opt/test"
PROGRAMS = "debootstrap", "qemu-system-x86_64", "cpio", "mkfs.ext4", "xz"
ENDS_WELL = "CHECK systemd is frozen, and the hardware watchdog must now reset the machine"
# The kernels are compiled on this machine, for a processor that the emulated one includes.
FILES = {
    "etc/systemd/system/palmgate-door.service.d/simulate.conf": """[Service]
Environment=NUMBA_CPU_NAME=generic
ExecStartPre=/usr/bin/python3 -IB /opt/test/sandbox.py
ExecStart=
ExecStart=/opt/palmgate/venv/bin/palmgate-door run --config /etc/palmgate/door.toml \\
    --stage /var/cache/palmgate/stage --simulate
""",
    "etc/systemd/system/test.service": """[Unit]
Requires=multi-user.target
After=multi-user.target
FailureAction=poweroff-immediate
[Service]
Environment=NUMBA_CPU_NAME=generic
ExecStart=/usr/bin/python3 -u /opt/test/inside.py
StandardOutput=tty
TTYPath=/dev/ttyS0
""",
    "etc/modules-load.d/camera.conf": "vivid\n",
    "etc/udev/rules.d/60-pi.rules": 'SUBSYSTEM=="dma_heap", GROUP="video", MODE="0660"\n',
    "boot/firmware/config.txt": "",
}
QEMU = [
    *("qemu-system-x86_64", "-accel", "tcg", "-cpu", "Nehalem", "-smp", "1", "-m", "2048"),
    # Its clock counts instructions, so that the watchdogs' limits hold however slow the host is.
    *("-icount", "shift=0", "-rtc", "clock=vm", "-no-reboot"),
    *("-nic", "none", "-display", "none", "-monitor", "none", "-serial", "stdio"),
    *("-device", "i6300esb", "-device", "qemu-xhci", "-chardev", "null,id=bus"),
    *("-device", "usb-serial,chardev=bus,always-plugged=on"),
    *("-kernel", BUILD / "vmlinuz", "-initrd", BUILD / "initrd"),
    *("-drive", f"file={BUILD / 'disk.img'},format=raw,if=virtio,cache=unsafe"),
    "-append",
    "console=ttyS0 rw quiet systemd.unit=test.service systemd.mask=getty.target",
]


def main():
    if os.geteuid() != 0 or not all(map(shutil.which, PROGRAMS)):
        sys.exit("This needs root, and: apt-get install debootstrap qemu-system-x86 cpio")
    subprocess.run(["bash", HERE / "build-root.sh", BUILD], check=True)
    shutil.rmtree(INPUTS, ignore_errors=True)
    shutil.copytree(HERE, INPUTS)
    for name, text in FILES.items():
        (SYSTEM / name).parent.mkdir(parents=True, exist_ok=True)
        (SYSTEM / name).write_text(text)
    make_site()
    prepare()
    (disk := BUILD / "disk.img").unlink(missing_ok=True)
    subprocess.run(["mkfs.ext4", "-q", "-d", SYSTEM, disk, "3G"], check=True)
    passed = boot()
    disk.unlink()
    if not passed:
        sys.exit(f"FAILED. The machine's console is in {BUILD / 'console.log'}.")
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


def prepare():
    """The installer's slow steps run in a chroot, so that nothing compiles under emulation."""
    shutil.copytree(ROOT / "systemd", INPUTS / "systemd")
    name, wheel = package.wheel()
    (INPUTS / name).write_bytes(wheel)
    target = libraries.Target("x86_64", "3.13")
    os.environ["PALMGATE_WHEELS"] = str(BUILD / "wheels")
    wheels = libraries.fetch(libraries.locked(target), target, SimpleNamespace(note=print))
    (INPUTS / "wheels").mkdir()
    for path in wheels:
        (INPUTS / "wheels" / path.name).hardlink_to(path)
    print("Installing and compiling in a chroot.", flush=True)
    chroot = ["unshare", "--pid", "--fork", f"--root={SYSTEM}", "--mount-proc"]
    subprocess.run(
        [*chroot, "sh", "/opt/test/prepare.sh"], env={"PATH": "/usr/sbin:/usr/bin"}, check=True
    )
    shutil.rmtree(INPUTS / "wheels")


def boot():
    print("Booting.", flush=True)
    said = []
    with (
        (BUILD / "console.log").open("w", buffering=1) as log,
        subprocess.Popen(
            ["timeout", "--foreground", "1h", *QEMU],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
            errors="replace",
        ) as machine,
    ):
        for line in machine.stdout:
            log.write(line)
            if "CHECK " in line:
                said.append(line[line.index("CHECK ") :].strip())
                print(said[-1], flush=True)
    return machine.returncode == 0 and said[-1:] == [ENDS_WELL]


if __name__ == "__main__":
    main()
