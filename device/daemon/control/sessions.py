"""Authenticates the paired site's requests, over ssh or from a stick. Neither is trusted."""

import io
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from time import monotonic

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from device.daemon.control.server import Answer, Caller, Converse, Handshake, exchange
from device.daemon.state.persistent_state import PersistentState
from device.formats import control, session, stick
from device.formats.chain import link_of
from device.formats.control import ControlError, Reply, Request
from device.formats.keys import parse_site_key, show_key
from device.formats.messages import Payload, Sink, Source, Tell, send

CHALLENGE_BYTES = 32
# Seconds from the door's last words to an order that opens it. A site waits at least 15 s, so an
# order that a stalled network delivers after the site has given up is refused.
FRESH = 10
# Only these do no harm when a stick is played again, next week or by whoever found it.
BY_STICK = control.Revocations, control.Install, control.Export, control.Status
BY_PARTS = control.ListHoldings, control.InstallPart
# All but those that change the door's site key, which are left to root.
LIVE = (
    *BY_STICK,
    *BY_PARTS,
    control.Wait,
    *(control.Members, control.Capture, control.SetTime, control.ClearAlarms, control.PairPanel),
    *(control.Unlock, control.HoldOpen, control.Lockdown, control.LockToday, control.PairKeypad),
)


@dataclass(frozen=True)
class SiteSessions:
    key: X25519PrivateKey  # the door's
    persistent_state: PersistentState
    answer: Answer

    def handshake(self) -> Handshake:
        """Challenge a new connection to prove that it is the site's."""
        paired, challenge = self.persistent_state.values.site_key, os.urandom(CHALLENGE_BYTES)
        door, greeting, greeted = show_key(self.key.public_key()), io.BytesIO(), monotonic()
        send(greeting, {"key": door, "site_key": paired, "challenge": challenge.hex()})

        def check(invitation: bytes) -> Converse:
            secret = session.accept(invitation, session.LIVE + challenge, _parse(paired), self.key)
            return partial(self._converse, secret, paired, greeted)

        return Handshake(check, greeting.getvalue(), session.INVITATION_BYTES)

    def _converse(
        self,
        secret: bytes,
        paired: str | None,
        spoke: float,
        source: Source,
        sink: Sink,
        gone: Callable[[], bool],
    ) -> None:
        """Serve a live session. It ends with a ControlError or an OSError."""
        orders = session.opened(source, session.derive(secret, session.ORDERS))
        replies = session.Sealer(sink, session.derive(secret, session.REPLIES))

        def key_changed() -> bool:
            return self.persistent_state.values.site_key != paired

        def answer(request: Request, payload: Payload, caller: Caller) -> Reply:
            if key_changed():
                raise ControlError("the door has been paired with another key")
            if not isinstance(request, LIVE):
                raise ControlError(f"{request.command} can only be run on the door, with sudo")
            if not _may_come_late(request) and (monotonic() - spoke > FRESH or gone()):
                raise ControlError("the order came late, and was not carried out: give it again")
            return self.answer(request, payload, caller)

        while True:
            exchange(orders, replies, lambda: gone() or key_changed(), answer)
            spoke = monotonic()

    def local(self, request: Request, payload: Payload, caller: Caller) -> Reply:
        """Answers the control socket."""
        if not isinstance(request, control.Stick):
            return self.answer(request, payload, caller)
        site, refusals = _parse(self.persistent_state.values.site_key), []
        orders, replies = stick.open_bundle(payload, _Interim(caller.tell), site, self.key)

        def answer(request: Request, payload: Payload, caller: Caller) -> Reply:
            try:
                return self._from_stick(request, payload, caller)
            except ControlError as error:
                refusals.append(str(error))
                raise

        while orders.peek(1):
            exchange(orders, replies, caller.gone, answer)
        status, _ = self.answer(control.Status(), Payload.of(), caller)
        return status | {"refusals": refusals}, b""

    def _from_stick(self, request: Request, payload: Payload, caller: Caller) -> Reply:
        if not isinstance(request, BY_STICK) or getattr(request, "mend", False):
            raise ControlError(f"{request.command} cannot come by stick")
        reply, data = self.answer(request, payload, caller)
        while isinstance(request, control.Export) and data:  # the site cannot ask for each page
            caller.tell(reply, data)
            last = link_of(data.splitlines()[-1])
            assert last  # the log checks what it gives out
            reply, data = self.answer(control.Export(after=last.seq), Payload.of(), caller)
        return reply, data


def _may_come_late(request: Request) -> bool:
    """Whether it does no harm after the site has given up on it. A new request does not."""
    match request:
        case control.Lockdown(on=True) | control.LockToday(on=True) | control.HoldOpen(seconds=0):
            return True
    return isinstance(
        request, (*BY_STICK, *BY_PARTS, control.Wait, control.Members, control.Capture)
    )


def _parse(site_key: str | None) -> Ed25519PublicKey:
    if not site_key:
        raise ControlError("this door is not paired with a site")
    return parse_site_key(site_key)


class _Interim:
    """Sends what is written to it as interim replies."""

    def __init__(self, tell: Tell) -> None:
        self._tell = tell

    def write(self, data: bytes, /) -> None:
        self._tell({}, data)

    def flush(self) -> None:
        pass
