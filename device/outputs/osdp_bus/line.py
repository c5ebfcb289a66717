"""The RS-485 line to the panel, which other readers may share."""

import contextlib
import select
import time

import serial

from device.outputs.osdp_bus.packets import LONGEST, MARK, Packet, last_command

REPLY_SECONDS = 0.2  # after this long, a panel gives up and turns to the next reader
GAP_BITS = 20  # the line rests for two characters before the other end may speak


class Line:
    """Its methods raise OSError or termios.error when the port fails.

    A panel that missed a reply asks again for up to 8 s, and libosdp repeats the reply from a
    cache that we cannot clear. So the line itself tells whether a reply arrived, and can withhold
    one that has grown stale.
    """

    def __init__(self, port: str, baud: int) -> None:
        self._port = serial.Serial(port, baud, timeout=0, write_timeout=0.2, exclusive=True)
        self.replies = 0  # new ones, in sequence: each shows that the one before it arrived
        self._last: Packet | None = None
        self._withheld: Packet | None = None
        self._heard = b""
        self._read_at = time.monotonic()

    def wait(self, seconds: float) -> None:
        """Return as soon as there is something to read."""
        select.select([self._port], [], [], seconds)

    def receive(self, address: int) -> Packet | None:
        """Read all that is waiting, and return the command that this reader is to answer now."""
        before, self._read_at = self._read_at, time.monotonic()
        command, rest = last_command(self._heard + self._port.read(1 << 12), address)
        self._heard = rest[-LONGEST - 1 :]
        if self._read_at - before > REPLY_SECONDS and rest.strip(MARK):
            return None  # we were held up and the bus has moved on, so a reply would collide
        return command

    def send(self, reply: Packet) -> None:
        if reply != self._last and reply.sequence:
            self.replies += 1
        self._last = reply
        if reply != self._withheld:
            if (early := self._read_at + GAP_BITS / self._port.baudrate - time.monotonic()) > 0:
                time.sleep(early)
            self._port.write(reply.encode())

    def withhold_last(self) -> None:
        self._withheld = self._last

    def set_baud(self, baud: int) -> None:
        """It takes effect once the last reply has left."""
        if baud != self._port.baudrate:
            self._port.flush()
            self._port.baudrate = baud

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._port.close()
