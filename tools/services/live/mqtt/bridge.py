"""The server's connection to the broker."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from queue import SimpleQueue

from paho.mqtt.client import Client, MQTTMessage, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from device.formats import control
from tools.services import orders
from tools.services.actor import Actor
from tools.services.live.feed import Happening
from tools.services.live.mqtt import settings
from tools.services.live.mqtt.settings import Login
from tools.services.live.mqtt.topics import UNLOCK, Topics, event_payload
from tools.services.live.views import Connection, DoorChanged, DoorView
from tools.services.live.workers import Errands

OPERATOR = "MQTT"
KEEPALIVE = 10  # seconds. It also bounds how long a stalled connection can hold a command back.
FRESH_COMMAND = 2.0  # seconds within which the server acts on a command, or drops it
FRESH_EVENT = 600  # seconds: an automation should not act on what a returning door tells of
# Without `retainAsPublished` a broker hides that a command is retained from its present listeners.
COMMANDS = SubscribeOptions(
    qos=0, retainAsPublished=True, retainHandling=SubscribeOptions.RETAIN_DO_NOT_SEND
)

logger = logging.getLogger(__name__)


class Bridge:
    """`step` alone talks to the broker and to the site. Other threads leave it their news."""

    def __init__(
        self, folder: Path, views: Callable[[Actor], list[DoorView]], wake: Callable[[], None]
    ) -> None:
        self._views, self._wake, self._errands = views, wake, Errands(folder, OPERATOR)
        self._link: _Link | None = None
        self._happenings: SimpleQueue[Happening] = SimpleQueue()

    def state(self, login: Login | None) -> tuple[bool, str | None]:
        """Whether it is connected with these settings, and if that has failed, why."""
        if not (link := self._link) or link.login != login:
            return False, None
        return link.client.is_connected(), link.failure

    def hear(self, message: Happening | DoorChanged) -> None:
        if self._link and isinstance(message, Happening):
            self._happenings.put(message)
            self._wake()

    def step(self, actor: Actor) -> None:
        login = settings.login(actor)
        if self._link and self._link.login != login:
            self.close(withdraw=not login or login.broker.host != self._link.login.broker.host)
        if not login:
            return
        link = self._link = self._link or _Link(login, self._wake)
        views = self._views(actor)
        link.show(views)
        ids = {view.door.name: view.door.id for view in views}
        while not self._happenings.empty():
            one = self._happenings.get()
            if one.door in ids and time.time() - one.time.timestamp() < FRESH_EVENT:
                payload = event_payload(one, names=login.broker.names)
                link.tell(link.topics.of_door(ids[one.door], "event"), payload)
        while not link.commands.empty():
            self._obey(link, link.commands.get(), views)

    def close(self, *, withdraw: bool = False) -> None:
        """`withdraw` removes the doors from the broker, and so from Home Assistant."""
        link, self._link = self._link, None
        if link:
            link.close(withdraw=withdraw)

    def _obey(self, link: "_Link", command: MQTTMessage, views: list[DoorView]) -> None:
        """What cannot be done now is dropped: a door must never open later than it was asked to."""
        fresh = time.monotonic() - command.timestamp < FRESH_COMMAND
        if command.retain or command.payload != UNLOCK.encode() or not fresh:
            return
        for view in views:
            door, online = view.door, view.connection is Connection.ONLINE
            meant = command.topic == link.topics.of_door(door.id, "command")
            if meant and online and link.login.broker.unlock and not self._errands.busy(door.id):
                self._errands.start(door.id, partial(_unlock, door.name))


def _unlock(door: str, actor: Actor) -> None:
    (outcome,) = orders.give(actor, [door], control.Unlock(), lambda _: None)
    for remark in outcome.remarks:
        logger.warning("Unlocking %s by MQTT: %s", door, remark.text)


class _Link:
    """A client that connects again by itself, for as long as the settings stay the same."""

    def __init__(self, login: Login, wake: Callable[[], None]) -> None:
        self.login, self.topics, self._wake = login, Topics(login.site), wake
        self.failure: str | None = None
        self.commands: SimpleQueue[MQTTMessage] = SimpleQueue()
        self._found: SimpleQueue[str] = SimpleQueue()  # topics of ours that the broker had kept
        self._shown: dict[str, str] = {}
        self._connections = self._shown_to = 0
        broker = login.broker
        self.client = client = Client(CallbackAPIVersion.VERSION2, protocol=MQTTv5)
        if broker.username:
            client.username_pw_set(broker.username, login.password)
        if broker.tls:
            client.tls_set()
        client.will_set(self.topics.server, "offline", qos=1, retain=True)
        client.reconnect_delay_set(1, 15)
        client.on_connect = lambda _client, _data, _flags, reason, _more: self._connected(reason)
        client.on_connect_fail = lambda *_: self._failed(
            "it cannot be reached" + ", or its certificate is not trusted" * broker.tls
        )
        client.on_disconnect = lambda *_: self._failed(self.failure or "the connection was lost")
        client.on_message = lambda _client, _data, message: self._received(message)
        # A clean start, so that the broker keeps no command for the server while it is away.
        client.connect_async(broker.host, broker.port, KEEPALIVE, clean_start=True)
        client.loop_start()

    def show(self, views: list[DoorView]) -> None:
        """Publish what has changed, and remove what no longer belongs."""
        if not self.client.is_connected():
            return
        if self._shown_to != (connections := self._connections):
            self._shown, self._shown_to = dict.fromkeys(self._shown, ""), connections
        wanted = {self.topics.server: "online"}
        for view in views:
            wanted |= self.topics.retained(view, unlock=self.login.broker.unlock)
        while not self._found.empty():
            self._shown.setdefault(self._found.get(), "")
        for topic in [*wanted, *(self._shown.keys() - wanted.keys())]:
            if wanted.get(topic) != self._shown.get(topic):
                self.client.publish(topic, wanted.get(topic, ""), qos=1, retain=True)
        self._shown = wanted

    def tell(self, topic: str, payload: str) -> None:
        if self.client.is_connected():
            self.client.publish(topic, payload, qos=1)

    def close(self, *, withdraw: bool) -> None:
        last = dict.fromkeys(self._shown, "") if withdraw else {self.topics.server: "offline"}
        sent = [self.client.publish(topic, text, 1, retain=True) for topic, text in last.items()]
        with suppress(RuntimeError, IndexError):  # it is not connected
            sent[-1].wait_for_publish(2)
        self.client.disconnect()
        self.client.loop_stop()

    def _connected(self, reason: ReasonCode) -> None:
        if reason.is_failure:
            self._failed(f"it refused the connection ({reason})")
            return
        self.failure, topics = None, self.topics
        own = (
            topics.discovery("+", "+"),
            topics.of_door("+", "state"),
            topics.of_door("+", "status"),
        )
        wanted = [(topic, SubscribeOptions(noLocal=True)) for topic in own]
        wanted += [(topics.of_door("+", "command"), COMMANDS)] * self.login.broker.unlock
        self.client.subscribe(wanted)
        self._connections += 1
        self._wake()

    def _failed(self, why: str) -> None:
        self.failure = why

    def _received(self, message: MQTTMessage) -> None:
        if message.topic.endswith("/command"):
            self.commands.put(message)
        elif message.retain:
            self._found.put(message.topic)
        self._wake()
