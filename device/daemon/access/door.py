"""The running door. It applies the policy, and `Door.carry_out` alone lets a person in."""

import logging
import threading
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from device.daemon.access.enrolment import Enrolment
from device.daemon.access.factors import Factors
from device.daemon.access.guesses import Guesses
from device.daemon.access.policy import (
    Credential,
    DoorState,
    Outcome,
    Recognition,
    Rights,
    Verdict,
    decide,
)
from device.daemon.access.reading import Reading
from device.daemon.access.refusals import Refusals
from device.daemon.access.schedule import Schedule
from device.daemon.state.blocklist import Blocklist
from device.daemon.state.clock import Timekeeper
from device.daemon.state.gallery_manager import GalleryManager
from device.daemon.state.journal import Journal
from device.daemon.state.persistent_state import PersistentState
from device.formats import events
from device.formats.config import Config
from device.formats.members import Terms, show_id
from device.formats.rules import DoorRules, Mode
from device.outputs.cards import FORMATS
from device.outputs.clock import Clock
from device.outputs.events import Signal
from device.outputs.keypad.link import Keypad
from device.outputs.osdp_reader import OsdpReader
from device.outputs.wiring import Wiring

CHECK_SECONDS = 5  # between checks of the clock, and retries of failed writes
SAVE_SECONDS = 60  # between saves of the time: more would only wear the SD card

RING_UNPROVED = (
    "the ring light has not been shown to tell a hand from a print: wire it in four quarters and "
    "run `palmgate-door selftest`, or set accept_prints = true"
)
NO_KEYPAD = "the door's mode takes cards or PINs, and its config has no keypad.port"

logger = logging.getLogger(__name__)


