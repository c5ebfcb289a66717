import json
import time

from tests.support.browser import DESKTOP, PHONE, check
from tests.support.live import PASSWORD, USER, Mosquitto, Webhook
from tests.support.logbook import Logbook
from tests.support.rig import until
from tools.logs.store import take_in
from tools.services import doors
from tools.services.alerts.kinds import KINDS
from tools.services.console import tokens
from tools.site.privacy import audit, backup
from tools.web.api import live

ENDLESS = {"Accept": "text/event-stream"}


class Front:
    """A door whose events are stored by another process, as `logs pull` does."""

    def __init__(self, web, name="front"):
        self.web, self.book = web, Logbook()
        with web.actor() as actor:
            self.door, _ = doors.pair(actor, name, self.book.key, replace=False)

    def log(self, kind="hold_ended", **fields):
        self.book.write(kind, time.time(), **fields)
        with self.web.actor() as actor:
            take_in(actor.store, self.door, self.book.lines[-1:])


def messages(lines):
    message = {}
    for line in lines:
        name, _, value = line.partition(": ")
        if line:
            message[name] = value
        elif "event" in message:
            yield message["event"], message.get("id"), json.loads(message["data"])
            message = {}


def test_the_stream_gives_events_as_they_come_and_a_client_that_returns_misses_none(web):
    front = Front(web)
    front.log()
    with web.serving():
        client = web.api("viewer")
        with client.stream("GET", "/api/stream", headers=ENDLESS) as response:
            heard = messages(response.iter_lines())
            assert next(heard)[2]["door"] == "front"
            assert next(heard)[:2] == ("ready", "1")
            front.log("input", event="door_opened")
            _, id, event = next(one for one in heard if one[0] == "event")
        assert (event["door"], event["text"], event["event"]["seq"]) == ("front", "door opened", 2)
        front.log()
        front.log()
        missed = client.get("/api/stream", headers={"Last-Event-ID": id}).iter_lines()
        assert [data["event"]["seq"] for name, _, data in messages(missed) if name == "event"] == [
            3,
            4,
        ]


def test_a_stream_ends_when_its_token_is_removed(web, monkeypatch):
    monkeypatch.setattr(live, "CHECK", 0)
    with web.serving(), web.api("viewer").stream("GET", "/api/stream", headers=ENDLESS) as response:
        heard = messages(response.iter_lines())
        assert next(heard)[0] == "ready"
        with web.actor() as actor:
            tokens.remove(actor, "viewer 0")
        assert "event" not in [name for name, _, _ in heard]


def test_no_secret_is_shown_again_or_audited(web, tmp_path):
    (folder := tmp_path / "copies").mkdir()
    admin = web.api("admin")
    broker = {"host": "127.0.0.1", "port": 1, "username": USER, "password": PASSWORD}
    answers = [
        admin.post(
            "/api/alerts/recipients", json={"name": "A", "address": "json://127.0.0.1:1/s3cret"}
        ),
        admin.put("/api/mqtt", json=broker),
        admin.put(
            "/api/backups", json={"folder": str(folder), "passphrase": "a long s3cret phrase"}
        ),
    ]
    paths = "alerts", "alerts/recipients", "mqtt", "backups", "attention"
    answers += [admin.get(f"/api/{path}") for path in paths]
    answers += map(web.client("admin").get, ["/alerts", "/alerts/1", "/mqtt", "/backups"])
    assert all(answer.is_success for answer in answers)
    with web.actor() as actor:
        trail = json.dumps(audit.entries(actor.store))
    assert "s3cret" not in "".join([trail, *(answer.text for answer in answers)])


def test_two_admins_do_not_overwrite_each_other(web):
    admin, path = web.api("admin"), "/api/alerts/recipients"
    version = admin.post(path, json={"name": "A", "address": "json://127.0.0.1:1"}).json()[
        "version"
    ]
    assert admin.put(f"{path}/1", json={"name": "B", "version": version}).status_code == 200
    assert admin.put(f"{path}/1", json={"name": "C", "version": version}).status_code == 409
    assert admin.delete(f"{path}/1").status_code == 204
    assert admin.get(path).json()["items"] == []


def test_an_admin_sets_up_alerts_home_assistant_and_backups(web, browser, tmp_path, monkeypatch):
    monkeypatch.setattr(backup, "back_up", lambda _store, path, _passphrase: path.touch())
    front, name = Front(web, "<i>Front"), "<script>alert(1)</script>"
    with (
        Webhook() as hook,
        Mosquitto(tmp_path / "broker") as broker,
        web.serving(),
        browser.page(web, "admin", PHONE) as page,
    ):

        def fill(button, **fields):
            for field, text in fields.items():
                page.fill(f"[name={field}]", str(text))
            page.get_by_role("button", name=button).click()

        def look(text, picture):
            page.get_by_text(text).first.wait_for()
            check(page, picture)

        page.goto("/alerts")
        page.get_by_role("link", name="Add a recipient").click()
        fill("Add recipient", name=name, address="the guards")
        look("not an address", "alerts-new")
        fill("Add recipient", address=hook.address)
        fill("Send a test")
        page.get_by_text(f"The test was sent to {name}").wait_for()
        hook.status = 500
        front.log("alarm", alarm="forced_open", raised=True)
        until(lambda: hook.refused)
        look("error 500", "alerts")

        page.goto("/mqtt")
        fill("Connect", host="127.0.0.1", port=broker.port, username=USER, password=PASSWORD)
        look("Connected to 127.0.0.1", "mqtt")

        page.goto("/backups")
        phrase = "four words at least"
        fill("Start backing up", folder=tmp_path / "broker", passphrase=phrase, again="other")
        look("not the same", "backups-new")
        fill("Start backing up", passphrase=phrase, again=phrase)
        page.get_by_text("The last backup: Today").wait_for()

        page.set_viewport_size({"width": DESKTOP, "height": 800})
        page.goto("/alerts/1")
        check(page, "alerts-recipient")
        page.get_by_label("Door forced").uncheck()
        fill("Save")
        page.get_by_text(f"{len(KINDS) - 1} kinds of alert").wait_for()
