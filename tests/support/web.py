"""The console for tests: a client for each role, and a real server on a loopback port."""

import threading
import time
from contextlib import contextmanager
from functools import cache
from itertools import count
from pathlib import Path

import httpx
from starlette.testclient import TestClient

from tools.common.roles import Role
from tools.services.actor import make_site
from tools.services.console import accounts, tokens
from tools.web.app import create_app
from tools.web.core.address import Address
from tools.web.core.console import Console
from tools.web.server import Server

PASSWORD = "four unrelated words here"
NAMES = {Role.ADMIN: "Alice Admin", Role.RECEPTION: "Rita Reception", Role.VIEWER: "Victor Viewer"}


class Web:
    """A console on the site in `folder`, which is made if it is not there."""

    def __init__(self, folder):
        make_site(folder, "test")
        self.folder = folder
        self.console = Console(folder, Address(port=0))
        self.url = None  # while it is being served
        self._numbers = count()

    def actor(self):
        """`with web.actor() as actor:` for calling services beside the console."""
        return self.console.open_site("test")

    def account(self, role):
        with self.actor() as actor:
            if found := [one for one in accounts.every_account(actor) if one.name == NAMES[role]]:
                return found[0]
            _, secret = accounts.add(actor, NAMES[role], Role(role))
            return accounts.accept_link(actor, secret, PASSWORD)

    def token(self, role):
        with self.actor() as actor:
            return tokens.add(actor, f"{role} {next(self._numbers)}", Role(role))[1]

    def client(self, role=None):
        """Signed in as `role`, as a browser is. It follows redirects and passes the CSRF check."""
        client = self._client()
        if role:
            session, cookie = self.console.sessions.begin(self.account(role))
            client.cookies.set(self.console.cookie, cookie)
            client.headers["X-CSRF-Token"] = session.csrf
        return client

    def api(self, role):
        """A program with a token. The audit trail names the first admin token "token:admin 0"."""
        client = self._client()
        client.headers["Authorization"] = f"Bearer {self.token(role)}"
        return client

    def _client(self):
        if self.url:
            return httpx.Client(
                base_url=self.url, follow_redirects=True, trust_env=False, timeout=60
            )
        return TestClient(self.asgi, "http://localhost", client=("127.0.0.1", 1))

    async def asgi(self, scope, receive, send):
        """Making the application is slow, so all tests share one, which has nothing of a site."""
        application().state.console = self.console
        await application()(scope, receive, send)

    @contextmanager
    def serving(self):
        """Run the real server, with all that it starts. Clients made meanwhile talk to it."""
        server = Server(self.console)
        thread = threading.Thread(target=server.run, daemon=True)
        thread.start()
        while not server.started:
            assert thread.is_alive(), "the server did not start"
            time.sleep(0.01)
        self.url = self.console.address.origin
        try:
            yield server
        finally:
            self.url = None
            server.stop()
            thread.join()

    def finished(self, client, response):
        """The job that an API call has started, once it has ended."""
        assert response.status_code == 202, response.text
        self.console.jobs.wait(120)
        return client.get(f"/api/jobs/{response.json()['id']}").json()

    def submit(self, client, page, action, data=None, files=None, key=""):
        """Send a form as the page at `page` would, and wait for any job that it starts."""
        hidden = {"_page": page, "_form": f"{action}#{key}"}
        response = client.post(action, data=hidden | (data or {}), files=files)
        if response.url.path.startswith("/jobs/") and response.status_code == 200:
            self.console.jobs.wait(120)
            return client.get(response.url.path)
        return response


@cache
def application():
    return create_app(Console(Path()))
