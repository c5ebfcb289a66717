"""The site's MQTT broker, and what it is trusted with."""

import re
import secrets

from pydantic import BaseModel, Field

from tools.common.errors import InvalidError
from tools.services.actor import Actor
from tools.site.db import settings
from tools.site.privacy import audit

NAME = "mqtt"
HOST = re.compile(
    r"(?!.{254})([\w-]{1,63}\.)*[\w-]{1,63}\.?|([\da-f]{0,4}:){2,7}[\da-f]{0,4}", re.ASCII | re.I
)
LONGEST = 1000  # characters of a user's name or a password


class Broker(BaseModel, frozen=True):
    """All but the password, which is never shown."""

    host: str
    port: int = 1883
    tls: bool = False
    username: str = ""
    names: bool = False  # whether events say who it was
    unlock: bool = False  # whether whoever can publish to the broker can unlock doors


class Login(BaseModel, frozen=True):
    broker: Broker
    password: str = Field(repr=False)
    site: str  # in every topic, so that two sites can share a broker


def broker(actor: Actor) -> Broker | None:
    found = login(actor)
    return found.broker if found else None


def login(actor: Actor) -> Login | None:
    return settings.load(actor.store, NAME, Login)


def set_broker(actor: Actor, wanted: Broker, password: str | None) -> Broker:
    """With no password the present one stays, unless it would then go somewhere else."""
    wanted = wanted.model_copy(update={"host": wanted.host.strip()})
    if not HOST.fullmatch(wanted.host):
        raise InvalidError("give the broker's name or address alone, such as homeassistant.local")
    if not 0 < wanted.port < 1 << 16:
        raise InvalidError("a port is a number from 1 to 65535")
    if any(
        len(text) > LONGEST or not text.isprintable() for text in (wanted.username, password or "")
    ):
        raise InvalidError(
            f"a user's name and a password are plain text of at most {LONGEST} letters"
        )
    if wanted.unlock and not wanted.username:
        raise InvalidError("unlocking needs a broker that asks for a user's name and a password")
    with (store := actor.store).writing():
        before = login(actor)
        if not password and wanted.username:
            if not before or _account(before.broker) != _account(wanted):
                raise InvalidError("give the password of this user at this broker")
            password = before.password
        fresh = secrets.token_hex(4)
        store.db.execute("INSERT OR IGNORE INTO settings VALUES ('mqtt_site', ?)", (fresh,))
        (site,) = store.db.execute("SELECT value FROM settings WHERE name = 'mqtt_site'").fetchone()
        settings.save(store, NAME, Login(broker=wanted, password=password or "", site=site))
        audit.record(store, "mqtt", on=True, **wanted.model_dump(exclude={"username"}))
    return wanted


def turn_off(actor: Actor) -> None:
    with (store := actor.store).writing():
        settings.save(store, NAME, None)
        audit.record(store, "mqtt", on=False)


def _account(broker: Broker) -> object:
    return broker.host, broker.port, broker.tls, broker.username
