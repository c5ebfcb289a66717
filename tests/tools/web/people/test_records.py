import html
import io
import json
import re
from datetime import date, timedelta
from zipfile import ZipFile

from tests.support.logbook import Logbook
from tools.logs.store import take_in
from tools.services import doors, groups


def names(client, **query):
    return [one["name"] for one in client.get("/api/people", params=query).json()["items"]]


def test_a_name_is_enough_and_only_the_fields_that_are_sent_change(desk, add):
    ada = "/api" + add("Ada Lovelace")
    desk.patch(ada, json={"card": 1234, "last_day": "2090-01-31 17:00", "hours": "mon 8-18"})
    changed = desk.patch(ada, json={"card": None, "staff_number": "E7"}).json()
    assert (changed["name"], changed["card"], changed["staff_number"]) == (
        "Ada Lovelace",
        None,
        "E7",
    )
    assert (changed["last_day"], changed["hours"]) == ("2090-01-31 17:00", "Mon 08:00-18:00")
    for bad in {"name": "Ada King", "card": "12,345"}, {"name": ""}, {"first_day": "2091-01-01"}:
        assert desk.patch(ada, json=bad).status_code == 422
    assert desk.patch(ada, json={"name": "Ada King", "groups": ["None such"]}).status_code == 404
    assert desk.get(ada).json() == changed


def test_people_are_found_by_any_key_and_come_in_pages(web, desk, add):
    with web.actor() as actor:
        groups.add(actor, "Lab", None)
    add("Eve Adams", card=77, groups=["Lab"])
    add("Émile Müller", staff_number="E12", last_day="2001-01-01")
    desk.post(f"/api{add('Bo Chen')}/revoke")
    assert names(desk) == ["Bo Chen", "Émile Müller", "Eve Adams"]
    assert names(desk, offset=1, limit=1) == ["Émile Müller"]
    for text in "mull", "e12", "Emile Mueller":
        assert names(desk, q=text) == ["Émile Müller"]
    for query in {"q": "77"}, {"group": "lab"}, {"status": "active"}, {"status": "without_palm"}:
        assert names(desk, **query) == ["Eve Adams"]
    assert (names(desk, status="expired"), names(desk, status="revoked")) == (
        ["Émile Müller"],
        ["Bo Chen"],
    )
    assert names(desk, q="77", status="revoked") == names(desk, q="9" * 40) == []


def test_a_near_name_is_a_question_and_what_was_typed_stays(web, desk, add):
    olga, rita = add("Olga Rossi"), web.client("reception")
    typed = {"name": "Olga Rosi", "card": "4711"}
    asked = web.submit(rita, "/people/new", "/people/new", typed)
    assert asked.status_code == 409
    assert f'href="{olga}"' in asked.text
    assert 'value="4711"' in asked.text
    assert (
        "is added" in web.submit(rita, "/people/new", "/people/new", typed | {"namesake": 1}).text
    )
    assert names(desk) == ["Olga Rosi", "Olga Rossi"]


def test_two_edits_of_one_person_do_not_overwrite_each_other(web, desk, add):
    ada, rita = add("Ada"), web.client("reception")
    seen = desk.get(f"/api{ada}").json()["version"]
    desk.post(f"/api{ada}/pin")  # which no edit could overwrite
    assert desk.patch(f"/api{ada}", json={"card": 5, "version": seen}).status_code == 200
    late = web.submit(
        rita, f"{ada}/edit", f"{ada}/edit", {"name": "Ada King", "card": "", "version": seen}
    )
    assert late.status_code == 409
    assert "Saved now: 5" in late.text
    assert 'value="Ada King"' in late.text
    assert desk.get(f"/api{ada}").json()["card"] == 5


def test_saving_the_form_as_it_came_changes_nothing(web, desk, add):
    ends = {"first_day": "2020-01-01 08:30", "last_day": "2090-01-31"}
    ada = add("Ada", card=0, hours="never", consent="2020-01-01", unlock_seconds=9, **ends)
    before, rita = desk.get(f"/api{ada}").json(), web.client("reception")
    shown = dict(
        re.findall(r'<input[^>]* name="(\w+)"[^>]* value="([^"]*)"', rita.get(f"{ada}/edit").text)
    )
    assert "Saved." in rita.post(f"{ada}/edit", data=shown).text
    assert desk.get(f"/api{ada}").json() == before


