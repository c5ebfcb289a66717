import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from device.formats.keys import show_key
from device.formats.rules import Mode
from tools.services import doors
from tools.site.doors import rules


@pytest.fixture
def desk(web):
    return web.api("reception")


@pytest.fixture
def add(desk):
    """Adds a person, and returns their path without /api."""

    def run(name, **fields):
        response = desk.post("/api/people", json={"name": name, **fields})
        assert response.status_code == 201, response.text
        return f"/people/{response.json()['id']}"

    return run


@pytest.fixture
def front(web):
    """A door with no network, which takes a palm, a card or a PIN."""
    with web.actor() as actor:
        key = show_key(X25519PrivateKey.generate().public_key())
        door, _ = doors.pair(actor, "front", key, replace=False)
        rules.change(actor.store, door.id, mode=Mode.ANY)
    return door
