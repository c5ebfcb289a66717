"""The door as a card reader on an access panel's OSDP bus."""

import logging
import math
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path

import osdp
from osdp import commands
from osdp import events as reports

from device.outputs.cards import FORMATS
from device.outputs.events import Event, Mailbox
from device.outputs.osdp_key import is_usable, load_key, store_key
from device.outputs.osdp_line import Line
from device.outputs.osdp_signals import show_led, sound_buzzer
from device.outputs.settings import OsdpSettings
from device.outputs.wiring import Wiring

log = logging.getLogger(__name__)

SERVICE_SECONDS = 0.02  # the standard asks for 50 ms at most
REOPEN_SECONDS = 1.0
LOCAL = osdp.StatusReportType.Local  # tamper and power
CAPABILITIES = [
    (osdp.Capability.CardDataFormat, 1, 1),
    (osdp.Capability.LEDControl, 4, 1),  # timed, and of several colours
    (osdp.Capability.AudibleControl, 2, 1),  # timed
]


@dataclass
class _Read:
    deadline: float
    reply: int | None = None  # the line's count of replies when this one went out
    collected: threading.Event = field(default_factory=threading.Event)
    expired: bool = False


class OsdpReader:
    """Silent until paired. Card numbers go out only under the panel's own key.

    One thread of ours services the bus, in place of libosdp's, so that a read's deadline is
    checked before every reply, however long the process was held up.
    """

    def __init__(self, settings: OsdpSettings, key_path: Path, wiring: Wiring) -> None:
        self._settings, self._key_path, self._wiring = settings, key_path, wiring
        self.problem: str | None = None  # why the port or the key cannot be used
        self._key: bytes | None = None
        try:
            self._key = load_key(key_path)
        except (OSError, ValueError) as error:
            self._complain(f"{error}: pair with the panel again")
        self._mailbox = Mailbox()
        self._lock = threading.Lock()
        self._line: Line | None = None
        self._device: osdp.PeripheralDevice | None = None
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
            self._service()

    def send(self, number: int) -> bool:
        """Offer a card number, and say whether the panel took it. If not, it never will.

        It is on offer for `collect_seconds`. If it went out, the panel has as long again to
        show that it arrived. One caller at a time.
        """
        settings = self._settings
        data = FORMATS[settings.card_bits].encode(settings.facility_code, number)
        card = reports.CardRead(format=osdp.CardFormat.Wiegand, data=data, bits=settings.card_bits)
        read = _Read(time.monotonic() + settings.collect_seconds)
        with self._lock:
            if not self._device or not self.online or self._wiring.tampered:
                return False
            self._expire()
            if not self._device.submit_event(card):
                return False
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
        while not self._closing.wait(SERVICE_SECONDS):
            with self._lock:
                self._service()

    def _service(self) -> None:
        now = time.monotonic()
        if self._pairing_until is not None and now >= self._pairing_until:
            self._pairing_until = None
            self._mailbox.post(Event.PAIRING_EXPIRED)
        if self._installing != self.pairing:
            self._device, self._installing = None, self.pairing
            self._set_online(False)
        if not self.paired and not self.pairing:
            self._hang_up()
        elif now >= self._reopen_at:
            try:
                self._exchange(now)
            except Exception as error:  # an adapter that is plugged in again has to come back
                self._complain(f"cannot use {self._settings.port}: {error}")
                self._hang_up()
                self._reopen_at = now + REOPEN_SECONDS

    def _exchange(self, now: float) -> None:
        line = self._line = self._line or Line(self._settings.port, self._settings.baud)
        device = self._device = self._device or self._new_device(line)
        if self._read and now >= self._read.deadline:
            self._expire()
        device.ctx.refresh()
        if line.failure:
            raise line.failure
        self.problem = None
        while device.get_command(timeout=-1):  # libosdp keeps a copy of each, without limit
            pass
        self._set_online(device.is_sc_active() and not self._installing)
        if self._read and self._read.reply is not None and line.replies > self._read.reply:
            self._wiring.expect_opening()
            self._read.collected.set()
            self._read = None
        if self.online and self._told_tamper != self._tampered():
            self._told_tamper = self._tampered()
            device.submit_event(reports.Status(type=LOCAL, report=self._local_status()))

    def _new_device(self, line: Line) -> osdp.PeripheralDevice:
        flag = osdp.LibFlag.InstallMode if self._installing else osdp.LibFlag.EnforceSecure
        key = None if self._installing else self._key
        address, baud = self._settings.address, self._settings.baud
        return osdp.PeripheralDevice(
            osdp.PDInfo(address, line, scbk=key, flags=[flag], baud_rate=baud),
            osdp.PDCapabilities(list(CAPABILITIES)),
            osdp.LogLevel.Error,
            command_handler=self._obey,
            event_completion_handler=self._settled,
        )

    def _expire(self) -> None:
        read = self._read
        if not read or read.expired or not self._device or not self._line:
            return
        read.expired = True
        if read.reply is None:
            self._device.flush_events()
        else:
            self._line.withhold_last()

    def _settled(self, event: reports.Event, status: osdp.CompletionStatus) -> None:
        sent = status == osdp.CompletionStatus.Ok
        if not isinstance(event, reports.CardRead):
            if not sent:
                self._told_tamper = None
        elif sent and self._read and self._line:
            self._read.reply = self._line.replies

    def _obey(self, command: commands.Command) -> commands.Command | None:
        if isinstance(command, commands.Keyset):
            self._take_key(command.data)
        elif isinstance(command, commands.LED):
            show_led(self._wiring.indicator, command)
        elif isinstance(command, commands.Buzzer):
            sound_buzzer(self._wiring.indicator, command)
        elif isinstance(command, commands.Status) and command.type == LOCAL:
            return commands.Status(type=LOCAL, report=self._local_status())
        else:  # among them a new address or speed: those are the config's to set
            raise osdp.NakError(osdp.NakCode.Record)
        return None

    def _take_key(self, key: bytes) -> None:
        """libosdp passes a key on only from a secure channel: in pairing, or under the old key."""
        try:
            if not is_usable(key):
                raise ValueError("it is the default key, or all zeros")
            store_key(self._key_path, key)
        except (OSError, ValueError) as error:
            log.error("refused the panel's key: %s", error)
            raise osdp.NakError(osdp.NakCode.Record) from error
        self._key, self._pairing_until = key, None
        self._mailbox.post(Event.PANEL_PAIRED)

    def _local_status(self) -> bytes:
        return bytes([self._tampered(), False])  # the second is power failure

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
