"""A session with one door, over ssh."""

import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from filelock import FileLock
from pydantic import ValidationError

from device.formats import control, session
from device.formats.control import ControlError, Message, Reply
from device.formats.files import replace_file
from device.formats.keys import parse_door_key, show_key
from device.formats.messages import (
    LONGEST_LINE,
    CutError,
    Payload,
    Tell,
    await_reply,
    parse_line,
    send,
)
from device.formats.revocations import Ledger, LedgerError
from device.formats.status import DoorStatus, parse_status
from tools.common.errors import DoorError, OfflineError, Remedy
from tools.fleet import local, ssh
from tools.fleet.ssh import make_private
from tools.site.db.store import Store
from tools.site.doors import identity
from tools.site.doors.address import Login, parse_address
from tools.site.doors.doors import Door

ACCOUNT = "palmgate-link"  # on a door; it can run `palmgate-door remote` and nothing else
PATIENCE = 30  # seconds for a door to answer, or to take the next piece of a gallery
CHECKING_RATE = 1 << 20  # bytes of a gallery a second: far less than a Pi is expected to check
MOST_CHATTER = 200  # lines that the account's shell may print before the door speaks
MEMORY = Path("/dev/shm")
_MAKING_SPARE = threading.Lock()
# By ssh's own words, which are never translated.
REMEDIES = {
    "Host key verification failed": ("ssh does not know this address yet", Remedy.CONFIRM_ADDRESS),
    "Permission denied (": (
        "Unless this copy of the site is from before a rekey, set the door up again",
        Remedy.ADD_DOOR,
    ),
}

Channel = ssh.Channel | local.Channel


class Link:
    """Each method raises RefusalError if the door refuses."""

    def __init__(self, channel: Channel, secret: bytes) -> None:
        self._channel = channel
        self._orders = session.Sealer(_Watched(channel), session.derive(secret, session.ORDERS))
        self._replies = session.opened(channel.stdout, session.derive(secret, session.REPLIES))

    def ask(
        self,
        request: control.Request,
        payload: bytes | Payload = b"",
        *,
        seconds: float = 0,
        patience: float | None = None,
        tell: Tell = lambda *_: None,
    ) -> Reply:
        """`seconds` is how long the door's work may take."""
        send(self._orders, request.model_dump(mode="json"), payload)
        self._channel.allow((patience or PATIENCE) + seconds)
        return await_reply(self._replies, tell)

    def order(self, request: control.Request) -> DoorStatus:
        return parse_status(self.ask(request)[0])

    def status(self) -> DoorStatus:
        return self.order(control.Status())

    def wait(self, last_event: int | None, seconds: float, patience: float) -> DoorStatus:
        """The status once the door has logged more, or after `seconds`. 0.2.0 refuses this."""
        request = control.Wait(last_event=last_event, seconds=seconds)
        return parse_status(self.ask(request, seconds=seconds, patience=patience)[0])

    def cut(self) -> None:
        """End the session from another thread."""
        self._channel.cut()

    def exchange_revocations(self, ours: Ledger | None) -> tuple[DoorStatus, Ledger]:
        """With None it only looks."""
        reply, theirs = self.ask(control.Revocations(mend=bool(ours)), ours.pack() if ours else b"")
        return parse_status(reply), Ledger.unpack(theirs)

    def install(self, gallery: Payload, replaces: control.Lineage | None) -> DoorStatus:
        seconds = gallery.size / CHECKING_RATE
        return parse_status(
            self.ask(control.Install(replaces=replaces), gallery, seconds=seconds)[0]
        )

    def holdings(self) -> control.Holdings:
        try:
            return control.Holdings.model_validate_json(self.ask(control.ListHoldings())[1])
        except ValidationError as error:
            raise ControlError("its holdings cannot be read") from error

    def install_part(self, part: bytes) -> DoorStatus:
        seconds = len(part) / CHECKING_RATE
        return parse_status(self.ask(control.InstallPart(), part, seconds=seconds)[0])

    def events(self, after: int) -> list[bytes]:
        """A page of the log's lines. An empty one is the end."""
        return self.ask(control.Export(after=after))[1].splitlines()


