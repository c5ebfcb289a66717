"""Running a command on a door with the system's ssh, the user's config and their known hosts."""

import os
import re
import shlex
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from io import BufferedReader, BufferedWriter
from pathlib import Path
from typing import cast

from tools.common.errors import OfflineError, Remedy, SiteError
from tools.site.doors.address import Login

# A door is on the local network, or one VPN away. A cut cable is noticed after 15 s.
OPTIONS = ("ConnectTimeout=8", "ServerAliveInterval=5", "ServerAliveCountMax=2")
# What a user's config may ask of every login, and would spoil or outlive this one.
PLAIN = ("ClearAllForwardings=yes", "ControlPath=none", "RemoteCommand=none", "LogLevel=ERROR")
CHANGED_KEY = re.compile(
    r"Offending \S+ key in (?P<file>[^\r\n]+):\d+\s.*ost key for (?P<host>\S+) has changed",
    re.DOTALL,
)
SSH_FAILED = 255
LONGEST_ERROR = 1 << 16  # bytes of what ssh says that are kept
FAREWELL = 3  # seconds for ssh to end by itself, and so to say why


class HostKeyError(OfflineError):
    """Another machine answers at the address, or the same one with a new SD card."""

    def __init__(self, host: str, file: str) -> None:
        super().__init__(
            "its ssh host key has changed, so another machine may be answering in its place",
            Remedy.REPLACE_DOOR,
        )
        self.host, self.file = host, file

    def forget(self) -> None:
        """Remove the former key from the user's known hosts."""
        command = ["ssh-keygen", "-f", self.file, "-R", self.host]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise SiteError(f"{self.host} could not be removed from {self.file}: {done.stderr}")


def make_private(key: Path) -> None:
    """ssh ignores a key that others can read, as it may be in a copy of the site's folder.

    On Windows that includes OWNER RIGHTS, which every file inherits from a private folder.
    """
    if sys.platform == "win32":
        user = f"{os.environ['USERDOMAIN']}\\{os.environ['USERNAME']}"
        command = ["icacls", str(key), "/inheritance:r", "/grant:r", f"{user}:F"]
        subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    else:
        key.chmod(0o600)


class Channel:
    """`stdin` and `stdout` are the remote command's."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self.stdin = cast(BufferedWriter, process.stdin)
        self.stdout = cast(BufferedReader, process.stdout)
        self._process, self._said = process, b""
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()
        self._deadline: float | None = None
        self._expired = False

    def allow(self, seconds: float | None) -> None:
        """Cut the connection that long from now, unless this is called again. None is never."""
        self._deadline = None if seconds is None else time.monotonic() + seconds

    def cut(self) -> None:
        """End the connection now. Any thread may call this."""
        self._process.kill()

    def _listen(self) -> None:
        """Keep ssh's messages in memory, since a full disk has no room for a temporary file."""
        with cast(BufferedReader, self._process.stderr) as errors:
            while data := errors.read1():
                self._said = (self._said + data)[-LONGEST_ERROR:]

    def _guard(self, closed: threading.Event) -> None:
        while not closed.wait(0.25):
            if (deadline := self._deadline) and time.monotonic() > deadline:
                self._expired = True
                self._process.kill()

    def _hang_up(self, *, explained: bool = False) -> OfflineError | None:
        """Returns why the connection failed; or why the command did, unless that is `explained`."""
        self.allow(FAREWELL)
        expired = self._expired
        with suppress(OSError):
            self.stdin.close()
        self.stdout.close()
        status = self._process.wait()
        if expired:
            return OfflineError("the door did not answer in time")
        if self._expired or status == 0:
            return None
        self._listener.join(1)  # a ProxyCommand may outlive ssh, and keep the pipe open
        said = self._said.decode(errors="replace")
        if changed := CHANGED_KEY.search(said):
            return HostKeyError(changed["host"], changed["file"])
        lines = [line.strip() for line in said.splitlines() if line.strip()]
        if (explained or not lines) and 0 < status < SSH_FAILED:
            return None
        return OfflineError("; ".join(lines[-2:]) or "the connection was lost")


@contextmanager
def open_channel(
    login: Login, argv: Sequence[str], *, seconds: float | None = None, may_ask: bool = False
) -> Iterator[Channel]:
    """Run `argv` on the door, for at most `seconds`.

    If the block raises and the connection has failed, an OfflineError takes the exception's place.
    With `may_ask`, ssh can ask the user about an unknown host, a password or a passphrase.
    """
    command, pipe = [*_ssh(login, may_ask), shlex.join(argv)], subprocess.PIPE
    try:
        process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe)
    except FileNotFoundError:
        raise OfflineError("there is no ssh on this computer: install OpenSSH") from None
    channel, closed = Channel(process), threading.Event()
    channel.allow(seconds)
    threading.Thread(target=channel._guard, args=(closed,), daemon=True).start()
    try:
        yield channel
    except Exception as error:
        if failure := channel._hang_up(explained=isinstance(error, SiteError)):
            raise failure from error
        raise
    except BaseException:
        process.kill()
        channel._hang_up()
        raise
    else:
        channel._hang_up()
    finally:
        closed.set()


def _ssh(login: Login, may_ask: bool) -> list[str]:
    options = [*OPTIONS, *PLAIN]
    if not may_ask:
        options.append("BatchMode=yes")
    if login.key:
        # Quoted and with % doubled, as ssh splits and expands this value.
        path = login.key.absolute().as_posix().replace("%", "%%").replace('"', r"\"")
        options += [f'IdentityFile="{path}"', "IdentitiesOnly=yes", "PubkeyAuthentication=yes"]
        options.append("PreferredAuthentications=publickey")
    if login.user:
        options.append(f"User={login.user}")
    if login.port:
        options.append(f"Port={login.port}")
    return ["ssh", "-T", "-a", "-x", *(f"-o{option}" for option in options), "--", login.host]
