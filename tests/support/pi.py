"""Whole machines on which `palmgate door add` runs for real. They need root.

Real: sshd, PAM, sudo, accounts, install.sh, the venv, pip, the wheel and the daemon as its user.
Each has mount and process namespaces of its own, with a private /etc, /opt, /var and so on.
Stand-ins: systemd and apt; camera, light and pins. To save minutes, the door borrows this
environment's libraries and compiled kernels, and is sent one tiny library in place of the lock's.

    with Street() as street:
        front = street.pi()
        street.palmgate(site, "door", "add", "front", front.address, "output=relay", *QUICK)
        front.present(images)  # and the rest of a Rig
        front.sshd.cut()  # or stop(), start()
"""

import functools
import hashlib
import os
import secrets
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from contextlib import contextmanager
from pathlib import Path

from device.capture.stage import Stage
from device.outputs.simulated import Header
from tests.support.rig import PRESENT, ROOT, Rig, until
from tests.support.sshd import Laptop, Server, family, kill, require, script

SYSTEM = Path(__file__).with_name("pi_system")
PYTHON = "python{}.{}".format(*sys.version_info)
BYTECODE = ROOT / "build" / "pi-bytecode"
FOLDERS = "etc", "work", "home", "root", "run", "opt/lent", "opt/bytecode", "var/log", "var/empty"
LENT = "/opt/lent", "/opt/bytecode"
SSHD = "UsePAM yes\nKbdInteractiveAuthentication no\n"
# For `door add`. The self-test would fail, as no hand is held over a simulated reader.
QUICK = ["clock.trust_system=true", "lock.unlock_seconds=0.1", "--no-selftest"]
STAND_INS = {
    "apt-get": 'echo "$*" >>/var/log/apt; [ ! -e /var/no-internet ] && touch /var/apt-done',
    "dpkg": "",
    "dpkg-query": "[ -e /var/apt-done ] && yes installed | head -n $(($# - 3))",
    "journalctl": "cat /var/log/door",
}
MAIN = """
from pathlib import Path
from tools.fleet.provision import package
package.system_folder = lambda: Path({system!r})
{prelude}
from tools.cli.main import main
main()
"""


class Street:
    """The installer's laptop, and the Pis that it can reach. Use it with `with`."""

    def __init__(self):
        require(
            os.geteuid() == 0
            and all(map(shutil.which, ("sudo", "systemd-sysusers", "unshare", "nsenter")))
            and Path("/usr/bin/python3").resolve().name == PYTHON,
            f"needs root, sudo, systemd's tools and {PYTHON} as the system's Python",
        )
        self.folder = Path(tempfile.mkdtemp(prefix="street-", dir="/tmp"))  # sockets need it short
        self.folder.chmod(0o711)
        self.laptop, self.pis = Laptop(self.folder / "laptop"), []
        self.password = secrets.token_urlsafe()
        self.system, self.lock = self.folder / "systemd", tiny_library(self.folder / "index")
        self.environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith("PIP_")},
            **self.laptop.environment,
            "PALMGATE_WHEELS": str(self.folder / "wheels"),
            "PIP_NO_INDEX": "1",
            "PIP_FIND_LINKS": str(self.folder / "index"),
        }
        if self.environment.pop("PYTHONDONTWRITEBYTECODE", None):
            self.environment["PYTHONPYCACHEPREFIX"] = str(ROOT / "build" / "bytecode")
        self._install(PRESENT)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for pi in self.pis:
            pi.power_off()
        shutil.rmtree(self.folder)

    @contextmanager
    def running(self, code):
        """The laptop has this code meanwhile, and is then upgraded to the present code."""
        self._install(code)
        try:
            yield
        finally:
            self._install(PRESENT)

    def _install(self, code):
        self.code, self.environment["PYTHONPATH"] = code, str(code.root)
        shutil.rmtree(self.system, ignore_errors=True)
        shutil.copytree(code.root / "systemd", self.system)
        (self.system / "requirements.lock").write_text(self.lock)
        for pi in self.pis:
            pi.lend_kernels(code)

    def pi(self, *, cropped=False, in_place_of=None, lend=True):
        """A newly written card. One in another's place has its address, but a new host key."""
        if in_place_of:
            in_place_of.power_off()
        port = in_place_of and in_place_of.sshd.port
        pi = Pi(self.folder / str(len(self.pis)), self, port, cropped=cropped, lend=lend)
        self.pis.append(pi)
        pi.power_on()
        if not in_place_of:
            self.laptop.trust(pi.sshd)
        return pi

    def launch(self, site, *arguments, prelude=""):
        main = MAIN.format(system=str(self.system), prelude=prelude)
        command = [sys.executable, "-P", "-c", main, "--site", site, *map(str, arguments)]
        pipe = subprocess.PIPE
        return subprocess.Popen(
            command,
            env=self.environment,
            stdin=pipe,
            stdout=pipe,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,  # so that ssh cannot ask on the terminal of whoever runs this
        )

    def palmgate(self, site, *arguments, status=0, typed=None, prelude=""):
        """Run the command, with the sudo password on its input. Returns all that it printed."""
        process = self.launch(site, *arguments, prelude=prelude)
        said, _ = process.communicate(f"{self.password}\n" if typed is None else typed)
        assert status in (None, process.returncode), said
        return said