@contextmanager
def connect(store: Store, door: Door, *, may_ask: bool = False) -> Iterator[Link]:
    """What goes wrong with the door, here or in the block, becomes OfflineError or DoorError.

    With `may_ask`, ssh can ask the user about an unknown host.
    """
    site, opening = identity.signing_key(store, door), _channel_to(store, door, may_ask)
    try:
        with opening as channel:
            challenge = _check(_greeting(channel), door, show_key(site.public_key()))
            secret, key = os.urandom(session.SECRET_BYTES), parse_door_key(door.key)
            channel.stdin.write(session.invite(secret, session.LIVE + challenge, site, key))
            yield Link(channel, secret)
    except OfflineError as error:
        for words, (cause, remedy) in REMEDIES.items():
            if words in str(error):
                facts = {"door": door.name, "address": door.address or ""}
                raise OfflineError(f"{error} {cause}", remedy, **facts) from error
        raise
    except (CutError, ConnectionError) as error:
        raise OfflineError("the connection was lost") from error
    except (ControlError, LedgerError) as error:
        raise DoorError(str(error)) from error


def _channel_to(store: Store, door: Door, may_ask: bool) -> AbstractContextManager[Channel]:
    seconds = None if may_ask else PATIENCE
    if door.socket:
        return local.open_channel(door.socket, seconds=seconds)
    command = ["palmgate-door", "remote"]
    return ssh.open_channel(daily_login(store, door), command, seconds=seconds, may_ask=may_ask)


def daily_login(store: Store, door: Door) -> Login:
    """For daily traffic, which so needs no password, however the installer logs in."""
    if not door.address:
        raise OfflineError("it has no network address")
    key = identity.ssh_key(store, door)
    path = store.folder / "ssh" / key.public_key().public_bytes_raw()[:8].hex()
    text = key.private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, NoEncryption())
    try:
        _write_key(path, text)
    except OSError:  # the site's disk is full
        with _MAKING_SPARE:
            spare = Path(_spare_folder().name)
        _write_key(path := spare / path.name, text)
    make_private(path)
    return replace(parse_address(door.address), user=ACCOUNT, key=path)


def _write_key(path: Path, text: bytes) -> None:
    if path.exists():
        return
    path.parent.mkdir(mode=0o700, exist_ok=True)
    with FileLock(path.parent / "lock"):
        if not path.exists():  # Windows cannot replace one that another door's ssh is reading
            replace_file(path, text)


@cache
def _spare_folder() -> TemporaryDirectory[str]:
    """A private folder, in memory where the system has one. It is deleted at exit."""
    return TemporaryDirectory(prefix="palmgate-", dir=MEMORY if MEMORY.is_dir() else None)


def _greeting(channel: Channel) -> Message:
    for line in islice(iter(lambda: channel.stdout.readline(LONGEST_LINE), b""), MOST_CHATTER):
        if (start := line.find(b'{"protocol"')) >= 0:
            return parse_line(line[start:])
    raise CutError("the door said nothing")


def _check(greeting: Message, door: Door, site_key: str) -> bytes:
    """Returns the challenge. Nothing here is proved yet: these checks only give better words."""
    if "error" in greeting:
        raise OfflineError(str(greeting["error"]))
    if greeting.get("key") != door.key:
        raise DoorError(f"another reader answers at {door.address}", Remedy.CORRECT_ADDRESS)
    if not greeting.get("site_key"):
        raise DoorError("it is not paired with a site", Remedy.ADD_DOOR)
    if greeting["site_key"] != site_key:
        raise ControlError("it obeys another key: this copy of the site may be from before a rekey")
    try:
        return bytes.fromhex(str(greeting.get("challenge")))
    except ValueError:
        raise ControlError("its greeting cannot be read") from None


class _Watched:
    """A door that stops taking bytes is given up, however long the gallery."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    def write(self, data: bytes, /) -> None:
        self._channel.allow(PATIENCE)
        self._channel.stdin.write(data)

    def flush(self) -> None:
        self._channel.stdin.flush()
