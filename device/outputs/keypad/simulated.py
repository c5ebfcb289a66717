"""A keypad with no wires: libosdp's real reader, on a pseudo-terminal."""

import contextlib
import os
import tty
from collections import deque
from typing import Self

import osdp
from osdp import commands, events

from device.outputs.cards import FORMATS

CAPABILITIES = [
    (osdp.Capability.CardDataFormat, 1, 1),
    (osdp.Capability.LEDControl, 4, 1),
    (osdp.Capability.AudibleControl, 2, 1),
    (osdp.Capability.Readers, 0, 1),
]
KEYS = bytes.maketrans(b"#*", b"\r\x7f")


class _Cable(osdp.Channel):
    def __init__(self, descriptor: int) -> None:
        self._descriptor, self.plugged_in = descriptor, True

    def read(self, max_bytes: int) -> bytes:
        try:
            data = os.read(self._descriptor, max_bytes)
        except BlockingIOError:
            return b""
        return data if self.plugged_in else b""

    def write(self, buf: bytes) -> int:
        if self.plugged_in:
            with contextlib.suppress(BlockingIOError):
                os.write(self._descriptor, buf)
        return len(buf)

    def flush(self) -> None:
        pass


class SimulatedKeypad:
    """Give `port` to the door. With no key it is as new, and takes one in pairing.

    As a real one does, it keeps what it reads while `cable.plugged_in` is false.
    """

    def __init__(self, key: bytes | None = None, address: int = 0, *, secure: bool = True) -> None:
        self.key, self._address, self._secure = key, address, secure
        self.commands: deque[commands.Command] = deque(maxlen=1000)  # lights and beeps
        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)
        os.set_blocking(self._master, False)
        self.port, self.cable = os.ttyname(self._slave), _Cable(self._master)
        self._reader = self._start()

    def restart(self) -> None:
        """As after a power cut. To reset it, first set `key` to None."""
        self._reader.teardown()
        self._reader = self._start()

    def card(self, number: int, facility: int = 1, bits: int = 26) -> None:
        self._reader.submit_event(
            events.CardRead(data=FORMATS[bits].encode(facility, number), bits=bits)
        )

    def type(self, keys: str) -> None:
        """Press these keys one after another, such as "123456#"."""
        for key in keys.encode().translate(KEYS):
            self._reader.submit_event(events.KeyPress(data=bytes([key])))

    def tamper(self, opened: bool) -> None:
        local = osdp.StatusReportType.Local
        self._reader.submit_event(events.Status(type=local, report=bytes([opened, False])))

    def close(self) -> None:
        self._reader.teardown()
        os.close(self._master)
        os.close(self._slave)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _start(self) -> osdp.PeripheralDevice:
        trust = osdp.LibFlag.EnforceSecure if self.key else osdp.LibFlag.InstallMode
        reader = osdp.PeripheralDevice(
            osdp.PDInfo(self._address, self.cable, scbk=self.key, flags=[trust] * self._secure),
            osdp.PDCapabilities(list(CAPABILITIES)),
            osdp.LogLevel.Critical,
            command_handler=self._obey,
        )
        reader.start()
        return reader

    def _obey(self, command: commands.Command) -> None:
        self._reader.get_command(timeout=-1)  # it keeps a copy of each, without limit
        if isinstance(command, commands.Keyset):
            self.key = command.data
        else:
            self.commands.append(command)
