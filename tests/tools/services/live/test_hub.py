import json
import signal
import subprocess
import sys
from datetime import date, timedelta

import pytest

from device.formats import control
from tests.support.live import Webhook
from tests.support.rig import until
from tools.common.errors import ConflictError, DoorError
from tools.fleet import kept_session, link, local
from tools.fleet.rounds import turn
from tools.services import doors, groups, logs, orders, people
from tools.services.alerts import targets
from tools.services.live import alerting, chores, pusher, workers
from tools.services.live.feed import Happening
from tools.services.live.hub import Hub
from tools.site.doors import lockdowns
from tools.site.people import revocations


def stored(actor):
    return [line.encode() for (line,) in actor.store.db.execute("SELECT line FROM events")]


def kinds(hub, actor):
    return [concern.kind for concern in hub.attention(actor)]


def give(actor, order):
    return orders.give(actor, ["front"], order, lambda _: None)[0]


@pytest.fixture
def webhook(actor):
    with Webhook() as hook:
        target = targets.add(actor, "Guards", hook.address, None)
        yield hook
        targets.remove(actor, target.id)


def test_a_forced_door_is_shown_published_and_alerted(hub, actor, rig, webhook):
    heard = []
    with hub.subscribe(heard.append):
        rig.force()
        until(lambda: webhook.lines == ["front: the door has been forced open."])
        until(lambda: any(isinstance(one, Happening) and one.kind == "alarm" for one in heard))
    assert hub.door(actor, "front").status.door_open
    (concern,) = hub.attention(actor)
    assert (concern.kind, concern.door, concern.urgent) == ("forced_open", "front", True)
    rig.shut_and_clear()
    until(lambda: webhook.lines[1:] == ["front: the forced door's alarm is over."])
    assert not hub.attention(actor)


def test_what_happened_while_no_server_ran_is_stored_and_alerted_once(actor, rig, webhook):
    rig.force()
    until(lambda: rig.status()["alarms"])
    rig.shut_and_clear()
    with Hub(actor.store.folder):
        logs.pull(actor, None)  # a command races it for the same events
        until(lambda: len(webhook.lines) == 2 and not targets.every_target(actor)[0].waiting)
        until(lambda: stored(actor) == rig.lines())
    with Hub(actor.store.folder) as hub:
        until(lambda: hub.door(actor, "front").state == "locked")
    assert ["forced open" in line for line in webhook.lines] == [True, False]


def test_a_door_is_not_called_locked_while_it_is_released(hub, actor, monkeypatch):
    monkeypatch.setattr(kept_session, "HEARTBEAT", 600)
    give(actor, control.Unlock())
    until(lambda: hub.door(actor, "front").state == "released")
    until(lambda: hub.door(actor, "front").state == "locked")


def test_a_change_that_nobody_pushes_reaches_the_door(hub, actor, rig):
    groups.drop(actor, "everyone", ["front"])
    until(lambda: rig.status()["gallery"]["people"] == 0)
    groups.admit(actor, "everyone", ["front"])
    until(lambda: rig.status()["gallery"]["people"] == 1)


@pytest.mark.parametrize(
    "steps", [("link.Link.install", "link.Link.install_part"), ("states.sync_state",)], ids=min
)
def test_a_push_that_keeps_failing_is_alerted(hub, actor, webhook, monkeypatch, steps):
    def fail(*_):
        raise DoorError("it cannot be done")

    monkeypatch.setitem(alerting.GRACE, "push", 0.2)
    monkeypatch.setattr(pusher, "FIRST_RETRY", 0.1)
    monkeypatch.setattr(workers, "AFTER_FAILURE", 0.1)
    with monkeypatch.context() as broken:
        for step in steps:
            broken.setattr(f"tools.fleet.{step}", fail)
        groups.drop(actor, "everyone", ["front"])
        until(lambda: webhook.lines)
    assert webhook.lines == ["front: the door answers, but has not taken the latest changes."]
    groups.admit(actor, "everyone", ["front"])
    until(lambda: webhook.lines[1:2] == ["front: the door has the latest changes."])


def test_a_revocation_does_not_wait_for_a_gallery(hub, actor, rig):
    people.add(actor, "Bob", {}, namesake=True)
    before, bob = rig.status()["revoked"], people.find(actor, "Bob")
    with turn(actor.store, "push"):  # as while a long one is being made
        groups.drop(actor, "everyone", ["front"])
        revocations.withdraw(actor.store, bob)
        until(lambda: rig.status()["revoked"] == before + 1)
        assert rig.status()["gallery"]["people"] == 1
        groups.admit(actor, "everyone", ["front"])
    until(lambda: not hub.attention(actor))


def test_a_revocation_needs_no_new_connection(hub, actor, rig, monkeypatch):
    for name, count in (("Di", rig.status()["revoked"] + 1), ("Ed", rig.status()["revoked"] + 2)):
        revocations.withdraw(actor.store, people.add(actor, name, {}, namesake=True)[0])
        until(lambda count=count: rig.status()["revoked"] == count)
        monkeypatch.setattr(local, "open_channel", None)


