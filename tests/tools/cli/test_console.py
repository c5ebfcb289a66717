"""`palmgate serve`, `account` and `token`."""

import re
import signal
import socket
import subprocess
import sys

import httpx
import pytest

from tools.common.errors import NotFoundError
from tools.common.progress import Feedback
from tools.services.actor import open_site
from tools.services.console import accounts, tokens


def test_serve_prints_the_first_admins_link_takes_a_token_and_stops_cleanly(palmgate):
    token = palmgate("token", "add", "payroll", "--role", "viewer").out.split()[-1]
    command = [sys.executable, "-m", "tools.cli", "serve", "--port", "0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            link = next(line.strip() for line in server.stdout if "/setup/" in line)
            origin = re.match(r"http://127\.0\.0\.1:\d+", link)[0]
            second = subprocess.run(command, capture_output=True, text=True)
            assert (second.stdout, "another server" in second.stderr) == ("", True)
            with httpx.Client(base_url=origin, trust_env=False, timeout=60) as client:
                assert "first admin" in client.get(link).text
                client.headers["Authorization"] = f"Bearer {token}"
                assert client.get("/api/me").json()["role"] == "viewer"
                palmgate("token", "remove", "PAYROLL")
                assert client.get("/api/me").status_code == 401
        finally:
            server.send_signal(signal.SIGTERM)
        assert (server.wait(60), server.stderr.read()) == (0, "")


def test_serve_refuses_a_network_without_tls_and_a_port_that_is_taken(palmgate):
    assert "--tls-cert" in palmgate("serve", "--listen", "0.0.0.0", status=2).err
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = palmgate("serve", "--port", taken.getsockname()[1], status=2)
    assert "already in use" in refused.err


def test_accounts_and_tokens_are_kept_and_audited(palmgate):
    assert "no accounts" in palmgate("account").out
    first = palmgate("account", "add", "grace", "--role", "viewer").out
    assert first.startswith("/welcome/")
    assert palmgate("account", "reset", "Grace").out != first
    palmgate("account", "role", "grace", "reception")
    assert palmgate("account", "--json").lines == [
        {"name": "grace", "role": "reception", "has_password": False}
    ]
    palmgate("account", "remove", "grace")
    palmgate("token", "add", "payroll", "--role", "admin")
    assert "already" in palmgate("token", "add", "Payroll", "--role", "viewer", status=2).err
    assert re.search(r"payroll +admin", palmgate("token").out)
    assert [entry["action"] for entry in palmgate("audit", "--json").lines][1:] == [
        *(f"account {verb}" for verb in ("add", "reset", "role", "remove")),
        "token add",
    ]


def test_the_list_of_commands_does_not_load_the_server():
    script = (
        "import sys, tools.cli.console.serve; assert not {'fastapi', 'uvicorn'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_a_restore_names_who_can_sign_in_again_and_revives_no_link(palmgate, tmp_path, monkeypatch):
    monkeypatch.setenv("PALMGATE_PASSPHRASE", "crème brûlée at noon")
    token = palmgate("token", "add", "payroll", "--role", "viewer").out.split()[-1]
    link = palmgate("account", "add", "grace", "--role", "admin").out.split("/")[-1].strip()
    palmgate("backup", tmp_path / "site.backup")
    said = palmgate("restore", tmp_path / "site.backup", tmp_path / "restored").err
    assert all(words in said for words in ("then: grace.", "then: payroll.", "token remove"))
    with open_site(palmgate.site, "test", Feedback()) as actor:
        assert accounts.by_link(actor, link).name == "grace"
    with open_site(tmp_path / "restored", "test", Feedback()) as actor:
        assert tokens.authenticate(actor, token)
        with pytest.raises(NotFoundError):
            accounts.by_link(actor, link)
