from datetime import date

import pytest

from tests.support.logbook import Logbook
from tools.services import doors, people


@pytest.fixture
def api(web):
    with web.actor() as actor:
        for name in "front", "a/b":
            doors.pair(actor, name, Logbook().key, replace=False)
        people.add(actor, "Ada", {}, namesake=False)
    return web.api("admin")


def test_a_group_is_made_changed_joined_and_removed(api):
    made = api.post("/api/groups", json={"name": "Night", "doors": ["a/b"]}).json()
    path = f"/api/groups/{made['id']}"
    assert api.put(f"{path}/members/Ada").status_code == 204
    change = {"name": "Late", "hours": "fri 22:00-06:00", "doors": ["front"]}
    changed = api.patch(path, json=change | {"version": made["version"]}).json()
    assert changed["hours"] == "Fri 22:00-24:00; Sat 00:00-06:00"
    assert (changed["name"], changed["doors"], changed["members"]) == ("Late", ["front"], 1)
    assert [one["name"] for one in api.get(f"{path}/members").json()["items"]] == ["Ada"]
    assert (
        api.patch(path, json={"name": "X", "version": made["version"]}).json()["error"] == "stale"
    )
    api.delete(f"{path}/members/Ada")
    assert api.get(path).json()["members"] == 0
    api.delete(path)
    assert [one["name"] for one in api.get("/api/groups").json()["items"]] == ["everyone"]


def test_a_change_with_one_mistake_changes_nothing(api):
    assert api.post("/api/groups", json={"name": "A", "doors": ["nowhere"]}).status_code == 404
    made = api.post("/api/groups", json={"name": "A"}).json()
    change = {"name": "Everyone", "hours": "never", "doors": ["front"]}
    assert api.patch(f"/api/groups/{made['id']}", json=change).status_code == 409
    assert api.get(f"/api/groups/{made['id']}").json() == made


def test_a_form_that_comes_second_keeps_its_hours_and_shows_the_other_persons(web, api):
    made = api.post("/api/groups", json={"name": "A"}).json()
    path = f"/groups/{made['id']}"
    api.patch(f"/api{path}", json={"hours": "mon 8-9"})
    mine = {"name": "A", "hours": "Tue 10:05-11:00", "version": made["version"]}
    answer = web.submit(web.client("admin"), path, path, mine)
    assert answer.status_code == 409
    assert 'value="Tue 10:05-11:00"' in answer.text
    assert "Saved now: Mon 08:00-09:00" in answer.text


def test_reception_adds_a_member_by_name_and_takes_them_out(web, api):
    path = f"/groups/{api.post('/api/groups', json={'name': 'A'}).json()['id']}"
    client = web.client("reception")
    assert 'value="Adda"' in web.submit(client, path, f"{path}/join", {"who": "Adda"}).text
    assert "1 member<" in web.submit(client, path, f"{path}/join", {"who": "Ada"}).text
    assert "0 members" in web.submit(client, path, f"{path}/leave", {"who": "Ada"}).text


def test_holidays_by_hand_and_by_country(web, api):
    year, client = date.today().year + 1, web.client("admin")

    def listed(year):
        found = api.get("/api/holidays", params={"year": year}).json()["items"]
        return {one["day"][5:]: one["name"] for one in found}

    closure = {"day": f"{year}-08-03", "until": f"{year}-08-04", "name": "<b>Shut"}
    assert "&lt;b&gt;Shut" in web.submit(client, "/holidays", "/holidays", closure).text
    assert "Epiphany" in client.get("/holidays/country?country=DE&region=BY").text
    assert '"code" value="FR"' in client.get("/holidays/country?country=FR&region=BY").text
    assert listed(year) == {"08-03": "<b>Shut", "08-04": "<b>Shut"}

    web.submit(client, "/holidays/country", "/holidays/country", {"code": "DE-BY"})
    api.delete(f"/api/holidays/{year}-01-06", params={"every_year": True})
    api.delete(f"/api/holidays/{year}-12-25")
    assert {"01-06", "12-25"}.isdisjoint(listed(year))
    assert ("01-06" in listed(year + 1), "12-25" in listed(year + 1)) == (False, True)

    web.submit(client, "/holidays/country", "/holidays/country")
    assert api.get("/api/holiday-calendar").json() == {"code": None}
    assert list(listed(year)) == ["08-03", "08-04"]
