"""Reaching a door whose daemon runs on this computer, as a simulated one does."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from tools.common.errors import OfflineError


class Channel:
    """Stands in for ssh's channel."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self.stdin, self.stdout = connection.makefile("wb"), connection.makefile("rb")

    def allow(self, seconds: float | None) -> None:
        """Give up after so long a silence. None is never."""
        self._connection.settimeout(seconds)

    def cut(self) -> None:
        with suppress(OSError):
            self._connection.shutdown(socket.SHUT_RDWR)


@contextmanager
def open_channel(path: str, *, seconds: float | None) -> Iterator[Channel]:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(seconds)
        try:
            connection.connect(path)
        except OSError:
            raise OfflineError("its daemon is not running") from None
        channel = Channel(connection)
        try:
            yield channel
        except TimeoutError:
            raise OfflineError("the door did not answer in time") from None
        finally:
            channel.cut()
            channel.stdout.close()
            with suppress(OSError):
                channel.stdin.close()
