import pytest


@pytest.fixture
def upload(web, desk):
    """Returns the import's path and its first preview."""

    def run(text, name="staff.csv"):
        data = text.encode() if isinstance(text, str) else text
        job = web.finished(desk, desk.post("/api/imports", files={"file": (name, data)}))
        return f"/api/imports/{job['id']}", job["result"]

    return run


@pytest.fixture
def post(web, desk):
    return lambda path, **body: web.finished(desk, desk.post(path, json=body))


def everyone(client):
    return {one["name"]: one["status"] for one in client.get("/api/people").json()["items"]}


def test_questions_come_first_and_only_the_preview_that_was_seen_is_applied(
    desk, add, upload, post
):
    add("Bo Chen", staff_number="2")
    olga = add("Olga Rossi")[8:]
    path, first = upload("staff number;name;status\n1;Olga Rosi;Active\n2;Bo Chen;Zorp\n3;Cy;\n")
    assert [(one["topic"], one["subject"]) for one in first["questions"]] == [("status", "Zorp")]
    assert post(f"{path}/apply", revision=1)["state"] == "failed"
    (asked,) = post(f"{path}/answers", statuses={"Zorp": "revoked"})["result"]["questions"]
    assert [one["id"] for one in asked["candidates"]] == [olga]
    last = post(f"{path}/answers", rows={asked["subject"]: olga})["result"]
    assert (last["can_apply"], last["rows"], last["leavers"]) == (True, {"change": 2, "add": 1}, 1)
    assert [one["name"] for one in desk.get(f"{path}/rows?action=add").json()["items"]] == ["Cy"]
    assert post(f"{path}/apply", revision=1)["problem"]["error"] == "stale"
    assert everyone(desk) == {"Bo Chen": "active", "Olga Rossi": "active"}
    done = post(f"{path}/apply", revision=last["revision"])["result"]
    assert (done["added"], done["changed"], done["revoked"]) == (1, 1, 1)
    assert post(f"{path}/apply", revision=last["revision"])["state"] == "failed"
    assert everyone(desk) == {"Bo Chen": "revoked", "Cy": "active", "Olga Rosi": "active"}


def test_a_job_keeps_the_role_of_whoever_started_it(web, desk, add, upload):
    desk.post(f"/api{add('Olga Rossi', staff_number='1')}/revoke")
    path, preview = upload("staff number,name,card\n9,Olga Rossi,5\n")
    assert preview["rows"] == {"skip": 1}
    assert web.api("admin").get(path).status_code == 404


@pytest.mark.parametrize("data", [b"", b"\x00\xff" * 9, b"PK\x03\x04junk", b"a,b\n1,2\n"])
def test_a_file_that_cannot_be_read_says_why(upload, post, data):
    path, preview = upload(data)
    assert preview["obstacle"]
    assert post(f"{path}/apply", revision=1)["problem"]["status"] == 409


def test_the_page_asks_about_the_file_without_losing_it(web, desk, add):
    add("Bo Chen")
    rita, data = web.client("reception"), b"Who,Last day\nAda,01/02/2090\n"
    page = web.submit(rita, "/import", "/import", files={"file": ("staff.csv", data)})
    path = page.url.path

    def answer(**given):
        return web.submit(rita, path, f"{path}/answers", given).text

    assert "heading over the names" in page.text
    assert "How are dates" in answer(name_heading="Who")
    assert "2090-02-01" in answer(dates="dmy")
    assert "and will be revoked" in answer(revoke_missing="true")
    assert "Bo Chen" in rita.get(f"{path}?show=missing").text
    assert "Imported" in web.submit(rita, path, f"{path}/apply", {"revision": 4}).text
    assert everyone(desk) == {"Ada": "active", "Bo Chen": "revoked"}


def test_a_bad_row_stops_the_file_but_not_its_leavers(web, desk, add):
    add("Bo Chen", staff_number="2")
    rita, data = (
        web.client("reception"),
        b"staff number,name,card,status\n1,Ada,x,\n2,Bo Chen,,Left\n",
    )
    page = web.submit(rita, "/import", "/import", files={"file": ("staff.csv", data)})
    assert "x is not a card number" in page.text
    assert "who can still get in" in page.text
    path = page.url.path
    web.submit(rita, path, f"{path}/answers", {"leavers_only": "true"})
    web.submit(rita, path, f"{path}/apply", {"revision": 2})
    assert everyone(desk) == {"Bo Chen": "revoked"}


@pytest.mark.parametrize(("role", "status"), [("reception", "revoked"), ("admin", "active")])
def test_only_an_admins_answers_steer_later_imports(web, add, role, status):
    def run(client, **answers):
        file = {"file": ("staff.csv", b"staff number,name,status\n2,Bo Chen,Terminated\n")}
        path = f"/api/imports/{web.finished(client, client.post('/api/imports', files=file))['id']}"
        web.finished(client, client.post(f"{path}/answers", json=answers))
        web.finished(client, client.post(f"{path}/apply", json={"revision": 2}))
        return everyone(client)["Bo Chen"]

    add("Bo Chen", staff_number="2")
    assert run(web.api(role), statuses={"Terminated": "active"}) == "active"
    assert run(web.api("admin")) == status
