"""What is refused before a route runs, and how the server may be reached."""

import re
import ssl

import httpx
import pytest
from starlette.testclient import TestClient

from tests.support.tls import certificate
from tests.support.web import NAMES, PASSWORD
from tools.common.errors import InvalidError, Remedy
from tools.web.app import create_app
from tools.web.core.address import Address
from tools.web.core.rendering import FOLDER
from tools.web.core.routing import LARGEST_BODY, page_router
from tools.web.remedies import ADVICE
from tools.web.server import Server

TOKEN = {"name": "payroll", "role": "admin"}
LOGIN = {"name": NAMES["admin"], "password": PASSWORD}


def tokens(web):
    return web.client("admin").get("/api/tokens").json()["total"]


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("127.0.0.1:8470", 200),
        ("LOCALHOST:9000", 200),
        ("[::1]:8470", 200),
        ("other.invalid", 400),
        ("localhost.other.invalid", 400),
        ("[", 400),
    ],
)
def test_only_known_hosts_are_answered(web, host, status):
    assert web.client().get("/login", headers={"Host": host}).status_code == status


def test_a_request_with_a_session_needs_that_sessions_own_csrf_token(web):
    client, other = web.client("admin"), web.client("admin")
    own = client.headers.pop("X-CSRF-Token")
    for sent in {}, {"_csrf": other.headers["X-CSRF-Token"]}, {"_csrf": "é"}:
        assert client.post("/tokens", data=TOKEN | sent).status_code == 403
    assert client.post("/api/tokens", json=TOKEN).status_code == 403
    assert tokens(web) == 0
    client.post("/tokens", data=TOKEN | {"_csrf": own})
    assert tokens(web) == 1


@pytest.mark.parametrize("origin", ["http://other.invalid", "http://localhost:81", "null"])
def test_another_site_cannot_even_sign_someone_in(web, origin):
    web.account("admin")
    assert web.client().post("/login", data=LOGIN, headers={"Origin": origin}).status_code == 403


def test_a_body_past_the_limit_is_refused_with_or_without_a_length(web):
    api, headers = web.api("admin"), {"Content-Type": "application/json"}
    for body in b" " * (LARGEST_BODY + 1), iter([b" " * LARGEST_BODY, b" "]):
        answer = api.post("/api/tokens", content=body, headers=headers)
        assert (answer.status_code, answer.json()["error"]) == (413, "too_large")
    page = web.client("admin").post("/tokens", data={"name": "x" * LARGEST_BODY})
    assert (page.status_code, "more than the console takes" in page.text) == (413, True)


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"{",
        b"[]",
        b"\xff",
        b'{"name": "\\ud800", "role": "admin"}',
        b'{"\\ud800": 1}',
        b"[" * 10**5,
    ],
    ids=lambda body: ascii(body[:20]),
)
def test_broken_json_gets_a_problem_that_names_the_cause(web, body):
    headers = {"Content-Type": "application/json"}
    answer = web.api("admin").post("/api/tokens", content=body, headers=headers)
    assert answer.status_code in (400, 422)
    assert answer.json()["message"]


def test_a_misspelt_key_is_named(web):
    answer = web.api("admin").post("/api/tokens", json={"name": "a", "rol": "viewer"})
    assert set(answer.json()["fields"]) == {"rol", "role"}


def test_an_unexpected_error_is_logged_and_not_shown(web, monkeypatch, caplog):
    monkeypatch.setattr("tools.services.console.tokens.every_token", lambda _: {}["a secret"])
    for path in "/tokens", "/api/tokens":
        answer = web.client("admin").get(path)
        assert (answer.status_code, "a secret" in answer.text) == (500, False)
    assert "a secret" in caplog.text


def test_every_answer_has_a_strict_policy_and_no_page_is_cached(web):
    for path, caching in (
        ("/login", "no-store"),
        ("/none", "no-store"),
        ("/static/console.js", "no-cache"),
    ):
        headers = web.client().get(path).headers
        assert headers["Content-Security-Policy"].startswith("default-src 'self';")
        assert headers["Cache-Control"] == caching


