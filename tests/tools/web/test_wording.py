import pytest

from tests.support.logbook import Logbook
from tools.common.errors import Notice
from tools.services import doors
from tools.site.privacy import audit
from tools.web.core import rendering
from tools.web.core.problems import worded


@pytest.mark.parametrize(
    "text",
    ["front door takes no PIN", "staff.csv has no rows", "back door: it is offline", "de Vries is"],
)
def test_a_name_that_begins_a_message_stays_as_it_is(text):
    assert worded(Notice(text)).text == f"{text}."
    assert worded(Notice(f"the {text}")).text == f"The {text}."


def test_doors_are_listed_as_people_count(web):
    names = ["annex", "Door 2", "door 9", "Door 10", "Door ²"]
    with web.actor() as actor:
        for name in sorted(names):
            doors.pair(actor, name, Logbook().key, replace=False)
    desk = web.api("reception")
    listed = [one["name"] for one in desk.get("/api/doors").json()["items"]]
    assert [name for name in listed if name != names[-1]] == names[:-1]
    assert desk.post("/api/people", json={"name": "Ada"}).json()["doors"] == listed


def test_no_request_waits_for_a_template_to_be_compiled(web, monkeypatch):
    rendering._environment.cache_clear()
    with web.serving():
        monkeypatch.setattr(rendering._environment(), "compile", None)
        assert web.client("admin").get("/holidays").status_code == 200


def test_json_that_is_sent_as_a_form_is_told_how_to_send_it(web):
    as_curl_does = {"Content-Type": "application/x-www-form-urlencoded"}
    answer = web.api("admin").post("/api/people", content='{"name": "Ada"}', headers=as_curl_does)
    assert "application/json" in answer.json()["message"]


def test_the_audit_trail_shows_no_names_of_our_own_fields(web):
    with web.actor() as actor:
        audit.record(actor.store, "push", door="front_door", gallery=1, over=False)
        audit.record(actor.store, "people set", changed=["staff_number"])
    page = web.client("viewer").get("/audit").text
    assert all(words in page for words in ("front_door", "Changed: staff number"))
    assert not any(words in page for words in ("Gallery", "Over:"))
