"""A session as root on a door. It is one connection, so ssh and sudo each ask at most once.

Its other end is `systemd/admin/agent.py`.
"""

import io
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, BinaryIO

from tools.common.errors import DoorError
from tools.common.progress import Feedback
from tools.fleet import ssh
from tools.fleet.provision import package
from tools.fleet.ssh import Channel
from tools.site.doors.address import parse_address

PROMPT, READY = b"palmgate-wants-a-password:", b"palmgate-is-root\n"
AS_ROOT = (
    f'exec 2>&1; [ "$(id -u)" != 0 ] || exec "$@"; exec sudo -S -k -p {PROMPT.decode()} -- "$@"'
)
# It unpacks the zip file that follows on its input, and runs the agent in that.
BOOT = (
    "import io,runpy,sys,tempfile,zipfile;"
    "sys.version_info<(3,11) and sys.exit('this system is too old: it needs Python 3.11');"
    f"print('{READY.decode().strip()}',flush=True);"
    "i=sys.stdin.buffer;d=tempfile.TemporaryDirectory();"
    "zipfile.ZipFile(io.BytesIO(i.read(int(i.readline())))).extractall(d.name);"
    "runpy.run_path(d.name+'/admin',run_name='__main__')"
)
COMMAND = ["sh", "-c", AS_ROOT, "sh", "/usr/bin/python3", "-I", "-B", "-c", BOOT, "serve"]
TRIES = 3  # at a password
LONGEST = 1 << 20  # bytes of a reply, or of what comes before the first


@dataclass(frozen=True)
class Facts:
    machine: str
    python: str
    user: str  # who logged in
    has_password: bool
    installed: bool
    config: str | None
    key: str | None  # None unless the daemon is running
    site_key: str | None
    latest: dict[str, Any]  # the number and digest of the last gallery that it took
    linked: bool  # it has the account for daily traffic
    faults: list[str]
    old: bool = False  # it has a version that cannot tell a palm from a print


class Passwords:
    """The sudo password, which is asked for once and held only in memory."""

    def __init__(self, installer: Feedback) -> None:
        self.installer = installer
        self.right: str | None = None  # the last that a door took

    def guesses(self, question: str) -> Iterator[str]:
        """Ask for the next only if this one is wrong. Doors often share a password."""
        if self.right:
            yield self.right
        for attempt in range(TRIES):
            if not (password := self.installer.secret("Wrong. " * bool(attempt) + question)):
                return
            yield password


class Session:
    def __init__(self, channel: Channel, address: str, passwords: Passwords) -> None:
        self._channel, self.address, self.passwords = channel, address, passwords
        self.sudo_asked = False
        self._become_root()
        files = package.system_files()
        channel.stdin.write(b"%d\n%b" % (len(files), files))

    def ask(self, request: str, payload: BinaryIO | None = None, **arguments: Any) -> Any:
        self._channel.stdin.write(json.dumps({"request": request, **arguments}).encode() + b"\n")
        if payload:
            shutil.copyfileobj(payload, self._channel.stdin)
        self._channel.stdin.flush()
        stray = b""
        while line := self._channel.stdout.readline(LONGEST):
            if not line.startswith(b'{"') or not line.endswith(b"}\n"):
                stray = line
            elif "say" in (reply := json.loads(line)):
                self.passwords.installer.note(reply["say"])
            elif "error" in reply:
                raise DoorError(reply["error"])
            else:
                return reply["result"]
        raise DoorError(f"the door ended the session: {_last_line(stray)}")

    def inspect(self) -> Facts:
        return Facts(**self.ask("inspect"))

    def put(self, name: str, file: BinaryIO) -> None:
        size = file.seek(0, io.SEEK_END)
        file.seek(0)
        self.ask("put", file, name=name, size=size)

    def _become_root(self) -> None:
        guesses = self.passwords.guesses(f"sudo password for {self.address}: ")
        heard, given = bytearray(), None
        while not heard.endswith(READY):
            if not (byte := self._channel.stdout.read(1)) or len(heard) > LONGEST:
                raise DoorError(f"could not become root: {_last_line(bytes(heard))}")
            heard += byte
            if heard.endswith(PROMPT):
                wrong, given = given, next(guesses, None)
                if given is None:
                    raise DoorError(
                        "the sudo password is wrong"
                        if wrong
                        else "sudo needs a password: type it, or give it on standard input"
                    )
                self._channel.stdin.write(given.encode() + b"\n")
                self._channel.stdin.flush()
                heard.clear()
        if given:
            self.sudo_asked, self.passwords.right = True, given


@contextmanager
def as_root(address: str, passwords: Passwords) -> Iterator[Session]:
    with ssh.open_channel(parse_address(address), COMMAND, may_ask=True) as channel:
        yield Session(channel, address, passwords)


def _last_line(said: bytes) -> str:
    return said.decode(errors="replace").strip().rpartition("\n")[2] or "it gave no reason"


def guard_sudo(session: Session, facts: Facts) -> bool:
    """Make sudo ask for a password, so that the laptop's ssh key alone does not give root.

    Returns whether it asks from now on. With no password given, nothing changes.
    """
    if session.sudo_asked:
        return True
    if facts.user == "root":
        return False
    passwords, installer = session.passwords, session.passwords.installer
    installer.note(
        f"sudo asks {facts.user} for no password, so a stolen laptop would have root on this door. "
        "Give the password, and sudo will ask for it from now on."
    )
    question = f"{'Password' if facts.has_password else 'New password'} for {session.address}: "
    for password in passwords.guesses(question):
        unproven = not facts.has_password and password != passwords.right
        if unproven and installer.secret("Once more: ") != password:
            continue
        if session.ask("guard_sudo", password=password):
            passwords.right = password
            return True
    return False
