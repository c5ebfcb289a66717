import json
import time

import pytest

from tests.support.live import Webhook
from tests.support.logbook import Logbook
from tests.support.rig import until
from tools.common.errors import ConflictError, InvalidError
from tools.common.names import show_id
from tools.common.progress import Feedback
from tools.logs.store import take_in
from tools.services import doors, erasure, people
from tools.services.actor import make_site, open_site
from tools.services.alerts import outbox, standing, targets
from tools.services.live import alerting
from tools.services.live.hub import Hub
from tools.site.privacy import audit

FORCED, OVER = "front: the door has been forced open.", "front: the forced door's alarm is over."


class Site:
    """A door whose log is written by hand, and one recipient."""

    def __init__(self, actor, hook):
        self.actor, self.hook, self.book = actor, hook, Logbook()
        self.door, _ = doors.pair(actor, "front", self.book.key, replace=False)
        standing.begin_watching(actor.store)
        self.target = targets.add(actor, "Guards", hook.address, None)

    def log(self, kind, ago=0, **fields):
        self.book.write(kind, time.time() - ago, **fields)
        take_in(self.actor.store, self.door, self.book.lines)

    def force(self, **how):
        for raised in (True, False):
            self.log("alarm", alarm="forced_open", raised=raised, **how)

    def show_print(self, person):
        self.log(
            "presentation", decision="refused", reason="print", candidates=[{"person": person}]
        )

    def review(self, **conditions):
        given = {(self.door.id, kind): holds for kind, holds in conditions.items()}
        standing.review(self.actor.store, {}, given)

    def sent(self):
        self.review()
        outbox.send(self.actor, self.target.id)
        lines, self.hook.messages = self.hook.lines, []
        return lines


@pytest.fixture
def site(tmp_path):
    make_site(tmp_path, "test")
    with open_site(tmp_path, "test", Feedback()) as actor, Webhook() as hook:
        yield Site(actor, hook)


def test_an_alert_is_sent_once_when_it_begins_and_once_when_it_clears(site):
    site.review(offline=True)
    site.review(offline=True)
    assert site.sent() == ["front: the reader is offline."]
    assert site.sent() == []  # as after a restart, while the door's state is not known
    site.review(offline=False)
    assert site.sent() == ["front: the reader is online again."]


def test_what_cannot_be_delivered_is_kept_and_retried_in_order(site, monkeypatch):
    monkeypatch.setattr(alerting, "FIRST_RETRY", 0.01)
    site.hook.status, sender = 503, alerting.Sender(site.actor.store.folder)
    site.force()
    site.review()
    until(lambda: sender.step(site.actor) or site.hook.refused > 1)
    failing = targets.find(site.actor, site.target.id)
    assert (failing.waiting, failing.failure) == (2, "the service answered with error 503")
    site.hook.status = 200
    until(lambda: sender.step(site.actor) or not targets.find(site.actor, site.target.id).waiting)
    assert site.hook.lines == [FORCED, OVER]
    assert site.hook.messages[0]["title"] == "Palmgate: Door forced at front, and 1 more"


def test_a_recipient_that_hangs_holds_up_no_other(site):
    with Webhook() as other:
        targets.add(site.actor, "Other", other.address, None)
        site.hook.gate.clear()
        site.review(offline=True)
        alerting.Sender(site.actor.store.folder).step(site.actor)
        until(lambda: other.lines)
    assert not site.hook.lines


def test_a_door_that_is_forced_again_and_again_does_not_flood(site, monkeypatch):
    for _ in range(30):
        site.force()
    assert site.sent() == [FORCED, OVER] * 3 + [FORCED]
    monkeypatch.setattr(standing, "QUIET", 0)
    assert site.sent() == [f"{OVER} It happened 27 times."]


def test_many_alerts_in_a_row_are_gathered_into_few_messages(site, monkeypatch):
    monkeypatch.setattr(alerting, "BURST", 1)
    sender = alerting.Sender(site.actor.store.folder)
    for kind in ("offline", "lockdown", "revocation"):
        site.review(**{kind: True})
        sender.step(site.actor)
        until(lambda: targets.find(site.actor, site.target.id).waiting < 3 and site.hook.lines)
    assert len(site.hook.messages) == 1
    monkeypatch.setattr(alerting, "PACE", 0.001)
    until(lambda: sender.step(site.actor) or len(site.hook.lines) == 3)
    assert len(site.hook.messages) == 2


def test_a_log_from_before_there_was_anyone_to_tell_raises_nothing(site):
    site.force(ago=3600)
    assert site.sent() == []


def test_names_are_left_out_unless_asked_for_and_an_erasure_reaches_the_queue(site, monkeypatch):
    ada, _ = people.add(site.actor, "Ada", {}, namesake=True)
    site.show_print(show_id(ada.id))
    site.show_print(show_id(ada.id))
    plain = "front: a print of a palm was shown, and refused"
    assert site.sent() == [f"{plain}."]
    monkeypatch.setattr(standing, "PRINTS_QUIET", 0)
    assert site.sent() == ["front: no more prints have been shown. It happened 2 times."]
    targets.change(site.actor, site.target.id, "Guards", None, None, names=True)
    site.show_print(show_id(ada.id))
    assert site.sent()[0] == f"{plain} (Ada)."
    site.show_print(show_id(ada.id))
    site.review()
    erasure.erase(site.actor, ada)
    assert site.sent()[0] == f"{plain}."


def test_a_recipient_gets_only_its_kinds_and_what_stands_when_it_is_added(site):
    site.review(offline=True, lockdown=True)
    site.target = targets.add(site.actor, "IT", site.hook.address, ["offline"])
    site.force()
    assert site.sent() == ["front: the reader is offline."]


def test_the_test_says_why_it_failed_and_the_address_is_never_shown(site, caplog):
    targets.send_test(site.actor, site.target.id)
    assert site.hook.messages[0]["title"] == "Palmgate: a test"
    site.hook.status = 403
    with pytest.raises(ConflictError, match="error 403") as failure:
        targets.send_test(site.actor, site.target.id)
    told = json.dumps(audit.entries(site.actor.store)), targets.every_target(site.actor)
    assert "s3cret" not in f"{told} {failure.value} {caplog.text}"


@pytest.mark.parametrize("address", ["", "guards", "nosuch://s3cret", "json://", "http://a\nb"])
def test_what_is_no_address_is_refused_without_being_repeated(site, address):
    with pytest.raises(InvalidError, match="not an address") as refusal:
        targets.add(site.actor, "Other", address, None)
    assert "s3cret" not in str(refusal.value)


def test_a_print_needs_attention_for_as_long_as_its_alert_stands(site, monkeypatch):
    def concerns():
        site.review()
        return [(one.kind, one.door) for one in Hub(site.actor.store.folder).attention(site.actor)]

    site.show_print(show_id(1))
    assert concerns() == [("print", "front")]
    monkeypatch.setattr(standing, "PRINTS_QUIET", 0)
    assert concerns() == []
