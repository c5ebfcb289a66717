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

from tools.fleet import ssh
from tools.fleet.provision import package
from tools.fleet.provision.passwords import Passwords
from tools.fleet.ssh import Channel, DoorError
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