def test_a_route_that_does_not_say_who_may_use_it_cannot_be_made():
    with pytest.raises(TypeError, match=r"tools\.web\.may"):
        page_router().get("/open")(lambda: "")


def test_no_template_turns_escaping_off_or_names_a_missing_icon():
    icons = set(re.findall(r'id="([\w-]+)"', (FOLDER / "static/icons.svg").read_text("utf-8")))
    for path in (FOLDER / "templates").rglob("*.html"):
        text = path.read_text("utf-8")
        assert not re.search(r"\|\s*safe\b|autoescape", text), path
        assert set(re.findall(r'\b(?:icon|empty)\("([\w-]+)"[,)]', text)) <= icons, path


def test_the_consoles_advice_names_no_command():
    assert set(ADVICE) == set(Remedy)
    assert [one.text for one in ADVICE.values() if re.search("`|--", one.text or "")] == []


@pytest.mark.parametrize(
    "given",
    [
        {"listen": "0.0.0.0"},
        {"listen": "::", "url": "https://doors.invalid"},
        {"listen": "0.0.0.0", "proxy": "192.0.2.1"},
        {"proxy": "127.0.0.1", "url": "http://doors.invalid"},
        {"proxy": "127.0.0.1", "url": "https://doors.invalid/console"},
        {"proxy": "*", "url": "https://doors.invalid"},
        {"listen": "doors.invalid"},
    ],
    ids=str,
)
def test_an_address_that_is_not_safe_or_not_whole_is_refused(given):
    with pytest.raises(InvalidError):
        Address(**given)


def test_behind_a_proxy_only_the_proxy_is_served_and_believed(web):
    """Nothing listens here: the addresses are only what the application is told."""
    web.account("admin")
    web.console.address = Address("0.0.0.0", url="https://Doors.invalid:443/", proxy="192.0.2.1")
    app = create_app(web.console)

    def log_in(peer, claimed, **typed):
        client = TestClient(app, "http://doors.invalid", client=(peer, 1), follow_redirects=False)
        headers = {"X-Forwarded-For": claimed, "Origin": "https://doors.invalid"}
        return client.post("/login", data=LOGIN | typed, headers=headers)

    assert log_in("192.0.2.2", "192.0.2.1").status_code == 403
    for peer in "192.0.2.1", "127.0.0.1":
        for number in range(5):
            log_in(peer, f"192.0.2.{100 + number}, 192.0.2.7", password="wrong")
    assert log_in("192.0.2.1", "192.0.2.7").status_code == 429
    assert log_in("127.0.0.1", "192.0.2.8").status_code == 429
    assert re.match("__Host-.*; Secure", log_in("192.0.2.1", "192.0.2.8").headers["set-cookie"])


def test_it_serves_tls_with_a_secure_cookie(web, tmp_path):
    web.account("admin")
    web.console.address = Address(port=0, certificate=(file := certificate(tmp_path / "tls.pem")))
    with web.serving() as server:
        assert server.setup_link is None
        trusting = ssl.create_default_context(cafile=file)
        with httpx.Client(base_url=web.url, verify=trusting, trust_env=False) as client:
            assert "Secure" in client.post("/login", data=LOGIN).headers["set-cookie"]
            assert client.get("/api/me").json()["role"] == "admin"
            gone = client.post("/logout", headers={"X-CSRF-Token": csrf_of(client)})
            assert "Secure" in gone.headers["set-cookie"]


def csrf_of(client):
    return re.search(r'name="csrf" content="([^"]+)"', client.get("/account").text)[1]


def test_a_key_of_another_certificate_is_named(web, tmp_path):
    files = {name: certificate(tmp_path / name) for name in ("certificate", "key")}
    web.console.address = Address(port=0, **files)
    with pytest.raises(InvalidError, match="not a matching pair"):
        Server(web.console)
