"""The MQTT broker, through which Home Assistant sees the doors."""

from pydantic import BaseModel, Field

from tools.services.console import edits
from tools.services.live.mqtt import settings
from tools.services.live.mqtt.settings import Broker
from tools.web import may
from tools.web.core.routing import api_router
from tools.web.core.shapes import Body
from tools.web.core.visit import Visit

router = api_router("MQTT")


class BrokerChange(Body):
    host: str
    port: int = Field(1883, ge=1, le=65535)
    tls: bool = False
    username: str = ""
    password: str | None = Field(None, description="Unless it is given, it stays. Never shown.")
    names: bool = Field(False, description="Whether events say who it was.")
    unlock: bool = Field(False, description="Whether commands from the broker unlock doors.")
    version: str | None = Field(None, description="Refuse the change if this is out of date.")


class Mqtt(BaseModel):
    broker: Broker | None = Field(description="Null while MQTT is off.")
    connected: bool
    failure: str | None
    version: str

    @classmethod
    def of(cls, visit: Visit) -> "Mqtt":
        login = settings.login(visit.actor)
        connected, failure = visit.console.hub.bridge.state(login)
        broker = login.broker if login else None
        version = edits.version_of(broker)
        return cls(broker=broker, connected=connected, failure=failure, version=version)


@router.get("/mqtt")
def get_mqtt(visit: may.Configure) -> Mqtt:
    return Mqtt.of(visit)


@router.put("/mqtt")
def set_broker(visit: may.Configure, body: BrokerChange) -> Mqtt:
    actor, broker = visit.actor, Broker.model_validate(body, from_attributes=True)
    with edits.unchanged(actor, body.version, lambda: settings.broker(actor)):
        settings.set_broker(actor, broker, body.password)
    return Mqtt.of(visit)


@router.delete("/mqtt", status_code=204)
def turn_off(visit: may.Configure) -> None:
    """The doors are removed from the broker."""
    settings.turn_off(visit.actor)