class Pi(Rig):
    def __init__(self, folder, street, port, *, cropped, lend):
        self.root, self.process, self.lend = folder, None, lend
        self.folder, self.state = folder / "run", folder / "var/lib/palmgate"
        for name in FOLDERS:
            (folder / name).mkdir(parents=True)
        (folder / "boot/firmware").mkdir(parents=True)
        (folder / "boot/firmware/config.txt").touch()
        (folder / "root/password").write_text(street.password)
        (folder / "root/laptop.pub").write_text(street.laptop.public_key)
        for name, text in STAND_INS.items():
            script(folder / "usr/local/sbin" / name, text)
        shutil.copy(SYSTEM / "systemctl", folder / "usr/local/sbin")
        packages = folder / "usr/local/lib" / PYTHON / "dist-packages"
        packages.mkdir(parents=True)
        shutil.copy(SYSTEM / "simulated_pi.py", packages)
        (packages / "simulated.pth").write_text("/opt/lent\n" * lend + "import simulated_pi\n")
        self.lend_kernels(street.code)
        stage = folder / "var/stage"
        self.stage, self.header = Stage(stage), Header(stage)
        if cropped:
            (stage / "cropped").touch()
        for path in (stage, *stage.rglob("*")):
            path.chmod(0o777)
        self.sshd = Server(folder / "var/sshd", SSHD, port=port)
        (folder / "etc/ssh").mkdir()
        (folder / "etc/ssh/sshd_config").symlink_to(self.sshd.folder / "sshd_config")
        self.address = f"installer@127.0.0.1:{self.sshd.port}"

    def power_on(self):
        """Boot, and start the services that are enabled."""
        shutil.rmtree(self.folder)
        self.folder.mkdir()
        (self.folder / "socket").symlink_to("palmgate/control.sock")
        BYTECODE.mkdir(parents=True, exist_ok=True)
        BYTECODE.chmod(0o1777)
        unshare = ["unshare", "--mount", "--pid", "--fork", "--mount-proc", "--kill-child"]
        boot = ["bash", SYSTEM / "boot.sh", self.root, sysconfig.get_path("purelib"), BYTECODE]
        with (console := self.root / "console").open("w") as out:
            self.process = subprocess.Popen([*unshare, *boot], stdout=out, stderr=out)
        until(lambda: (self.folder / "booted").exists() or self.process.poll() is not None)
        assert self.process.poll() is None, console.read_text()
        self.enter = ["nsenter", "--mount", "--pid", f"--target={family(self.process.pid)[1]}"]
        self.sshd.enter = self.enter
        self.sshd.start()
        wanted = self.root / "etc/systemd/system/multi-user.target.wants"
        if (wanted / "palmgate-door.service").is_symlink():
            self.shell("systemctl start palmgate-door.service", status=None)
        if (wanted / "palmgate-switch.service").is_symlink():
            text = (wanted.parent / "palmgate-switch.service").read_text()
            unit = dict(line.split("=", 1) for line in text.splitlines() if "=" in line)
            self.shell(f"[ ! -e {unit['ConditionPathExists']} ] || {unit['ExecStart']}")

    def power_off(self):
        """Every process ends at once. The disk, unlike a card, keeps all that was written."""
        if self.process and self.process.poll() is None:
            kill(family(self.process.pid)[1:2])
            self.sshd.stop()
            self.process.wait()

    def shell(self, command, status=0):
        """As root, at its console."""
        done = subprocess.run(
            [*self.enter, "sh", "-c", command],
            env={"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert status in (None, done.returncode), done.stdout + done.stderr
        return done.stdout + done.stderr

    def command(self, *arguments, status=0):
        return self.shell(shlex.join(["palmgate-door", *map(str, arguments)]), status)

    def start(self):
        self.shell("systemctl start palmgate-door.service")
        return self.status()

    def stop(self):
        self.shell("systemctl stop palmgate-door.service")

    def kill(self):
        self.power_off()

    def said(self):
        return (self.root / "var/log/door").read_text()

    def traces(self):
        """The files and accounts that are named after Palmgate."""
        files = self.shell("find /etc /opt /usr/local /var -xdev -name '*palmgate*' -prune")
        accounts = self.shell("grep -h palmgate /etc/passwd /etc/group", status=None)
        return [one for one in (files + accounts).split() if not one.startswith(LENT)]

    def readable(self, images):
        """Copies that the door's user can read, at the same path inside and out."""
        folder = Path(tempfile.mkdtemp(dir=self.root / "var/stage"))
        folder.chmod(0o755)
        return [
            shutil.copyfile(one, folder / f"{n}{Path(one).suffix}") for n, one in enumerate(images)
        ]

    def show(self, images, **how):
        """Queue a presentation without waiting for its event, as for an enrolment."""
        return self.stage.present(self.readable(images), **how)

    def present(self, images, **how):
        return super().present(self.readable(images), **how)

    def lend_kernels(self, code):
        """Put this machine's compiled kernels where `simulated_pi.py` finds them."""
        cache = kernel_cache(code)
        for sources in (code.root / "device/pipeline", *(code.root / "device/pipeline").iterdir()):
            held = cache / f"{sources.name}_{hashlib.sha1(bytes(sources)).hexdigest()}"
            if held.exists():
                to = self.root / "opt/kernels" / cache.name / sources.name
                shutil.copytree(held, to, copy_function=shutil.copyfile, dirs_exist_ok=True)


@functools.cache
def kernel_cache(code):
    """Compile the daemon's kernels, unless they are already, and return their folder."""
    modules = ", ".join((*code.daemon, "device.models.load", "device.pipeline.kernel"))
    command = [sys.executable, "-c", f"import {modules}; print(device.pipeline.kernel.CACHE)"]
    return Path(subprocess.check_output(command, cwd=code.root, text=True).strip())


def tiny_library(folder):
    """Make its wheel, and return its line in a lock file."""
    folder.mkdir()
    path, info = folder / "tiny-1-py3-none-any.whl", "tiny-1.dist-info"
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr("tiny.py", "")
        wheel.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{info}/RECORD", "")
    return f"tiny==1 \\\n    --hash=sha256:{hashlib.sha256(path.read_bytes()).hexdigest()}\n"
