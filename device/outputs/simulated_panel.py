"""An access panel with no wires: libosdp's real control panel, on a pseudo-terminal."""

import math
import os
import queue
import threading
import time
import tty
from typing import Self, TypeVar

import osdp
from osdp import commands, events

from device.outputs.cards import FORMATS

Heard = TypeVar("Heard")

RETRY_SECONDS = 1.5  # several times what a handshake takes


class _Cable(osdp.Channel):
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self.longest_reply = math.inf  # longer ones are lost, as to interference

    def read(self, max_bytes: int) -> bytes:
        try:
            data = os.read(self._descriptor, max_bytes)
        except BlockingIOError:
            return b""
        return data if len(data) <= self.longest_reply else b""

    def write(self, buf: bytes) -> int:
        try:
            return os.write(self._descriptor, buf)
        except BlockingIOError:  # nobody has read the far end for a long time
            return len(buf)

    def flush(self) -> None:
        while self.read(256):
            pass


class SimulatedPanel:
    """Give `port` to the reader. With no key, the panel speaks in plain text.

    libosdp leaves a reader that it lost alone for five minutes. This one tries again at once.
    """

    def __init__(self, key: bytes | None = bytes(range(1, 17)), address: int = 0) -> None:
        self.key, self._address = key, address
        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)
        os.set_blocking(self._master, False)
        self.port = os.ttyname(self._slave)
        self.cable = _Cable(self._master)
        self._panel: osdp.ControlPanel | None = None
        self._online = threading.Event()
        self._stopping = threading.Event()
        self._thread: threading.Thread | None = None
        self._cards: queue.Queue[tuple[int, int]] = queue.Queue()
        self._tampers: queue.Queue[bool] = queue.Queue()

    def connect(self) -> None:
        """Start polling a reader that has the key."""
        self._start([osdp.LibFlag.EnforceSecure] if self.key else [])

    def pair(self) -> None:
        """Start polling, and give the key to a reader that is in pairing mode."""
        self._start([osdp.LibFlag.InstallMode])

    def wait_online(self, timeout: float = 10) -> bool:
        """Whether the reader came online: under the panel's own key, if it has one."""
        return self._online.wait(timeout)

    def card(self, timeout: float = 5) -> tuple[int, int] | None:
        """The next card's facility code and number."""
        return _next(self._cards, timeout)

    def tamper(self, timeout: float = 5) -> bool | None:
        """The next report of whether the reader's housing is open."""
        return _next(self._tampers, timeout)

    def led(self, colour: str, seconds: float | None = None) -> None:
        """Light the reader in a colour such as "green": for a while, or until told otherwise."""
        shade = osdp.LEDColor[colour.capitalize()]
        if seconds is None:
            lasting = commands.PermanentLEDParams(on_color=shade, on_count=1)
            self.command(commands.LED(permanent=lasting))
        else:
            passing = commands.TemporaryLEDParams(
                on_color=shade, on_count=1, timer_count=round(10 * seconds)
            )
            self.command(commands.LED(temporary=passing))

    def buzz(self, times: int = 1) -> None:
        self.command(commands.Buzzer(on_count=1, off_count=1, rep_count=times))

    def command(self, command: commands.Command) -> None:
        if not self._running.submit_command(self._address, command):
            raise RuntimeError("libosdp refused the command, or has no reader online")

    def disconnect(self) -> None:
        if self._thread:
            self._stopping.set()
            self._thread.join()
        self._panel = self._thread = None
        self._online.clear()

    def close(self) -> None:
        self.disconnect()
        os.close(self._master)
        os.close(self._slave)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def _running(self) -> osdp.ControlPanel:
        if self._panel is None:
            raise RuntimeError("the panel is not connected")
        return self._panel

    def _start(self, flags: list[osdp.LibFlag]) -> None:
        self.disconnect()
        self._stopping.clear()
        self._thread = threading.Thread(target=self._run, args=[flags], name="panel", daemon=True)
        self._thread.start()

    def _run(self, flags: list[osdp.LibFlag]) -> None:
        info = osdp.PDInfo(self._address, self.cable, scbk=self.key, flags=flags)
        while not self._stopping.is_set():
            self.cable.flush()
            panel = osdp.ControlPanel([info], osdp.LogLevel.Critical, event_handler=self._hear)
            self._panel, give_up_at = panel, time.monotonic() + RETRY_SECONDS
            while not self._stopping.wait(0.01) and time.monotonic() < give_up_at:
                with panel.lock:
                    panel.ctx.refresh()
                online = panel.is_online(self._address)
                if online and (panel.is_sc_active(self._address) or not self.key):
                    self._online.set()
                    give_up_at = time.monotonic() + 0.5
                else:
                    self._online.clear()
            self._online.clear()

    def _hear(self, _address: int, event: events.Event) -> int:
        if isinstance(event, events.CardRead):
            self._cards.put(FORMATS[event.bits or 0].decode(event.data))
        elif isinstance(event, events.Status) and event.type == osdp.StatusReportType.Local:
            self._tampers.put(bool(event.report[0]))
        return 0


def _next(heard: queue.Queue[Heard], timeout: float) -> Heard | None:
    try:
        return heard.get(timeout=timeout)
    except queue.Empty:
        return None
