"""The RS-485 line to the panel."""

import contextlib
import termios

import osdp
import serial

_START = 0x53  # of a packet; a marking byte may come before it
_CONTROL = 4  # the byte after the start whose low bits are the sequence number


class Line(osdp.Channel):
    """libosdp calls this from C, where an exception would be lost: a failure is kept instead.

    A panel that missed a reply asks again for up to 8 s, and libosdp repeats the reply from a
    cache that `flush_events` does not reach. So the line itself tells whether a reply arrived,
    and can withhold one that has grown stale.
    """

    def __init__(self, port: str, baud: int) -> None:
        self._port = serial.Serial(port, baud, timeout=0, write_timeout=0.2, exclusive=True)
        self.failure: Exception | None = None
        self.replies = 0  # new ones, in sequence: each shows that the one before it arrived
        self._last = self._withheld = b""

    def withhold_last(self) -> None:
        self._withheld = self._last

    def read(self, max_bytes: int) -> bytes:
        try:
            return bytes(self._port.read(max_bytes))
        except OSError as error:
            self.failure = error
            return b""

    def write(self, buf: bytes) -> int:
        packet = bytes(buf)
        if packet != self._last and packet[packet.index(_START) + _CONTROL] & 0b11:
            self.replies += 1
        self._last = packet
        try:
            if packet != self._withheld:
                self._port.write(packet)
        except OSError as error:
            self.failure = error
        return len(packet)

    def flush(self) -> None:
        try:
            self._port.reset_input_buffer()
        except (OSError, termios.error) as error:
            self.failure = error

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._port.close()
