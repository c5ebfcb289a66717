"""The door's sockets. No client can hold up the door or another client.

One thread greets each connection and waits for its proof, which costs the door only an open file.
A connection gets a thread of its own once it has proved itself.
"""

import contextlib
import logging
import select
import selectors
import shutil
import socket
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from types import SimpleNamespace
from typing import cast

from device.daemon.control.slots import Slots
from device.formats.config import ConfigError, ControlSettings
from device.formats.control import ControlError, Message, Reply, Request, parse_request
from device.formats.messages import Payload, Sink, Source, Tell, receive, send

SILENCE = 30  # seconds for a client to prove itself, and then to send its next bytes
# On one socket. More could use up the 1,024 files that the door may open.
MOST_CLIENTS, MOST_UNPROVEN = 64, 256
POLL_SECONDS = 0.2
# After turning this many away the server rests, so that a flood leaves the processor to the camera.
TURNED_AWAY, REST_SECONDS = 1024, 0.05

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Caller:
    gone: Callable[[], bool] = lambda: False  # whether they have hung up
    tell: Tell = lambda *_: None


Answer = Callable[[Request, Payload, Caller], Reply]
Converse = Callable[[Source, Sink, Callable[[], bool]], None]


@dataclass(frozen=True)
class Handshake:
    """How one connection begins."""

    check: Callable[[bytes], Converse]  # takes the client's proof, or raises ControlError
    greeting: bytes = b""
    proof_size: int = 0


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

    mode, handshake = 0o660 if settings.group else 0o600, Handshake(lambda _: converse)
    return listening(settings.socket, mode, lambda: handshake, settings.group)


@contextlib.contextmanager
def listening(
    path: Path, mode: int, begin: Callable[[], Handshake], group: str | None = None
) -> Iterator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.is_socket():
        with socket.socket(socket.AF_UNIX) as probe:
            if probe.connect_ex(str(path)) == 0:
                raise ConfigError(f"control.socket: another door is listening on {path}")
        path.unlink()
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            listener.bind(str(path))
        except OSError as error:
            raise ConfigError(f"control.socket: {path}: {error}") from error
        if group:
            try:
                shutil.chown(path, group=group)
            except (LookupError, PermissionError) as error:
                raise ConfigError(f"control.group: {error}") from error
        path.chmod(mode)  # before it listens
        listener.listen(socket.SOMAXCONN)
        stopping = threading.Event()
        thread = threading.Thread(target=_Server(listener, begin).run, args=[stopping], daemon=True)
        thread.start()
        try:
            yield
        finally:
            stopping.set()
            thread.join()
            path.unlink(missing_ok=True)


@dataclass
class _Unproven:
    handshake: Handshake
    deadline: float
    proof: bytes = b""


class _Server:
    def __init__(self, listener: socket.socket, begin: Callable[[], Handshake]) -> None:
        self._listener, self._begin = listener, begin
        self._selector = selectors.DefaultSelector()
        self._unproven: Slots[_Unproven] = Slots(MOST_UNPROVEN)
        self._clients: Slots[None] = Slots(MOST_CLIENTS)
        self._clients_lock, self._turned_away = threading.Lock(), count(1)

    def run(self, stopping: threading.Event) -> None:
        self._listener.setblocking(False)
        with self._selector:
            self._selector.register(self._listener, selectors.EVENT_READ)
            while not stopping.is_set():
                try:
                    self._step()
                except Exception:  # such as no files or threads left: the socket must stay open
                    logger.exception("A connection could not be taken")
                    stopping.wait(POLL_SECONDS)
            for connection in list(self._unproven.held):
                self._drop(connection)

    def _step(self) -> None:
        waiting = self._unproven.held
        for key, _ in self._selector.select(POLL_SECONDS):
            if (ready := cast(socket.socket, key.fileobj)) is self._listener:
                self._accept()
            elif ready in waiting:
                self._read_proof(ready)
        while waiting and waiting[oldest := next(iter(waiting))].deadline < time.monotonic():
            self._drop(oldest)

    def _accept(self) -> None:
        """Turn greedy processes away at the least cost, since others wait behind them."""
        with contextlib.suppress(BlockingIOError):
            for _ in range(TURNED_AWAY):
                connection = self._listener.accept()[0]
                if not self._unproven.is_greedy(connection):
                    self._greet(connection)
                    return
                connection.close()
                if next(self._turned_away) % TURNED_AWAY == 0:
                    time.sleep(REST_SECONDS)
                    return

    def _greet(self, connection: socket.socket) -> None:
        handshake = self._begin()
        if not handshake.proof_size:
            self._start(connection, handshake.check(b""))
            return
        connection.setblocking(False)
        try:
            connection.sendall(handshake.greeting)  # a new socket's buffer has room for it
        except OSError:
            connection.close()
            return
        self._selector.register(connection, selectors.EVENT_READ)
        unproven = _Unproven(handshake, time.monotonic() + SILENCE)
        if evicted := self._unproven.add(connection, unproven):
            self._drop(evicted)

    def _read_proof(self, connection: socket.socket) -> None:
        unproven = self._unproven.held[connection]
        size = unproven.handshake.proof_size
        try:
            if not (data := connection.recv(size - len(unproven.proof))):
                raise ConnectionError
            unproven.proof += data
            if len(unproven.proof) < size:
                return
            converse = unproven.handshake.check(unproven.proof)
        except (ControlError, OSError):
            self._drop(connection)
            return
        self._selector.unregister(connection)
        self._unproven.remove(connection)
        self._start(connection, converse)

    def _drop(self, connection: socket.socket) -> None:
        self._selector.unregister(connection)
        self._unproven.remove(connection)
        connection.close()

    def _start(self, connection: socket.socket, converse: Converse) -> None:
        connection.settimeout(SILENCE)
        with self._clients_lock, contextlib.suppress(OSError):
            if evicted := self._clients.add(connection, None):
                evicted.shutdown(socket.SHUT_RDWR)  # its own thread closes it
        threading.Thread(target=self._serve, args=[connection, converse], daemon=True).start()

    def _serve(self, connection: socket.socket, converse: Converse) -> None:
        with connection:
            try:
                serve(connection, converse)
            finally:
                with self._clients_lock:
                    self._clients.remove(connection)


def serve(connection: socket.socket, converse: Converse) -> None:
    """Hold a conversation until either side ends it."""

    def gone() -> bool:
        watcher = select.poll()
        watcher.register(connection, select.POLLHUP)
        return bool(watcher.poll(0))

    sink = cast(Sink, SimpleNamespace(write=connection.sendall, flush=lambda: None))
    with connection.makefile("rb") as source, contextlib.suppress(ControlError, OSError):
        converse(source, sink, gone)
