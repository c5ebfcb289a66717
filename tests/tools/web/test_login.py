"""Signing in, links, and the end of sessions."""

import re
import time
from datetime import timedelta

import pytest
import time_machine

from tests.support.web import NAMES, PASSWORD
from tools.common.roles import Role
from tools.services.console import accounts
from tools.web.core import sessions

ADMIN = NAMES[Role.ADMIN]
NEW = {"password": "quite another phrase", "again": "quite another phrase"}


def log_in(web, client, name=ADMIN, password=PASSWORD, page="/login"):
    return web.submit(client, page, page, {"name": name, "password": password})


def is_signed_in(client):
    return client.get("/api/me").status_code == 200


def test_the_first_admins_link_works_once(web):
    link, client = f"/setup/{web.console.setup_secret}", web.client()
    assert client.post("/setup/guess", data={"name": "Eve"} | NEW).status_code == 404
    web.submit(client, link, link, {"name": "Grace"} | NEW)
    assert client.get("/api/me").json()["role"] == "admin"
    assert web.client().post(link, data={"name": "Eve"} | NEW).status_code == 404
    assert {one["operator"] for one in client.get("/api/audit").json()["items"]} == {
        "test",
        "Grace",
    }


def test_the_first_admins_link_ends_when_an_admin_is_made_another_way(web):
    web.account("admin")
    link = f"/setup/{web.console.setup_secret}"
    assert web.client().post(link, data={"name": "Eve"} | NEW).status_code == 404


@pytest.mark.parametrize(
    ("password", "cause"),
    [("short", "12 to 200"), ("a" * 20, "too easy"), ("Grace Hopper", "easy")],
)
def test_a_poor_password_is_refused_and_never_sent_back(web, password, cause):
    link = f"/setup/{web.console.setup_secret}"
    typed = {"name": "grace hopper", "password": password, "again": password}
    page = web.submit(web.client(), link, link, typed)
    assert (page.status_code, cause in page.text) == (422, True)
    assert 'value="grace hopper"' in page.text
    assert f'"{password}"' not in page.text


def test_an_invitation_works_once_and_expires(web):
    admin = web.api("admin")
    first, second = (
        admin.post("/api/accounts", json={"name": name, "role": "viewer"}).json()["link"]
        for name in ("Ada", "Bo")
    )
    first, second = (link[link.index("/welcome") :] for link in (first, second))
    assert log_in(web, web.client(), "Ada", "anything at all").status_code == 422
    (client := web.client()).post(first, data=NEW)
    assert client.get("/api/me").json()["name"] == "Ada"
    assert web.client().post(first, data=NEW).status_code == 404
    with time_machine.travel(time.time() + timedelta(accounts.LINK_DAYS, 1).total_seconds()):
        assert web.client().post(second, data=NEW).status_code == 404


def test_a_login_leads_to_the_page_that_was_wanted(web):
    web.account("admin")
    login = (client := web.client()).get("/audit?door=front").url
    page = log_in(web, client, " alice  ADMIN", page=login.raw_path.decode())
    assert page.url.raw_path == b"/audit?door=front"
    assert re.search(r"HttpOnly;.* SameSite=lax", page.history[0].headers["set-cookie"])


@pytest.mark.parametrize("elsewhere", ["//localhost:9", "/\\localhost:9", "http://localhost:9"])
def test_a_login_never_leads_to_another_site(web, elsewhere):
    web.account("admin")
    typed, asked = {"name": ADMIN, "password": PASSWORD}, {"next": elsewhere}
    answer = web.client().post("/login", params=asked, data=typed, follow_redirects=False)
    assert answer.headers["location"] == "/"


def test_a_password_is_the_same_however_a_keyboard_writes_its_accents(web):
    with web.actor() as actor:
        accounts.add_first_admin(actor, "Zoë", "cr\u00e8me br\u00fbl\u00e9e pour deux")
        assert accounts.authenticate(actor, "zoë", "cre\u0300me bru\u0302le\u0301e pour deux")


@pytest.mark.parametrize("name", [ADMIN, "nobody"])
def test_logins_are_limited_alike_whether_or_not_the_account_exists(web, name):
    web.account("admin")
    client = web.client()
    assert [log_in(web, client, name, "wrong").status_code for _ in range(5)] == [422] * 5
    refused = log_in(web, client, name.upper())
    assert (refused.status_code, "try again in 15 min" in refused.text) == (429, True)
    web.console.logins.clock = lambda: time.monotonic() + sessions.WINDOW
    log_in(web, client)
    assert is_signed_in(client)


def test_guessing_is_limited_by_address_and_by_name_without_locking_others_out():
    limit = sessions.LoginLimit()
    for number in range(30):
        limit.attempt(f"name {number % 6}", "one")
    with pytest.raises(sessions.BusyError):
        limit.attempt("a new name", "one")
    for number in range(95):
        limit.attempt("name 0", f"address {number}")
    with pytest.raises(sessions.BusyError):
        limit.attempt("name 0", "a new address")
    limit.attempt("name 1", "a new address")


def test_a_session_ends_when_idle_and_at_last_even_in_use(web):
    now = [0]
    web.console.sessions.clock = lambda: now[0]
    idle, busy = web.client("viewer"), web.client("viewer")
    while now[0] < sessions.LONGEST:
        assert is_signed_in(busy)
        now[0] += sessions.IDLE - 1
        assert now[0] < sessions.IDLE or not is_signed_in(idle)
    assert not is_signed_in(busy)


def test_a_cookie_is_worthless_after_signing_out(web):
    client, copy = web.client("viewer"), web.client()
    copy.cookies = client.cookies
    assert is_signed_in(copy)
    assert client.post("/logout").url.path == "/login"
    assert not is_signed_in(copy)


@pytest.mark.parametrize("change", [accounts.reset, accounts.remove])
def test_a_change_made_by_a_command_ends_the_sessions(web, change):
    client = web.client("reception")
    with web.actor() as actor:
        change(actor, NAMES[Role.RECEPTION])
    assert not is_signed_in(client)
    assert log_in(web, client, NAMES[Role.RECEPTION]).status_code == 422


def test_a_new_password_needs_the_old_and_signs_out_everywhere_else(web):
    here, there = web.client("viewer"), web.client("viewer")
    assert here.post("/account/password", data={"current": "wrong"} | NEW).status_code == 422
    assert "is changed" in here.post("/account/password", data={"current": PASSWORD} | NEW).text
    assert (is_signed_in(here), is_signed_in(there)) == (True, False)


def test_no_secret_is_stored(web):
    web.account("admin")
    token = web.token("admin")
    with web.actor() as actor:
        _, link = accounts.add(actor, "Ada", Role.VIEWER)
        stored = actor.store.db.serialize()
    assert [one for one in (PASSWORD, token, link) if one.encode() in stored] == []