def test_a_revocation_says_where_it_is_not_in_force_and_only_an_admin_undoes_it(
    web, desk, add, front
):
    ada, admin = add("Ada Lovelace", card=5), web.api("admin")
    reach = desk.post(f"/api{ada}/revoke").json()
    assert (reach["in_force_at"], reach["may_admit_at"]) == ([], ["front"])
    assert "remove card 5" in reach["warnings"][0]
    assert "not yet in force at front" in web.client("viewer").get(ada).text
    again = {"name": "Ada Lovelace", "namesake": True}
    assert desk.post("/api/people", json=again).status_code == 403
    assert desk.post("/api/visitors", json=again | {"doors": ["front"]}).status_code == 403
    assert desk.patch(f"/api{ada}", json={"card": None}).status_code == 403
    assert desk.post(f"/api{ada}/pin").status_code == 409
    assert admin.post(f"/api{ada}/reinstate").json()["status"] == "active"


def test_an_erasure_names_who_has_downloaded_a_copy_and_leaves_no_name(web, desk, add):
    ada, admin = add("Ada Lovelace"), web.api("admin")
    add("=cmd|calc")
    assert "'=cmd|calc" in desk.get("/api/people.csv").text
    with ZipFile(io.BytesIO(admin.get(f"/api{ada}/data").content)) as archive:
        assert json.loads(archive.read("person.json"))["name"] == "Ada Lovelace"
    upload = desk.post("/api/imports", files={"file": ("a.csv", b"name\nAda Lovelace\n")})
    draft = web.finished(desk, upload)["id"]
    assert {(one["kind"], one["place"]) for one in admin.delete(f"/api{ada}").json()["copies"]} == {
        ("people export", "a download by token:reception 0"),
        ("personal data export", "a download by token:admin 1"),
    }
    assert desk.get(f"/api{ada}").status_code == 404
    assert desk.get(f"/api/imports/{draft}/rows").status_code == 404
    assert all(b"Lovelace" not in file.read_bytes() for file in web.folder.glob("site.db*"))


def test_why_names_the_rule_that_decides(web, desk, add, front):
    ada = add("Ada", card=5, hours="mon 8-18")

    def ask(at):
        return desk.get(f"/api{ada}/why", params={"door": "front", "at": at})

    assert ask("2030-01-07 09:00").json()["by"] == ["card"]
    assert ask("2030-01-07 19:00").json()["reason"] == "outside_hours"
    assert ask("2030-01-07").status_code == 422
    viewer = web.client("viewer")
    assert "outside their hours" in viewer.get(f"{ada}/why?at=2030-01-07T19:00").text
    assert "No door is called back" in viewer.get(f"{ada}/why?door=back").text


def test_a_refusal_in_the_log_leads_to_its_rule(web, add):
    book, ada = Logbook(), add("Ada", last_day="2001-01-01")
    book.write(decision="refused", reason="expired", person=ada.removeprefix("/people/"))
    with web.actor() as actor:
        take_in(actor.store, doors.pair(actor, "a & b/c", book.key, replace=False)[0], book.lines)
    viewer = web.client("viewer")
    link = re.search(r'href="([^"]+)">Why\?', viewer.get(ada).text)[1]
    assert "runs only until 2001-01-01" in viewer.get(html.unescape(link)).text


def test_a_visit_that_is_called_off_can_be_made_again(desk, add, front):
    day = date.today() + timedelta(3)
    asked = {"name": "Grace", "doors": ["front"], "first_day": f"{day} 13:00", "last_day": "17:00"}
    first = desk.post("/api/visitors", json=asked).json()
    assert (first["visitor"]["last_day"], len(first["pin"])) == (f"{day} 17:00", 6)
    ended = desk.post(f"/api/visitors/{first['visitor']['id']}/end").json()
    assert (ended["status"], ended["has_pin"]) == ("expired", False)
    assert desk.get("/api/visitors?status=active").json()["total"] == 0
    again = desk.post("/api/visitors", json=asked).json()["visitor"]
    assert (again["id"], again["status"]) == (ended["id"], "active")
    assert desk.post(f"/api/visitors/{add('Ada')[8:]}/end").status_code == 409
