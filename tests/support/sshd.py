"""Real sshd processes on loopback, one for each door, and a laptop whose ssh knows them.

A door here is a `Rig` behind an sshd. `tests/support/pi.py` has whole machines, for `door add`.
"""

import getpass
import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.rig import until

SSH, SSHD = shutil.which("ssh"), "/usr/sbin/sshd"


def require(condition, reason):
    if not condition:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def new_key(path):
    """Returns its public half."""
    path.unlink(missing_ok=True)
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path], check=True)
    return Path(f"{path}.pub").read_text()


def family(pid):
    """A process and its descendants."""
    try:
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return []
    return [pid, *(one for child in children for one in family(int(child)))]


def kill(pids):
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


class Laptop:
    """With `environment`, `ssh` is the system's, with this config, key and known hosts."""

    def __init__(self, folder, options=()):
        require(SSH and Path(SSHD).exists(), "needs OpenSSH's client and server")
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.known_hosts = folder, folder / "known_hosts"
        self.public_key = new_key(folder / "id")
        self.known_hosts.touch()
        (folder / "config").write_text(
            f'IdentityFile "{folder / "id"}"\nIdentityAgent none\nUpdateHostKeys no\n'
            f'UserKnownHostsFile "{self.known_hosts}"\nGlobalKnownHostsFile /dev/null\n'
            "HostName 127.0.0.1\n"
        )
        # ssh finds its config through the password file, whatever HOME says.
        command = shlex.join([SSH, "-F", str(folder / "config"), *options])
        script(folder / "bin/ssh", f'exec {command} "$@"')
        self.environment = {"PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}"}

    def use(self, key):
        """Log in with another key from now on."""
        for suffix in ("", ".pub"):
            shutil.copy(f"{key}{suffix}", self.folder / f"id{suffix}")

    def trust(self, server):
        with self.known_hosts.open("a") as file:
            file.write(f"[127.0.0.1]:{server.port} {server.host_key}")


class Server:
    """One sshd. `enter` is the command that puts it in its namespace."""

    def __init__(self, folder, settings, enter=(), port=None):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.enter, self.process = folder, list(enter), None
        self.host_key = new_key(folder / "host_key")
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = port or probe.getsockname()[1]
        (folder / "sshd_config").write_text(
            f'ListenAddress 127.0.0.1:{self.port}\nHostKey "{folder / "host_key"}"\n'
            f"PidFile none\nPermitUserRC no\n{settings}\n"
        )

    def start(self):
        log = self.folder / "sshd.log"
        with log.open("w") as stderr:
            command = [*self.enter, SSHD, "-D", "-e", "-f", self.folder / "sshd_config"]
            self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=stderr)
        until(lambda: "listening" in log.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None, log.read_text()

    def cut(self):
        """Drop every connection, as a lost network would. Their commands see the end of input."""
        kill(pid for pid, title in self._processes() if b"[listener]" not in title)

    def stop(self):
        if self.process and self.process.poll() is None:
            kill(pid for pid, _ in self._processes())
            self.process.wait()

    def _processes(self):
        for pid in family(self.process.pid):
            with suppress(OSError):
                if (title := Path(f"/proc/{pid}/cmdline").read_bytes()).startswith(b"sshd"):
                    yield pid, title


class Sshd:
    """Doors that are paired by hand and reached as the present user. It needs no root.

    with Sshd(folder) as sshd:
        doors.set_address(store, door, sshd.serve("front", rig))
        subprocess.run(["palmgate", "push"], env=os.environ | sshd.environment)
        sshd["front"].cut()  # or stop(), start()
    """

    def __init__(self, folder):
        self.folder, self.servers = folder, {}
        self.laptop = Laptop(folder / "laptop", [f"-oUser={getpass.getuser()}"])
        self.environment = self.laptop.environment

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for server in self.servers.values():
            server.stop()

    def __getitem__(self, name):
        return self.servers[name]

    def serve(self, name, rig):
        """Returns the address at which `palmgate-door` is the rig's."""
        folder = self.folder / f"door-{len(self.servers)}"
        variables = [f"{k}={v}" for k, v in rig.environment.items() if k.startswith(("PY", "PALM"))]
        command = shlex.join(["env", *variables, sys.executable, "-m", rig.code.door])
        script(folder / "bin/palmgate-door", f'exec {command} "$@"')
        (folder / "authorized_keys").write_text(self.laptop.public_key)
        settings = (
            f'AuthorizedKeysFile "{folder / "authorized_keys"}"\nStrictModes no\n'
            "PasswordAuthentication no\nKbdInteractiveAuthentication no\n"
            f'SetEnv "HOME={folder}" "PATH={folder / "bin"}:/usr/bin:/bin"'
        )
        # As root, sshd wants /run/sshd, which this machine need not have.
        private_run = 'mount -t tmpfs -o mode=755 none /run && mkdir /run/sshd && exec "$@"'
        enter = ["unshare", "--mount", "sh", "-c", private_run, "sh"] if os.geteuid() == 0 else []
        server = self.servers[name] = Server(folder, settings, enter)
        server.start()
        self.laptop.trust(server)
        return f"127.0.0.1:{server.port}"
