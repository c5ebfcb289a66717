import io
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from device.daemon.control.server import Caller
from device.daemon.control.sessions import SiteSessions
from device.daemon.state.folder import door_key
from device.formats import control, session, stick
from device.formats.control import ControlError
from device.formats.keys import show_key
from device.formats.messages import CutError, Payload, RefusalError, await_reply, send

OTHER = Ed25519PrivateKey.generate()


@pytest.fixture
def site(bench):
    return SiteSessions(door_key(bench.folder), bench.door.persistent_state, bench.answer)


@contextmanager
def speaking(site, key):
    """Yields a function that asks the door."""

    def serve():
        with suppress(ControlError, OSError), far, far.makefile("rwb") as stream:
            site.converse(stream, stream, lambda: False)

    def ask(request):
        send(orders, request.model_dump(mode="json"))
        return await_reply(replies)[0]

    near, far = socket.socketpair()
    (thread := threading.Thread(target=serve)).start()
    with near, near.makefile("rwb") as stream:
        context, secret = (
            session.LIVE + bytes.fromhex(await_reply(stream)[0]["challenge"]),
            bytes(32),
        )
        stream.write(session.invite(secret, context, key, site.key.public_key()))
        orders = session.Sealer(stream, session.derive(secret, session.ORDERS))
        replies = session.opened(stream, session.derive(secret, session.REPLIES))
        yield ask
    thread.join()


def test_only_the_paired_key_is_obeyed_and_it_cannot_pair(bench, site):
    with speaking(site, OTHER) as ask, pytest.raises((CutError, ConnectionError)):
        ask(control.Unlock())
    pair = control.Pair(site_key=show_key(OTHER.public_key()), replace=True)
    with speaking(site, bench.site) as ask:
        with pytest.raises(RefusalError, match="only be run on the door"):
            ask(pair)
        ask(control.Unlock())
        bench.ask(pair)
        with pytest.raises(RefusalError, match="paired with another key"):
            ask(control.Export())
    assert bench.unlocks == 1


def test_a_stick_cannot_unlock(bench, site):
    orders = stick.begin_bundle(bundle := io.BytesIO(), bench.site, site.key.public_key())
    send(orders, control.Unlock().model_dump())
    reply, _ = site.local(control.Stick(), Payload.of(bundle.getvalue()), Caller())
    assert (reply["refusals"], bench.unlocks) == (["unlock cannot come by stick"], 0)


def test_remote_loads_only_the_standard_library():
    script = "import sys, device.cli.main, device.cli.remote; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "tomllib" in loaded
    assert not {"pydantic", "cryptography", "numpy"} & set(loaded.split())