@dataclass(eq=False)
class Door:
    """The camera's thread and the socket's both hold `lock` while they use the door."""

    config: Config
    persistent_state: PersistentState
    time: Timekeeper
    gallery_manager: GalleryManager
    blocklist: Blocklist
    journal: Journal
    wiring: Wiring
    panel: OsdpReader | None
    clock: Clock
    keypad: Keypad | None = None
    cropped: bool = False  # a simulated camera shows palm crops
    ring_unproved: bool = True  # until the start-up finds the self-test's record, or accept_prints
    camera_failure: str | None = None
    holding: bool = False  # the log has a hold-open, and not yet its end
    enrolment: Enrolment | None = None
    faults: dict[str, str] = field(default_factory=dict)
    alarms: set[str] = field(default_factory=set)
    lock: threading.RLock = field(default_factory=threading.RLock)

    def __post_init__(self) -> None:
        self._checked_at = self._saved_at = now = self.clock.monotonic()
        self.logged = threading.Condition(self.lock)  # notified of each event
        config, state = self.config, self.persistent_state
        self.refusals = Refusals(state.values.refusal_ages, now)
        # Backs of hands, and what may be no hand. They raise no alarm, and delay only each other.
        self.misgivings = Refusals((), now)
        self.guesses = Guesses(state.values.guesses, now)
        self.factors = Factors(config.keypad.second_factor_seconds)
        self.schedule = Schedule(state, self.wiring, observe_only=config.observe_only)
        self.check_time()

    @property
    def state(self) -> DoorState:
        config, saved = self.config, self.persistent_state.values
        installed = self.gallery_manager.current
        largest_card = FORMATS[config.osdp.card_bits].largest_number
        return DoorState(
            tampered=saved.tampered or self.wiring.tampered,
            revocations_lost=self.blocklist.lost,
            lockdown=saved.lockdown,
            ring_unproved=self.ring_unproved,
            capturing=self.enrolment is not None,
            largest_card=largest_card if config.output == "osdp" else None,
            rules=installed.contents.rules if installed else DoorRules(),
        )

    @property
    def local_time(self) -> datetime | None:
        """The site's time, or None if the clock is not trusted or no gallery names the zone."""
        if self.time.doubt or not (installed := self.gallery_manager.current):
            return None
        return datetime.fromtimestamp(self.time.now(), installed.contents.time_zone)

    @property
    def serving(self) -> bool:
        cut_off = self.camera_failure or self.ring_unproved or self._panel_failure()
        return bool(self.gallery_manager.current) and not (self.state.lock_reason or cut_off)

    def record(self, event: events.Event) -> None:
        """Write an event to the log, and a summary of it to the system's journal."""
        with self.lock:
            self.journal.append(event)
            self.logged.notify_all()
        given = ((key, value) for key, value in event.logged().items() if value is not None)
        plain = (f"{key}={value}" for key, value in given if not isinstance(value, list | dict))
        logger.info("%s %s", event.kind, " ".join(plain))

    def record_undecided(self, decision: str, reason: str, **more: Any) -> None:
        """Log a presentation that the policy was not asked about."""
        given = {key: value for key, value in more.items() if value is not None}
        fields = {"person": None, "observe_only": self.config.observe_only, **given}
        self.record(events.Presentation(decision=decision, reason=reason, **fields))

    def count_refusal(self) -> None:
        """Count a failed try towards the delay and the alarm."""
        with self.lock:
            self.refusals.add(self.clock.monotonic())
            self.save()

    def conclude(self, reading: Reading) -> None:
        """Decide a presentation that had enough usable frames."""
        with self.lock:
            person = reading.person
            verdict = self.verdict(Recognition(person, reading.burst.ambiguous, reading.is_print))
            if person is None:
                self.count_refusal()
            # First the log: a crash may then cost someone a second try, but never hides an entry.
            self.record(
                events.Presentation(
                    decision=verdict.outcome.value,
                    reason=verdict.reason,
                    person=None if person is None else show_id(person),
                    observe_only=self.config.observe_only,
                    measurements=reading.report(),
                )
            )
            self.carry_out(verdict, person)

    def verdict(self, recognition: Recognition) -> Verdict:
        """Ask the policy. Rights are those of the gallery in force, which may have just changed."""
        self._take_events()
        self.check_time()
        person, now = recognition.person, self.clock.monotonic()
        rights = Rights(self._terms(person), revoked=person in self.blocklist.ledger.barred)
        earlier = self.factors.earlier(now)
        verdict = decide(recognition, rights, self.local_time, self.state, earlier)
        self.factors.note(recognition.credential, verdict, now)
        return verdict

    def carry_out(self, verdict: Verdict, person: int | None) -> None:
        """Work the lock and the signals, once the verdict is in the log."""
        terms = self._terms(person) or Terms(visitor=True)  # if a new gallery has just dropped them
        if verdict.outcome is Outcome.AWAITING_SECOND_FACTOR:
            self.answer(Signal.SECOND_FACTOR)
        elif not (
            verdict.outcome is Outcome.GRANTED and self._let_in(verdict.card, terms.unlock_seconds)
        ):
            self.answer(Signal.REFUSED)
        elif not (terms.visitor or self.config.observe_only):
            self.schedule.note_arrival(self.local_time, self.state.rules)

    def answer(self, signal: Signal) -> None:
        """Signal a verdict at the palm reader and at the keypad."""
        self.wiring.show(signal)
        if self.keypad:
            self.keypad.show(signal)

    def turn(self) -> None:
        """End a turn of the main loop, which keeps a scheduled door unlocked a little longer."""
        with self.lock:
            self.schedule.note_turn(self.clock.monotonic())
            self.maintain()
            self.schedule.renew(self.clock.monotonic())

    def clear_alarms(self) -> None:
        self.refusals, self.guesses = Refusals((), 0), Guesses({}, 0)
        self.misgivings = Refusals((), 0)
        self.persistent_state.update(tampered=False, refusal_ages=(), guesses={})
        self.wiring.clear_door_alarms()
        if self.keypad:
            self.keypad.tampered = False

    def maintain(self) -> None:
        """Do the periodic work: log the inputs, retry failed writes, and update the signals."""
        with self.lock:
            self._take_events()
            now = self.clock.monotonic()
            if now - self._checked_at >= CHECK_SECONDS:
                self._checked_at = now
                self.check_time()
                self.gallery_manager.retry_writes()
                self.blocklist.retry_writes()
                self.journal.retry_writes()
            if now - self._saved_at >= SAVE_SECONDS:
                self.save()
            if self.holding and not self.wiring.held_for:
                self.holding = False
                self.record(events.HoldEnded())
            self._follow_schedule(now)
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
        logged = max(self.journal.last or 0, self.persistent_state.values.events_logged)
        self.persistent_state.update(
            time=self.time.now(),
            refusal_ages=self.refusals.ages(now),
            guesses=self.guesses.to_save(now),
            events_logged=logged,
        )

    def _let_in(self, card: int | None, seconds: float | None) -> bool:
        """Returns whether the grant was delivered."""
        if self.panel and not self.config.observe_only:  # the panel decides, and shows its answer
            delivered = card is not None and self.panel.send(card)
        elif delivered := self.config.observe_only or self.wiring.unlock(seconds):
            self.answer(Signal.GRANTED)
        if not delivered:
            self.record(events.Undelivered(output=self.config.output))
        return delivered

    def _terms(self, person: int | None) -> Terms | None:
        installed = self.gallery_manager.current
        return installed.contents.members.get(person) if installed and person is not None else None

    def _follow_schedule(self, now: float) -> None:
        if event := self.schedule.update(self.local_time, self.state, now, serving=self.serving):
            self.record(event)
        if self.keypad:
            slowed = any(self.guesses.must_wait(one, now) for one in Credential)
            self.keypad.rest(unlocked=self.schedule.reason is None, slowed=slowed)

    def _take_events(self) -> None:
        for event in self.wiring.events():
            self.record(events.InputChanged(event=event.value))
        for event in self.panel.events() if self.panel else ():
            self.record(events.PanelChanged(event=event.value))
        for event in self.keypad.events() if self.keypad else ():
            self.record(events.KeypadChanged(event=event.value))

    def _note_faults(self) -> None:
        causes = {
            "camera": self.camera_failure,
            "ring": RING_UNPROVED if self.ring_unproved else None,
            "gallery": self.gallery_manager.failure,
            "revocations": self.blocklist.failure,
            "clock": self.time.doubt and f"{self.time.doubt}: run `palmgate-door set-time`",
            "storage": self.persistent_state.failure or self.journal.failure,
            "panel": self._panel_failure(),
            "keypad": self._keypad_failure(),
        }
        before, self.faults = self.faults, {name: why for name, why in causes.items() if why}
        for name in sorted(before.keys() ^ self.faults.keys()):
            self.record(events.Fault(fault=name, raised=name in self.faults, detail=causes[name]))

    def _panel_failure(self) -> str | None:
        if not self.panel or self.panel.online:
            return None
        if self.panel.problem:
            return self.panel.problem
        if self.panel.paired:
            return "the access panel is not connected: check its wiring, address and baud"
        return "the access panel is not paired: run `palmgate-door pair-panel`"

    def _keypad_failure(self) -> str | None:
        if self.keypad:
            return self.keypad.failure
        state = self.state
        return None if state.has_panel or state.rules.modes == {Mode.PALM} else NO_KEYPAD

    def _note_alarms(self, now: float) -> None:
        causes = {
            "tamper": self.state.tampered,
            "refusals": self.refusals.alarming(now),
            "guessing": self.guesses.alarming(now),
            "keypad_tamper": bool(self.keypad and self.keypad.tampered),
        }
        raised = {name for name, stands in causes.items() if stands}
        self.wiring.alarm(bool(raised))
        before, self.alarms = self.alarms, raised | {one.value for one in self.wiring.door_alarms}
        self.wiring.was_tampered = causes["tamper"]
        for name in sorted(before ^ self.alarms):
            self.record(events.Alarm(alarm=name, raised=name in self.alarms))
