"""The door's state and its rules. `Door.conclude` is the only way from a palm to the lock."""

import logging
import threading
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from device.daemon.access.enrolment import Enrolment
from device.daemon.access.reading import Reading
from device.daemon.access.refusals import Refusals
from device.daemon.state.blocklist import Blocklist
from device.daemon.state.clock import Timekeeper
from device.daemon.state.gallery_manager import GalleryManager
from device.daemon.state.journal import Journal
from device.daemon.state.persistent_state import PersistentState
from device.formats.config import Config
from device.formats.members import show_id
from device.outputs.cards import FORMATS
from device.outputs.clock import Clock
from device.outputs.events import Signal
from device.outputs.osdp_reader import OsdpReader
from device.outputs.wiring import Wiring

CHORE_SECONDS = 5  # between looks at the clock, and tries at what could not be written
SAVE_SECONDS = 60  # between saves of the time: more would only wear the SD card

logger = logging.getLogger(__name__)


@dataclass(eq=False)
class Door:
    """The camera's thread and the socket's take turns on `lock`."""

    config: Config
    memory: PersistentState
    time: Timekeeper
    gallery_manager: GalleryManager
    blocklist: Blocklist
    journal: Journal
    wiring: Wiring
    panel: OsdpReader | None
    clock: Clock
    cropped: bool = False  # a simulated camera shows palm crops
    camera_failure: str | None = None
    holding: bool = False  # the log has a hold-open, and not yet its end
    enrolment: Enrolment | None = None
    faults: dict[str, str] = field(default_factory=dict)
    alarms: set[str] = field(default_factory=set)
    lock: threading.RLock = field(default_factory=threading.RLock)

    def __post_init__(self) -> None:
        self._chores_at = self._saved_at = now = self.clock.monotonic()
        self.refusals = Refusals(self.memory.facts.refusal_ages, now)
        self.check_time()

    @property
    def barred(self) -> str | None:
        """Why nobody at all may be let in."""
        if self.memory.facts.tampered or self.wiring.tampered:
            return "tamper"
        if self.blocklist.lost:
            return "revocations_lost"
        return "lockdown" if self.memory.facts.lockdown else None

    @property
    def serving(self) -> bool:
        cut_off = self.camera_failure or self._panel_failure()
        return bool(self.gallery_manager.current) and not (self.barred or cut_off)

    def record(self, kind: str, **fields: Any) -> None:
        with self.lock:
            self.journal.record(kind, **fields)
        plain = {
            k: v for k, v in fields.items() if v is not None and not isinstance(v, list | dict)
        }
        logger.info("%s %s", kind, " ".join(f"{key}={value}" for key, value in plain.items()))

    def conclude(self, reading: Reading) -> None:
        """Decide a presentation that had enough usable frames."""
        with self.lock:
            self._take_events()
            person = reading.burst.person
            if person is None:
                reason: str | None = "ambiguous" if reading.burst.ambiguous else "no_match"
                self.refusals.add(self.clock.monotonic())
                self.save()
                card = None
            else:
                reason, card = self._admission(person)
            # First the log: a crash may then cost someone a second try, but never hides an entry.
            self.record(
                "presentation",
                decision="refused" if reason else "granted",
                reason=reason,
                person=None if person is None else show_id(person),
                observe_only=self.config.observe_only,
                **reading.report(),
            )
            if reason:
                self.wiring.show(Signal.REFUSED)
            else:
                self._let_in(card)

    def tend(self) -> None:
        """All that has to be done whether or not anyone is at the door."""
        with self.lock:
            self._take_events()
            now = self.clock.monotonic()
            if now - self._chores_at >= CHORE_SECONDS:
                self._chores_at = now
                self.check_time()
                self.gallery_manager.catch_up()
                self.blocklist.catch_up()
                self.journal.catch_up()
            if now - self._saved_at >= SAVE_SECONDS:
                self.save()
            if self.holding and not self.wiring.held_for:
                self.holding = False
                self.record("hold_ended")
            self._note_faults()
            self._note_alarms(now)
            ready = self.serving or (self.enrolment and not self.camera_failure)
            self.wiring.show(Signal.READY if ready else Signal.OUT_OF_SERVICE)

    def check_time(self) -> None:
        if installed := self.gallery_manager.current:
            self.time.gallery_made = installed.contents.made_at.timestamp()
        self.time.check()

    def save(self) -> None:
        self._saved_at = now = self.clock.monotonic()
        logged = max(self.journal.last or 0, self.memory.facts.events_logged)
        ages = self.refusals.ages(now)
        self.memory.update(time=self.time.now(), refusal_ages=ages, events_logged=logged)

    def _admission(self, person: int) -> tuple[str | None, int | None]:
        """Why a recognised person is refused, if they are; and their card number."""
        if person in self.blocklist.ledger.barred:
            return "revoked", None
        installed = (
            self.gallery_manager.current
        )  # not the reading's: another may have come meanwhile
        terms = installed.contents.members.get(person) if installed else None
        if not installed or terms is None:
            return "removed", None
        self.check_time()
        zone = installed.contents.time_zone
        local = None if self.time.doubt else datetime.fromtimestamp(self.time.now(), zone)
        reason = self.barred or ("capturing" if self.enrolment else terms.bar(local))
        if self.config.output == "osdp" and not reason:
            if terms.card is None:
                reason = "no_card"
            elif terms.card > FORMATS[self.config.osdp.card_bits].largest_number:
                reason = "card_too_large"
        return reason, terms.card

    def _let_in(self, card: int | None) -> None:
        if self.config.observe_only:
            self.wiring.show(Signal.GRANTED)
        elif self.panel:  # which decides, and shows its answer
            if card is None or not self.panel.send(card):
                self.record("undelivered", output="osdp")
                self.wiring.show(Signal.REFUSED)
        elif self.wiring.unlock():
            self.wiring.show(Signal.GRANTED)
        else:
            self.record("undelivered", output="relay")
            self.wiring.show(Signal.REFUSED)

    def _take_events(self) -> None:
        for event in self.wiring.events():
            self.record("input", event=event.value)
        for event in self.panel.events() if self.panel else ():
            self.record("panel", event=event.value)

    def _note_faults(self) -> None:
        causes = {
            "camera": self.camera_failure,
            "gallery": self.gallery_manager.failure,
            "revocations": self.blocklist.failure,
            "clock": self.time.doubt and f"{self.time.doubt}: run `palmgate-door set-time`",
            "storage": self.memory.failure or self.journal.failure,
            "panel": self._panel_failure(),
        }
        before, self.faults = self.faults, {name: why for name, why in causes.items() if why}
        for name in sorted(before.keys() ^ self.faults.keys()):
            self.record("fault", fault=name, raised=name in self.faults, detail=causes[name])

    def _panel_failure(self) -> str | None:
        if not self.panel or self.panel.online:
            return None
        if self.panel.problem:
            return self.panel.problem
        if self.panel.paired:
            return "the access panel is not connected: check its wiring, address and baud"
        return "the access panel is not paired: run `palmgate-door pair-panel`"

    def _note_alarms(self, now: float) -> None:
        causes = {"tamper": self.barred == "tamper", "refusals": self.refusals.alarming(now)}
        before, self.alarms = self.alarms, {name for name, raised in causes.items() if raised}
        self.wiring.alarm(bool(self.alarms))
        self.wiring.was_tampered = causes["tamper"]
        for name in sorted(before ^ self.alarms):
            self.record("alarm", alarm=name, raised=name in self.alarms)
