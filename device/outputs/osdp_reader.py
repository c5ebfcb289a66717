"""The door as a card reader on an access panel's OSDP bus."""

import logging
import math
import threading
import time
import zlib
from dataclasses import dataclass, field
from pathlib import Path

import osdp
from osdp import commands
from osdp import events as reports

from device.outputs.cards import FORMATS
from device.outputs.events import Event, Mailbox
from device.outputs.osdp_bus.device import Answer, Device
from device.outputs.osdp_bus.line import Line
from device.outputs.osdp_bus.packets import Packet
from device.outputs.osdp_key import is_usable, load_bus, load_key, store_bus, store_key
from device.outputs.osdp_signals import show_led, sound_buzzer
from device.outputs.settings import BusSettings, OsdpSettings
from device.outputs.wiring import Wiring

log = logging.getLogger(__name__)

IDLE_SECONDS = 0.05  # on a silent bus, how often the deadlines are checked
REOPEN_SECONDS = 1.0
LOCAL = osdp.StatusReportType.Local  # tamper and power


@dataclass
class _Read:
    card: reports.CardRead
    deadline: float
    reply: int | None = None  # the line's count of replies when this one went out
    collected: threading.Event = field(default_factory=threading.Event)
    expired: bool = False


class OsdpReader:
    """Silent until paired. Card numbers go out only under the panel's own key.

    One thread of ours services the bus, in place of libosdp's, so that a read's deadline is
    checked before every reply, however long the process was held up.
    """

    def __init__(
        self, settings: OsdpSettings, key_path: Path, wiring: Wiring, door_id: str = ""
    ) -> None:
        self._settings, self._key_path, self._wiring = settings, key_path, wiring
        self.problem: str | None = None  # why the port or the key cannot be used
        self._key: bytes | None = None
        self._bus_path = key_path.with_suffix(".json")
        self.bus = settings.bus  # the address and the speed in use
        # Panels tell their readers apart by this.
        self._serial_number = zlib.crc32(door_id.encode())
        try:
            self.bus = load_bus(self._bus_path, settings)
            self._key = load_key(key_path)
        except (OSError, ValueError) as error:
            self._complain(f"{error}: pair with the panel again")
        self._mailbox = Mailbox()
        self._lock = threading.Lock()
        self._line: Line | None = None
        self._device: Device | None = None
        self._installing = False  # whether that device answers to the default key
        self._pairing_until: float | None = None
        self._reopen_at = -math.inf
        self._read: _Read | None = None
        self._told_tamper: bool | None = None
        self.online = False
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="osdp", daemon=True)
        self._thread.start()

    @property
    def paired(self) -> bool:
        return self._key is not None

    @property
    def pairing(self) -> bool:
        return self._pairing_until is not None

    def pair(self, seconds: float) -> None:
        """For so long, take a key from whoever is on the bus. The old one stays if none comes."""
        with self._lock:
            self._pairing_until = time.monotonic() + seconds
            self._follow_pairing()

    def send(self, number: int) -> bool:
        """Offer a card number, and say whether the panel took it. If not, it never will.

        It is on offer for `collect_seconds`. If it went out, the panel has as long again to
        show that it arrived. One caller at a time.
        """
        settings = self._settings
        data = FORMATS[settings.card_bits].encode(settings.facility_code, number)
        card = reports.CardRead(format=osdp.CardFormat.Wiegand, data=data, bits=settings.card_bits)
        read = _Read(card, time.monotonic() + settings.collect_seconds)
        with self._lock:
            if not self.online or self._wiring.tampered:
                return False
            self._expire()
            self._read = read
        if not read.collected.wait(settings.collect_seconds) and read.reply is not None:
            read.collected.wait(settings.collect_seconds)
        return read.collected.is_set()

    def events(self) -> list[Event]:
        return self._mailbox.collect()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        with self._lock:
            self._hang_up()

    def _run(self) -> None:
        while not self._closing.is_set():
            try:
                if self._line:  # which only this thread opens and closes
                    self._line.wait(IDLE_SECONDS)
                else:
                    self._closing.wait(IDLE_SECONDS)
                with self._lock:
                    self._service()
            except Exception as error:  # an adapter that is plugged in again has to come back
                with self._lock:
                    self._complain(f"cannot use {self._settings.port}: {error}")
                    self._hang_up()
                    self._reopen_at = time.monotonic() + REOPEN_SECONDS

    def _service(self) -> None:
        self._follow_pairing()
        if not self.paired and not self.pairing:
            self._hang_up()
        elif time.monotonic() >= self._reopen_at:
            self._exchange()

    def _follow_pairing(self) -> None:
        if self._pairing_until is not None and time.monotonic() >= self._pairing_until:
            self._pairing_until = None
            self._mailbox.post(Event.PAIRING_EXPIRED)
        if self._installing != self.pairing:
            self._device, self._installing = None, self.pairing
            self._set_online(False)

    def _exchange(self) -> None:
        line = self._line = self._line or Line(self._settings.port, self.bus.baud)
        key = None if self._installing else self._key
        self._device = self._device or Device(self.bus, key, self._serial_number, self._obey)
        command = line.receive(self.bus.address)
        self.problem = None
        if self._read and time.monotonic() >= self._read.deadline:
            self._expire()
        if command:
            self._answer(command, self._device, line)
        else:
            self._device.tick()
        self._set_online(self._device.secure and not self._installing)
        if self._read and self._read.reply is not None and line.replies > self._read.reply:
            self._wiring.expect_opening()
            self._read.collected.set()
            self._read = None

    def _answer(self, command: Packet, device: Device, line: Line) -> None:
        report = self._next_report()
        reply, carried = device.answer(command, report)
        if reply:
            line.send(reply)
        line.set_baud(self.bus.baud)
        if carried and isinstance(report, reports.Status):
            self._told_tamper = bool(report.report[0])
        elif carried and self._read:
            self._read.reply = line.replies

    def _next_report(self) -> reports.Event | None:
        if not self.online:
            return None
        if self._told_tamper != self._tampered():
            return self._local_status()
        read = self._read
        return read.card if read and not read.expired and read.reply is None else None

    def _expire(self) -> None:
        read = self._read
        if read and not read.expired:
            read.expired = True
            if read.reply is not None and self._line:
                self._line.withhold_last()

    def _obey(self, command: commands.Command) -> Answer:
        """Refusing a command makes some panels end the session, so it is kept for a bad key."""
        match command:
            case commands.Keyset():
                self._take_key(command.data)
            case commands.Comset():
                return self._take_bus(command)
            case commands.LED():
                show_led(self._wiring.indicator, command)
            case commands.Buzzer():
                sound_buzzer(self._wiring.indicator, command)
            case commands.Status(type=osdp.StatusReportType.Local):
                return self._local_status()
            case commands.Status(type=osdp.StatusReportType.Reader):
                normal, tampered = b"\x00", b"\x02"
                state = tampered if self._tampered() else normal
                return reports.Status(type=command.type, report=state)
        return None  # a maker's own command is acknowledged, and does nothing

    def _take_bus(self, command: commands.Comset) -> commands.Comset:
        """Answers with the address and the speed that hold from the next command on."""
        try:
            if not self.pairing:
                raise ValueError("they change only in pairing")
            bus = BusSettings.model_validate(
                {"address": command.address, "baud": command.baud_rate}
            )
            store_bus(self._bus_path, bus, self._settings)
            self.bus = bus
        except (OSError, ValueError) as error:
            if (command.address, command.baud_rate) != (self.bus.address, self.bus.baud):
                log.warning("refused the panel's address and speed: %s", error)
        return commands.Comset(address=self.bus.address, baud_rate=self.bus.baud)

    def _take_key(self, key: bytes) -> None:
        """libosdp passes a key on only from a secure channel: in pairing, or under the old key."""
        try:
            if not is_usable(key):
                raise ValueError("it is the default key, or all zeros")
            store_bus(self._bus_path, self.bus, self._settings)
            store_key(self._key_path, key)
        except (OSError, ValueError) as error:
            log.error("refused the panel's key: %s", error)
            raise osdp.NakError(osdp.NakCode.Record) from error
        self._key, self._pairing_until = key, None
        self._mailbox.post(Event.PANEL_PAIRED)

    def _local_status(self) -> reports.Status:
        power_failed = False
        return reports.Status(type=LOCAL, report=bytes([self._tampered(), power_failed]))

    def _tampered(self) -> bool:
        return self._wiring.tampered or self._wiring.was_tampered

    def _set_online(self, online: bool) -> None:
        if online == self.online:
            return
        self._expire()
        self.online, self._told_tamper, self._read = online, None, None
        self._mailbox.post(Event.PANEL_ONLINE if online else Event.PANEL_OFFLINE)
        if not online:  # nobody is left to end what the panel began
            self._wiring.indicator.panel_light(None, lasting=True)
            self._wiring.indicator.panel_sound(None)

    def _hang_up(self) -> None:
        self._device = None
        self._set_online(False)
        if self._line:
            self._line.close()
            self._line = None

    def _complain(self, problem: str) -> None:
        if problem != self.problem:
            log.error("%s", problem)
        self.problem = problem
