"""Doors that do not answer. Those that do are in test_demo.py."""

import pytest

from tests.support.logbook import Logbook
from tools.services import doors, groups
from tools.site.doors import lockdowns
from tools.site.doors.doors import set_socket
from tools.site.privacy import audit


@pytest.fixture
def door(web):
    with web.actor() as actor:
        door, _ = doors.pair(actor, "<i>front", Logbook().key, replace=False)
        groups.add(actor, "Staff", None)
        return set_socket(actor.store, door, web.folder / "nothing")


def test_a_site_with_nothing_in_it_says_so_on_every_page(web):
    client = web.client("viewer")
    for page, words in {
        "/": "No doors yet",
        "/groups": "Everyone is treated alike",
        "/holidays": "No holidays in",
        "/log": "Nothing has happened yet",
    }.items():
        assert words in client.get(page).text
    assert "no events to judge" in client.get("/api/report").json()["verdict"]
    assert client.post("/demo/doors/1").status_code == 404


def test_an_unlock_fails_for_a_door_that_is_offline(web, door):
    answer = web.api("reception").post(f"/api/doors/{door.id}/unlock")
    assert (answer.status_code, answer.json()["error"]) == (409, "door_offline")
    page = web.submit(web.client("reception"), "/", f"/doors/{door.id}/unlock").text
    assert "&lt;i&gt;front: it did not answer" in page
    with web.actor() as actor:
        last = audit.entries(actor.store)[-1]
    assert (last["operator"], last["details"]) == ("Rita Reception", {"done": False})


def test_a_lockdown_that_misses_a_door_is_kept_and_shown_until_it_is_lifted(web, door):
    page = web.submit(web.client("reception"), "/", "/lockdown").text
    assert "Not locked down: &lt;i&gt;front" in page
    assert "has not confirmed the lockdown" in page
    assert "lift-lockdown" not in page
    assert "lift-lockdown" in web.client("admin").get("/").text
    assert web.api("admin").delete(f"/api/doors/{door.id}/lockdown").json()["done"] is False
    with web.actor() as actor:
        assert not lockdowns.missed(actor.store, door)


def test_a_doors_rules_are_changed_but_not_over_someone_elses_change(web, door):
    api, path = web.api("admin"), f"/doors/{door.id}"
    first = api.get("/api/doors").json()["items"][0]["version"]
    api.put(f"/api{path}/schedule", json={"hours": "weekdays 9-17", "first_in": True})
    api.put(f"/api{path}/mode", json={"mode": "any", "hours": "sat 8-12"})
    client, form = web.client("admin"), {"name": "back", "admitted": ["Staff"], "version": first}
    refused = web.submit(client, path, f"{path}/access", form)
    assert (refused.status_code, "A palm, a card or a PIN" in refused.text) == (409, True)

    form["version"] = api.get(f"/api{path}").json()["version"]
    web.submit(client, path, f"{path}/access", form)
    assert (
        api.get(f"/api{path}").json().items()
        >= {
            "name": "back",
            "groups": ["Staff"],
            "schedule": "Mon,Tue,Wed,Thu,Fri 09:00-17:00",
            "first_in": True,
            "timed_modes": {"any": "Sat 08:00-12:00"},
        }.items()
    )
    assert api.put(f"/api{path}/schedule", json={"hours": "weekdays"}).status_code == 422
    assert "Save" not in web.client("viewer").get(path).text
