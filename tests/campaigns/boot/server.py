"""Boots Debian 13 under qemu, and runs the server in its unit: `make test-server-unit`.

The commands that install it are read from the guide, so pip takes the newest libraries, as a user's
does. It needs root, and keeps all that it fetches in build/systemd-server. `server_inside.py` has
the checks.
"""

import re
import shutil
import ssl
import subprocess

from PIL import Image

from tests.campaigns.boot.machine import Machine
from tests.support.rig import ROOT
from tools.demo.hands import Hand

GUIDE = ROOT / "docs/guide/always-on-server.md"
ENDS_WELL = "it stops cleanly"
FILES = {
    "etc/apt/apt.conf.d/unattended": 'APT::Get::Assume-Yes "true"; APT::Install-Recommends "0";\n',
    "usr/sbin/policy-rc.d": "#!/bin/sh\nexit 101\n",
    "etc/hosts": "127.0.0.1 localhost\n",
    "etc/systemd/system/palmgate-server.service.d/emulated.conf": (
        "[Service]\nEnvironment=NUMBA_CPU_NAME=generic\n"
    ),
    # What a door's account runs. Hearing this shows that ssh has got all the way.
    "usr/bin/palmgate-door": """#!/bin/sh\necho '{"protocol": 1, "error": "a stand-in"}'\n""",
}


def main():
    machine = Machine(ROOT / "build" / "systemd-server", "server_inside.py", FILES)
    inputs = machine.inputs
    for program in "usr/sbin/policy-rc.d", "usr/bin/palmgate-door":
        (machine.root / program).chmod(0o755)
    install, start = re.findall(r"```sh\n(.*?)```", GUIDE.read_text(), re.DOTALL)[:2]
    (inputs / "guide-install.sh").write_text(install)
    (inputs / "guide-start.sh").write_text(start)
    tracked = subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True).splitlines()
    for name in tracked:
        (inputs / "palmgate" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, inputs / "palmgate" / name)
    for shot in range(3):
        Image.fromarray(Hand(1).show(shot)).save(inputs / f"{shot}.png")
    shutil.copy(ssl.get_default_verify_paths().cafile, inputs / "trusted.pem")
    machine.chroot("prepare-server.sh", PIP_CERT="/opt/test/trusted.pem")
    machine.boot(ENDS_WELL)
    print("All checks passed.")


if __name__ == "__main__":
    main()
