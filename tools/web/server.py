"""Runs the application on its socket until it is stopped."""

import os
import signal
import socket
import ssl
import threading
from collections.abc import Callable
from dataclasses import replace

import uvicorn
from fastapi.routing import iter_route_contexts

from tools.common.errors import ConflictError, InvalidError, Remedy
from tools.common.progress import Feedback
from tools.services.console import accounts
from tools.services.history import browsing
from tools.web.app import create_app
from tools.web.core.console import Console
from tools.web.core.rendering import compile_templates

GRACE = 2  # seconds that requests get to finish.
GRACE_FOR_JOBS = 10


class Server:
    """Making one takes the port. Port 0 stands for any that is free."""

    def __init__(self, console: Console, feedback: Feedback | None = None) -> None:
        self.console, address = console, console.address
        with console.open_site("console", feedback) as actor:
            browsing.prepare(actor)
            if accounts.has_admin(actor):
                console.setup_secret = None
        family = socket.AF_INET6 if ":" in address.listen else socket.AF_INET
        try:
            self._socket = socket.create_server((address.listen, address.port), family=family)
        except OSError as error:
            where = f"port {address.port} of {address.listen}"
            cause = os.strerror(error.errno or 0).lower()
            raise ConflictError(f"cannot listen on {where}: {cause}", Remedy.CHOOSE_PORT) from None
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        console.address = replace(address, port=self._socket.getsockname()[1])
        self.app = create_app(console)
        list(iter_route_contexts(self.app.routes))  # FastAPI would build each on its first use
        compile_templates()
        config = uvicorn.Config(
            self.app,
            ssl_certfile=address.certificate,
            ssl_keyfile=address.key,
            ws="none",
            lifespan="on",
            proxy_headers=False,
            server_header=False,
            access_log=False,  # addresses hold names, and the secrets of links
            log_level="warning",
            timeout_graceful_shutdown=GRACE,
        )
        try:
            config.load()
        except OSError as error:
            self._socket.close()
            cause = "they are not a matching pair in PEM format"
            cause = cause if isinstance(error, ssl.SSLError) else str(error.strerror).lower()
            raise InvalidError(f"the certificate and its key cannot be used: {cause}") from None
        self._uvicorn = uvicorn.Server(config)
        console.is_stopping = lambda: self._uvicorn.should_exit

    @property
    def setup_link(self) -> str | None:
        """The one-time link that makes the first admin, if the site has none."""
        secret = self.console.setup_secret
        return secret and f"{self.console.address.origin}/setup/{secret}"

    @property
    def started(self) -> bool:
        return self._uvicorn.started

    def run(self, announce: Callable[[], None] = lambda: None) -> None:
        """Returns after `stop`. In the main thread, Ctrl-C and SIGTERM stop it too.

        `announce` is called once it is certain that no other server is running the site.
        """
        if threading.current_thread() is threading.main_thread():
            # uvicorn raises the signal again as it ends, which would skip all that follows.
            signal.signal(signal.SIGTERM, lambda *_: self.stop())
        try:
            with self.console.hub:
                announce()
                self._uvicorn.run([self._socket])
        finally:
            self.console.jobs.wait(GRACE_FOR_JOBS)

    def stop(self) -> None:
        self._uvicorn.should_exit = True