def test_a_door_that_returns_gets_its_lockdown_and_revocation_but_no_unlock(
    hub, actor, rig, webhook, monkeypatch
):
    monkeypatch.setattr(alerting, "GRACE", dict.fromkeys(alerting.GRACE, 0) | {"push": 600})
    people.add(actor, "Cy Leaver", {}, namesake=True)
    before, pulses = rig.status()["revoked"], len(rig.pulses())
    rig.kill()
    until(lambda: hub.door(actor, "front").state == "offline")
    assert give(actor, control.Unlock()).offline
    give(actor, control.Lockdown(on=True))
    revocations.withdraw(actor.store, people.find(actor, "Cy Leaver"))
    assert kinds(hub, actor) == ["lockdown", "revocation", "offline"]
    assert "Cy Leaver" in hub.attention(actor)[1].text
    until(lambda: len(webhook.lines) == 3)
    monkeypatch.setattr(kept_session, "LAST_RETRY", 0.2)
    rig.start()
    until(lambda: len(webhook.lines) == 6 and not hub.attention(actor))
    status = rig.status()
    assert (status["lockdown"], status["revoked"]) == (True, before + 1)
    assert not lockdowns.missed(actor.store, doors.find(actor, "front"))
    assert len(rig.pulses()) == pulses
    assert "Cy" not in json.dumps(webhook.messages)
    give(actor, control.Lockdown(on=False))
    until(lambda: stored(actor) == rig.lines())


def test_a_door_that_falls_silent_without_closing_is_noticed(actor, rig, monkeypatch):
    monkeypatch.setattr(kept_session, "HEARTBEAT", 0.1)
    monkeypatch.setattr(kept_session, "PATIENCE", 0.5)
    monkeypatch.setattr(link, "PATIENCE", 2)
    with Hub(actor.store.folder) as hub:
        until(lambda: hub.door(actor, "front").state == "locked")
        rig.process.send_signal(signal.SIGSTOP)
        try:
            until(lambda: hub.door(actor, "front").state == "offline")
            assert "did not answer in time" in hub.attention(actor)[-1].text
        finally:
            rig.process.send_signal(signal.SIGCONT)
        until(lambda: hub.door(actor, "front").state == "locked")


def test_a_command_that_holds_the_site_delays_no_news_of_an_alarm(hub, actor, rig):
    with actor.store.reopen() as command, command.writing():
        seen = rig.ask(control.ClearAlarms())["last_event"]  # which the session cannot store
        until(lambda: hub.door(actor, "front").status.last_event == seen)
        rig.force()
        until(lambda: kinds(hub, actor) == ["forced_open"])
    rig.shut_and_clear()
    until(lambda: stored(actor) == rig.lines())


def test_a_visitor_is_erased_when_the_time_has_come(actor, rig, monkeypatch):
    monkeypatch.setattr(chores, "FIRST", 0)
    people.add(actor, "Vi Sitor", {}, namesake=True)
    visitor = people.find(actor, "Vi Sitor")
    people.change(actor, visitor, {"last_day": date.today() - timedelta(60)})
    actor.store.db.execute("INSERT INTO visitors (person) VALUES (?)", (visitor.id,))
    actor.store.db.execute("DELETE FROM audit WHERE person = ?", (visitor.id,))  # long ago
    with Hub(actor.store.folder):
        until(lambda: not people.everyone(actor, text="Vi Sitor"))


def test_a_second_server_is_refused(hub, actor):
    with pytest.raises(ConflictError, match="another server"), Hub(actor.store.folder):
        pass


def test_the_command_follows_events_with_no_server(actor, rig):
    rig.ask(control.LockToday(on=False))
    options = "--follow", "--door", "front", "--kind", "command", "--last", "1"
    command = [sys.executable, "-m", "tools.cli", "--site", actor.store.folder, "logs", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as following:
        try:
            assert following.stdout.readline().endswith("front  command  -  back to the schedule\n")
            rig.force()
            until(lambda: rig.status()["alarms"])
            rig.shut_and_clear()
            assert following.stdout.readline().endswith("clear alarms\n")
        finally:
            following.terminate()


def test_a_command_knows_whether_a_server_will_push_its_change(hub, actor):
    assert doors.is_served(actor)
    hub.__exit__()
    assert not doors.is_served(actor)


def test_a_door_that_cannot_wait_for_events_is_polled(actor, rig, monkeypatch):
    class Unknown(control.Wait):  # as `wait` is to 0.2.0
        command: str = "unknown"

    monkeypatch.setattr(control, "Wait", Unknown)
    monkeypatch.setattr(kept_session, "POLL", 0.05)
    heard = []
    with Hub(actor.store.folder) as hub:
        until(lambda: hub.door(actor, "front").state == "locked")
        with hub.subscribe(heard.append):
            rig.ask(control.ClearAlarms())
            until(lambda: any(isinstance(one, Happening) for one in heard))
            until(lambda: stored(actor) == rig.lines())
    assert "offline" not in [one.view.state for one in heard if getattr(one, "view", None)]
