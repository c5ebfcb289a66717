"""A Debian 13 machine under qemu, with no network. All of it is kept in one folder."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
PROGRAMS = "debootstrap", "qemu-system-x86_64", "cpio", "mkfs.ext4", "xz"
# The kernels are compiled on this machine, for a processor that the emulated one includes.
TEST_UNIT = """[Unit]
Requires=multi-user.target
After=multi-user.target
FailureAction=poweroff-immediate
SuccessAction=poweroff-immediate
[Service]
Environment=NUMBA_CPU_NAME=generic
ExecStart=/usr/bin/python3 -u /opt/test/{}
StandardOutput=tty
TTYPath=/dev/ttyS0
"""
QEMU = [
    *("qemu-system-x86_64", "-accel", "tcg", "-cpu", "Nehalem", "-smp", "1", "-m", "2048"),
    # Its clock counts instructions, so that the watchdogs' limits hold however slow the host is.
    *("-icount", "shift=0", "-rtc", "clock=vm", "-no-reboot"),
    *("-nic", "none", "-display", "none", "-monitor", "none", "-serial", "stdio"),
    *("-append", "console=ttyS0 rw quiet systemd.unit=test.service systemd.mask=getty.target"),
]


class Machine:
    def __init__(self, folder, checks, files):
        """Once booted, it runs the script of this folder that `checks` names."""
        if os.geteuid() != 0 or not all(map(shutil.which, PROGRAMS)):
            sys.exit("This needs root, and: apt-get install debootstrap qemu-system-x86 cpio")
        self.folder, self.root, self.inputs = folder, folder / "root", folder / "root/opt/test"
        subprocess.run(["bash", HERE / "build-root.sh", folder], check=True)
        shutil.rmtree(self.inputs, ignore_errors=True)
        shutil.copytree(HERE, self.inputs)
        unit = {"etc/systemd/system/test.service": TEST_UNIT.format(checks)}
        for name, text in (unit | files).items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)

    def chroot(self, script, **environment):
        """Slow steps run before it boots, so that nothing compiles under emulation."""
        print("Installing and compiling in a chroot.", flush=True)
        chroot = ["unshare", "--pid", "--fork", f"--root={self.root}", "--mount-proc"]
        environment["PATH"] = "/usr/sbin:/usr/bin"
        subprocess.run([*chroot, "sh", f"/opt/test/{script}"], env=environment, check=True)

    def boot(self, last_check, devices=()):
        """Ends this program unless `last_check` is the last that the machine prints."""
        (disk := self.folder / "disk.img").unlink(missing_ok=True)
        subprocess.run(["mkfs.ext4", "-q", "-d", self.root, disk, "3G"], check=True)
        command = [
            *("timeout", "--foreground", "1h", *QEMU, *devices),
            *("-kernel", self.folder / "vmlinuz", "-initrd", self.folder / "initrd"),
            *("-drive", f"file={disk},format=raw,if=virtio,cache=unsafe"),
        ]
        print("Booting.", flush=True)
        said, console = [], self.folder / "console.log"
        with (
            console.open("w", buffering=1) as log,
            subprocess.Popen(
                command,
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
        disk.unlink()
        if machine.returncode or said[-1:] != [f"CHECK {last_check}"]:
            sys.exit(f"FAILED. The machine's console is in {console}.")
