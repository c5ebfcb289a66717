"""Accounts, tokens and the audit trail, through the API and the pages."""

import re

from tools.services import erasure, people


def test_the_last_admin_stays_one(web):
    api, number = web.api("admin"), web.account("admin").id
    api.post("/api/accounts", json={"name": "Not yet signed in", "role": "admin"})
    assert api.delete(f"/api/accounts/{number}").status_code == 409
    refused = api.patch(f"/api/accounts/{number}", json={"role": "viewer"}).json()
    assert "only admin" in refused["message"]


def test_a_new_role_counts_at_once(web):
    client, number = web.client("reception"), web.account("reception").id
    assert client.get("/accounts").status_code == 403
    web.api("admin").patch(f"/api/accounts/{number}", json={"role": "admin"})
    assert client.get("/accounts").status_code == 200


def test_a_token_works_only_for_the_api_and_until_it_is_removed(web):
    admin, program = web.client("admin"), web.client()
    made = admin.post("/api/tokens", json={"name": "payroll", "role": "viewer"}).json()
    program.headers["Authorization"] = f"bearer {made['secret']}"
    assert program.get("/api/me").json()["name"] == "token:payroll"
    assert program.get("/audit").url.path == "/login"
    assert made["secret"] not in admin.get("/api/tokens").text + admin.get("/api/audit").text
    admin.delete(f"/api/tokens/{made['token']['id']}")
    assert program.get("/api/me").status_code == 401


def test_an_account_cannot_pass_for_a_token_or_for_another_account(web):
    api = web.api("admin")
    names = "token:payroll", "Ada", "ADA"
    added = [api.post("/api/accounts", json={"name": name, "role": "viewer"}) for name in names]
    assert [one.status_code for one in added] == [422, 201, 409]


def test_an_edit_of_what_someone_else_has_changed_is_refused_and_kept(web):
    client, page = web.client("admin"), f"/accounts/{web.account('viewer').id}"

    def version(shown):
        return re.search(r'name="version" value="(\w+)"', shown.text)[1]

    def save(seen, role="admin"):
        return web.submit(client, page, f"{page}/role", {"role": role, "version": seen})

    first = version(client.get(page))
    web.api("admin").patch(f"/api{page}", json={"role": "reception"})
    assert version(save(first, "no such role")) == first  # or the conflict would go unnoticed
    refused = save(first)
    assert (refused.status_code, web.account("viewer").role) == (409, "reception")
    assert 'value="admin" checked' in refused.text
    assert re.search(r"Reception\s+<small[^>]+>Saved now: chosen", refused.text)
    save(version(refused))
    assert web.account("viewer").role == "admin"


def test_the_audit_trail_is_paged_and_filtered_and_forgets_the_names_of_the_erased(web):
    with web.actor() as actor:
        added = [people.add(actor, f"<b>{name}", {}, namesake=True)[0] for name in "ABC"]
        erasure.erase(actor, added[0])
    (admin := web.client("admin")).post("/tokens", data={"name": "payroll", "role": "viewer"})

    def entries(**asked):
        return admin.get("/api/audit", params=asked).json()

    everything, second = entries(), entries(offset=2, limit=2)
    assert (second["items"], second["next_offset"]) == (everything["items"][2:4], 4)
    assert everything["next_offset"] is None
    assert [one["text"] for one in entries(operator="Alice Admin")["items"]] == ["Added a token"]
    assert [one["name"] for one in entries(person="<b>B")["items"]] == ["<b>B"]
    assert [entries(since=day)["total"] for day in ("0001-01-01", "9999-12-31")] == [
        everything["total"],
        0,
    ]
    page = admin.get("/audit?person=&door=&operator=&since=").text
    assert ("&lt;b&gt;B" in page, "&lt;b&gt;A" in page, "Erased (P-" in page) == (True, False, True)
    assert 'value="Nobody at all"' in admin.get("/audit?person=Nobody+at+all").text
    assert "/audit?limit=2&amp;offset=2" in admin.get("/audit?limit=2").text
