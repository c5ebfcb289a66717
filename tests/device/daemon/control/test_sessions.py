import io
import itertools
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from device.daemon.control import sessions
from device.daemon.control.server import Caller
from device.daemon.control.sessions import SiteSessions
from device.daemon.state.folder import door_key
from device.formats import control, session, stick
from device.formats.keys import show_key
from device.formats.messages import CutError, Payload, RefusalError, await_reply, send
from tests.support.benched import converse

OTHER = Ed25519PrivateKey.generate()


@pytest.fixture
def site(bench):
    return SiteSessions(door_key(bench.folder), bench.door.persistent_state, bench.answer)


@contextmanager
def speaking(site, key):
    """Yields a function that asks the door."""

    def ask(request):
        send(orders, request.model_dump(mode="json"))
        return await_reply(replies)[0]

    near, far = socket.socketpair()
    (thread := threading.Thread(target=converse, args=[site, far])).start()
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


def test_an_order_that_comes_late_may_only_lock(bench, site, monkeypatch):
    minutes = itertools.count(0, 60)
    monkeypatch.setattr(sessions, "monotonic", lambda: next(minutes))
    with speaking(site, bench.site) as ask:
        for order in (control.Unlock(), control.HoldOpen(seconds=5), control.ClearAlarms()):
            with pytest.raises(RefusalError, match="came late"):
                ask(order)
        ask(control.Lockdown(on=True))
        with pytest.raises(RefusalError, match="came late"):
            ask(control.Lockdown(on=False))
    assert (bench.unlocks, bench.status()["lockdown"]) == (0, True)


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
