"""The door's link to its keypad: pairing, reconnecting, and handing on what is entered."""

import contextlib
import logging
import math
import secrets
import threading
import time
from collections import deque
from pathlib import Path

import osdp
import serial
from osdp import commands
from osdp import events as reports

from device.outputs.events import Event, Mailbox, Signal
from device.outputs.keypad.entries import Entry, PinBuffer, read_card
from device.outputs.keypad.feedback import ANSWERS, ONCE_MORE, resting_light
from device.outputs.keypad.session import Session
from device.outputs.keypad.settings import KeypadSettings
from device.outputs.osdp_key import KEY_BYTES, load_key, store_key

log = logging.getLogger(__name__)

STEP_SECONDS = 0.01  # libosdp takes several steps for one poll
REOPEN_SECONDS = 1.0
STALE_SECONDS = 3.0  # if the door has not collected an entry by then, the person may have gone
UNPAIRED = "the keypad is not paired: run `palmgate-door pair-keypad`"
OFFLINE = "the keypad does not answer in secure channel: check its wiring, address, baud and key"


class Keypad:
    """Silent until paired. A thread of its own serves the line, and alone uses libosdp."""

    def __init__(self, settings: KeypadSettings, key_path: Path) -> None:
        self._settings, self._key_path = settings, key_path
        self._key: bytes | None = None
        self._problem: str | None = None
        self._unsaved: str | None = None
        try:
            self._key = load_key(key_path)
        except (OSError, ValueError):
            self._problem = f"the keypad's key in {key_path} cannot be read: pair the keypad again"
        self.online = self.tampered = False
        self._mailbox, self._digits = Mailbox(), PinBuffer()
        self._entries: deque[tuple[float, Entry]] = deque(maxlen=8)
        self._commands: deque[commands.Command] = deque(maxlen=4)
        self._dropped = False  # something was entered during a break, and nobody has been told
        self._light = resting_light(unlocked=False, slowed=False)
        self._light_shown: commands.LED | None = None
        self._offer = b"", -math.inf  # the key that is offered in pairing, and until when
        self._port: serial.Serial | None = None
        self._session: Session | None = None
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="keypad", daemon=True)
        self._thread.start()

    @property
    def failure(self) -> str | None:
        if self.online:
            return self._unsaved
        return self._problem or (OFFLINE if self._key else UNPAIRED)

    def pair(self, seconds: float) -> None:
        """For so long, offer a new key to a keypad with none. If none takes it, the old stays."""
        self._offer = secrets.token_bytes(KEY_BYTES), time.monotonic() + seconds

    def entries(self) -> list[Entry]:
        taken = [self._entries.popleft() for _ in range(len(self._entries))]
        fresh = [entry for made, entry in taken if time.monotonic() - made <= STALE_SECONDS]
        if len(fresh) < len(taken):
            self._report_drop()
        return fresh

    def events(self) -> list[Event]:
        return self._mailbox.collect()

    def show(self, signal: Signal) -> None:
        self._commands.extend(ANSWERS.get(signal, ()))

    def rest(self, *, unlocked: bool, slowed: bool) -> None:
        """Set the light that shows between answers."""
        self._light = resting_light(unlocked=unlocked, slowed=slowed)

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        self._hang_up()

    def _run(self) -> None:
        while not self._closing.wait(STEP_SECONDS):
            try:
                self._serve(time.monotonic())
            except Exception as error:  # an adapter that is plugged in again has to come back
                if (problem := f"cannot use {self._settings.port}: {error}") != self._problem:
                    log.error("%s", problem)
                self._problem = problem
                self._hang_up()
                self._closing.wait(REOPEN_SECONDS)

    def _serve(self, now: float) -> None:
        offered, until = self._offer
        if offered and now >= until:
            offered = b""
            self._end_pairing(Event.PAIRING_EXPIRED)
        key, session, settings = offered or self._key, self._session, self._settings
        pairing = bool(offered)
        if session and (session.key, session.pairing) != (key, pairing):
            self._end_session()
        if not key:
            return
        self._port = self._port or serial.Serial(
            settings.port, settings.baud, timeout=0, write_timeout=0.2, exclusive=True
        )
        session = self._session = self._session or Session(
            self._port, settings.address, key, now, pairing=pairing
        )
        for report in session.step(now):
            self._take(report, now)
        if session.dropped:  # a break that lost no key leaves a half-typed PIN as it is
            self._digits.clear()
            self._dropped = True
        self._problem = None
        if pairing and session.secure:
            self._keep(offered)
        elif session.live:
            self._set_online(True)
            if self._dropped:  # only now, so that whoever tries again at once is heard
                self._dropped = False
                self._report_drop()
            self._send(session)
        else:
            self._set_online(self.online and session.secure)
            self._light_shown = None
            if not self.online:
                self._digits.clear()
                self._commands.clear()

    def _report_drop(self) -> None:
        self._mailbox.post(Event.ENTRY_DROPPED)
        self._commands.extend(ONCE_MORE)

    def _keep(self, key: bytes) -> None:
        try:
            store_key(self._key_path, key)
            self._unsaved = None
        except OSError as error:
            self._unsaved = f"the keypad's key could not be saved, so pair it again: {error}"
        self._key = key
        self._end_pairing(Event.KEYPAD_PAIRED)

    def _end_pairing(self, outcome: Event) -> None:
        self._offer = b"", -math.inf
        self._mailbox.post(outcome)

    def _take(self, report: reports.Event, now: float) -> None:
        match report:
            case reports.CardRead():
                self._digits.clear()
                card = read_card(report.data, report.bits or 0, self._settings)
                self._entries.append((now, card))
            case reports.KeyPress():
                self._entries.extend((now, pin) for pin in self._digits.press(report.data, now))
            case reports.Status(type=osdp.StatusReportType.Local):
                self.tampered = any(report.report[:1])

    def _send(self, session: Session) -> None:
        while self._commands:
            session.command(self._commands.popleft())
        if (light := self._light) != self._light_shown:
            session.command(light)
            self._light_shown = light

    def _set_online(self, online: bool) -> None:
        if online != self.online:
            self.online = online
            self._mailbox.post(Event.KEYPAD_ONLINE if online else Event.KEYPAD_OFFLINE)

    def _end_session(self) -> None:
        session, self._session = self._session, None
        self._set_online(False)
        if session:
            session.close()

    def _hang_up(self) -> None:
        self._end_session()
        port, self._port = self._port, None
        if port:
            with contextlib.suppress(OSError):
                port.close()
