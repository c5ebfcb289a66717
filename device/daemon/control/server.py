"""The door's sockets. Each connection has a thread, so none can hold up the door or another."""

import contextlib
import logging
import select
import shutil
import socket
import socketserver
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from device.formats.config import ConfigError, ControlSettings
from device.formats.control import ControlError, Message, Reply, Request, parse_request
from device.formats.messages import Payload, Sink, Source, Tell, receive, send

SILENCE = 30  # seconds after which a client that has stopped sending is dropped
MOST_CLIENTS = 64  # on one socket: more could use up the files that the door needs

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Caller:
    gone: Callable[[], bool] = lambda: False  # whether they have hung up
    tell: Tell = lambda *_: None


Answer = Callable[[Request, Payload, Caller], Reply]
Converse = Callable[[Source, Sink, Callable[[], bool]], None]


def exchange(source: Source, sink: Sink, gone: Callable[[], bool], answer: Answer) -> None:
    """One request and its reply. Raises ControlError or OSError if no more can follow."""

    def tell(message: Message, data: bytes) -> None:
        send(sink, {"interim": True, **message}, data)

    message, payload = receive(source)
    try:
        reply = answer(parse_request(message), payload, Caller(gone, tell))
    except (ControlError, OSError) as error:
        reply = {"error": str(error)}, b""
    except Exception as error:
        logger.exception("A request failed")
        reply = {"error": f"the door failed: {error!r}"}, b""
    payload.skip()  # the caller reads nothing until it has sent all
    send(sink, *reply)


def serving(settings: ControlSettings, answer: Answer) -> contextlib.AbstractContextManager[None]:
    """The control socket, whose mode is all its protection."""

    def converse(source: Source, sink: Sink, gone: Callable[[], bool]) -> None:
        try:
            exchange(source, sink, gone, answer)
        except ControlError as error:
            send(sink, {"error": str(error)})

    return listening(settings.socket, 0o660 if settings.group else 0o600, converse, settings.group)


@contextlib.contextmanager
def listening(
    path: Path, mode: int, converse: Converse, group: str | None = None
) -> Iterator[None]:
    places = threading.Semaphore(MOST_CLIENTS)

    class Handler(socketserver.StreamRequestHandler):
        timeout = SILENCE

        def gone(self) -> bool:
            watcher = select.poll()
            watcher.register(self.connection, select.POLLHUP)
            return bool(watcher.poll(0))

        def handle(self) -> None:
            try:
                with contextlib.suppress(ControlError, OSError):
                    converse(self.rfile, self.wfile, self.gone)
            finally:
                places.release()

    class Server(socketserver.ThreadingUnixStreamServer):
        daemon_threads = True
        request_queue_size = MOST_CLIENTS

        def verify_request(self, *_: Any) -> bool:
            return places.acquire(blocking=False)

    path.parent.mkdir(parents=True, exist_ok=True)
    if path.is_socket():
        with socket.socket(socket.AF_UNIX) as probe:
            if probe.connect_ex(str(path)) == 0:
                raise ConfigError(f"control.socket: another door is listening on {path}")
        path.unlink()
    with Server(str(path), Handler, False) as server:
        try:
            server.server_bind()
        except OSError as error:
            raise ConfigError(f"control.socket: {path}: {error}") from error
        if group:
            try:
                shutil.chown(path, group=group)
            except (LookupError, PermissionError) as error:
                raise ConfigError(f"control.group: {error}") from error
        path.chmod(mode)  # before it listens
        server.server_activate()
        threading.Thread(target=server.serve_forever, args=(0.2,), daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
            path.unlink(missing_ok=True)
