"""The control socket. Each connection has a thread, so none can hold up the door or another."""

import contextlib
import logging
import select
import shutil
import socket
import socketserver
import threading
from collections.abc import Callable, Iterator
from typing import Any

from device.formats.config import ConfigError, ControlSettings
from device.formats.control import ControlError, Request, parse_request, receive, send

Reply = tuple[dict[str, Any], bytes]
Gone = Callable[[], bool]  # whether the client has hung up
SILENCE = 30  # seconds after which a client that has stopped sending is dropped

logger = logging.getLogger(__name__)


@contextlib.contextmanager
def serving(
    settings: ControlSettings, answer: Callable[[Request, bytes, Gone], Reply]
) -> Iterator[None]:
    class Handler(socketserver.StreamRequestHandler):
        timeout = SILENCE

        def gone(self) -> bool:
            watcher = select.poll()
            watcher.register(self.connection, select.POLLHUP)
            return bool(watcher.poll(0))

        def handle(self) -> None:
            try:
                message, payload = receive(self.rfile)
                reply = answer(parse_request(message), payload, self.gone)
            except (ControlError, OSError) as error:
                reply = {"error": str(error)}, b""
            except Exception as error:
                logger.exception("A request failed")
                reply = {"error": f"the door failed: {error!r}"}, b""
            with contextlib.suppress(OSError):
                send(self.wfile, *reply)

    path = settings.socket
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.is_socket():
        with socket.socket(socket.AF_UNIX) as probe:
            if probe.connect_ex(str(path)) == 0:
                raise ConfigError(f"control.socket: another door is listening on {path}")
        path.unlink()
    with socketserver.ThreadingUnixStreamServer(str(path), Handler, False) as server:
        server.daemon_threads = True
        try:
            server.server_bind()
        except OSError as error:
            raise ConfigError(f"control.socket: {path}: {error}") from error
        path.chmod(0o600)  # before it listens
        if settings.group:
            try:
                shutil.chown(path, group=settings.group)
            except (LookupError, PermissionError) as error:
                raise ConfigError(f"control.group: {error}") from error
            path.chmod(0o660)
        server.server_activate()
        threading.Thread(target=server.serve_forever, args=(0.2,), daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
            path.unlink(missing_ok=True)
