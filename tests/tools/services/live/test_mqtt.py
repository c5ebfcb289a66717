import json
from datetime import datetime

import jinja2
import pytest

from tests.support.live import PASSWORD, USER, Mosquitto
from tests.support.rig import until
from tests.support.tls import certificate
from tools.common.errors import InvalidError
from tools.common.names import show_id
from tools.services import people
from tools.services.live import feed
from tools.services.live.hub import Hub
from tools.services.live.mqtt import settings
from tools.services.live.mqtt.settings import Broker
from tools.services.live.mqtt.topics import event_payload
from tools.site.privacy import audit


@pytest.fixture
def mosquitto(tmp_path, actor):
    with Mosquitto(tmp_path / "broker", certificate(tmp_path / "tls.pem")) as broker:
        yield broker
        settings.turn_off(actor)


def use(actor, mosquitto, password=PASSWORD, **options):
    broker = Broker(host="127.0.0.1", port=mosquitto.port, username=USER, **options)
    settings.set_broker(actor, broker, password)


def shown(listener, entity):
    """An entity's state, worked out from its discovery message as Home Assistant does."""
    if not (config := listener.last(f"_{entity}/config")):
        return None
    state = listener.last(config["state_topic"])
    return jinja2.Template(config["value_template"]).render(value_json=state)


def test_home_assistant_is_told_of_a_door_and_forgets_it_when_mqtt_is_turned_off(
    hub, actor, rig, mosquitto
):
    listener = mosquitto.listener()
    use(actor, mosquitto)
    entities = "state", "online", "contact", "forced_open"
    until(lambda: [shown(listener, one) for one in entities] == ["locked", "ON", "OFF", "OFF"])
    rig.force()
    until(lambda: [shown(listener, one) for one in entities] == ["locked", "ON", "ON", "ON"])
    until(lambda: '"event_type": "forced_open"' in "".join(listener.texts("/event")))
    rig.shut_and_clear()
    until(lambda: shown(listener, "forced_open") == "OFF")
    assert not listener.last("_unlock/config")
    settings.turn_off(actor)
    until(lambda: not any(listener.retained.values()))


def test_only_a_fresh_command_unlocks_and_only_where_the_site_allows_it(actor, rig, mosquitto):
    listener, before = mosquitto.listener(), len(rig.pulses())
    use(actor, mosquitto, unlock=True)
    command = f"palmgate/{settings.login(actor).site}/1/command"
    listener.publish(command, "UNLOCK", retain=True)
    listener.publish(command, "UNLOCK")  # while no server runs

    def settle():
        """By the time that the server has answered this, it has read all before it."""
        count = len(listener.texts("/event"))
        rig.shut_and_clear()
        until(lambda: len(listener.texts("/event")) > count)

    with Hub(actor.store.folder):
        assert until(lambda: listener.last("_unlock/config"))["command_topic"] == command
        until(lambda: shown(listener, "state") == "locked")
        listener.publish(command, "UNLOCK", retain=True)  # and while it listens
        listener.publish(command, "open sesame")
        settle()
        assert len(rig.pulses()) == before
        listener.publish(command, "UNLOCK")
        until(lambda: len(rig.pulses()) == before + 1)
        until(lambda: audit.entries(actor.store)[-1]["action"] == "door unlock")
        use(actor, mosquitto, None)
        until(lambda: not listener.last("_unlock/config"))
        listener.publish(command, "UNLOCK")
        settle()
    unlocks = [one for one in audit.entries(actor.store) if one["operator"] == "MQTT"]
    assert (len(unlocks), len(rig.pulses())) == (1, before + 1)
    until(lambda: not rig.status()["unlocked_for"])  # the next test may force the door


def test_a_broker_that_restarts_is_told_everything_again(hub, actor, mosquitto):
    use(actor, mosquitto)
    until(lambda: hub.bridge.state(settings.login(actor))[0])
    mosquitto.__exit__()
    until(lambda: [one.kind for one in hub.attention(actor)] == ["mqtt"])
    listener = mosquitto.__enter__().listener()
    until(lambda: shown(listener, "state") == "locked" and not hub.attention(actor))


def test_a_wrong_password_is_told_and_no_password_is_recorded(hub, actor, mosquitto):
    use(actor, mosquitto, "wrong-s3cret")
    assert "Not authorized" in until(lambda: hub.attention(actor))[0].text
    assert "s3cret" not in json.dumps(audit.entries(actor.store)) + repr(settings.login(actor))


def test_over_tls_only_a_trusted_certificate_for_that_name_will_do(
    hub, actor, mosquitto, tmp_path, monkeypatch
):
    def connect(host):
        broker = Broker(host=host, port=mosquitto.tls_port, tls=True, username=USER)
        settings.set_broker(actor, broker, PASSWORD)
        until(lambda: any(hub.bridge.state(settings.login(actor))))
        return hub.bridge.state(settings.login(actor))

    listener = mosquitto.listener()
    assert "not trusted" in connect("127.0.0.1")[1]
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "tls.pem"))
    assert "not trusted" in connect("localhost")[1]
    assert not listener.messages
    assert connect("127.0.0.1")[0]
    until(lambda: shown(listener, "state") == "locked")


def test_a_stored_password_is_not_sent_to_another_broker(actor, mosquitto):
    use(actor, mosquitto)
    with pytest.raises(InvalidError, match="give the password"):
        settings.set_broker(actor, Broker(host="127.0.0.1", port=1, username=USER), None)


@pytest.mark.parametrize(
    "wrong",
    [{"host": ""}, {"host": "mqtt://a"}, {"host": "a..b"}, {"port": 0}, {"unlock": True}],
    ids=str,
)
def test_settings_that_cannot_work_are_refused(actor, wrong):
    with pytest.raises(InvalidError):
        settings.set_broker(actor, Broker(**{"host": "127.0.0.1"} | wrong), None)


def test_an_event_says_who_only_where_the_site_allows_it(actor):
    id = show_id(people.find(actor, "Ada").id)
    event = {"id": "r-1", "person": id, "candidates": [{"person": id}], "reason": None}
    one = feed.Happening(
        1, "front", datetime.now(), "presentation", "granted", id, "Ada", "", event
    )
    assert json.loads(event_payload(one, names=True))["name"] == "Ada"
    assert not {id, "Ada"} & set(event_payload(one, names=False).split('"'))
