"""From what the scanner sees to one answer for each palm.

A presentation begins when a palm comes, whatever else is in view. It ends with a verdict, after
which that palm is passed over until it has left or another has taken its place.
"""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from device.capture.advice import advice
from device.capture.ambient import Spoiled
from device.capture.flash import DroppedFrameError
from device.capture.photographs import PalmFlash
from device.capture.relief.check import ReliefCheck
from device.capture.scanner import Absent, Scanner, Seen
from device.daemon.access.door import Door
from device.daemon.access.enrolment import PRINT, TOO_BRIEF, Showing
from device.daemon.access.reading import Reading, Shot, SkinTest, examine
from device.daemon.state.installed_gallery import InstalledGallery
from device.models.load import default_model
from device.outputs.events import Signal
from device.pipeline.extractor import Extractor
from device.pipeline.match.gallery import Palm
from device.pipeline.match.recogniser import Recogniser
from device.pipeline.retry import Reason

MISSES = 2  # unusable flashes in a row before advice is given: at the first, the hand may be moving
ADVICE_SECONDS = 0.8  # to see a signal and act on it
WAITING_SECONDS = 2.5  # between flashes at a hand that keeps still and waits out a delay
MOST_ADVICE = 8  # signals for one hand, before it has to move or leave
FAULT_SECONDS = 5.0  # between two events for a fault that comes again at every flash
MOST_DOUBTS = 2  # about one palm, before it has to leave
# Scores against the palm that was last in view: two palms reach s about once in 10^s. A palm that
# has been answered must surely be the same one. One that is being read need only be likely to.
ANSWERED_SCORE, READING_SCORE = 4.0, 2.0

Attempt = Reading | Showing
Why = Reason | Spoiled | None  # None if the hand left too soon to say


@dataclass
class _Stay:
    """What is known of the hands that have been in view since the view was last without one."""

    attempt: Attempt | None = None
    began: float = 0.0  # when the attempt did
    palm: Palm | None = None  # as the last usable flash showed it
    answered: bool = False  # whether that palm has had its verdict
    skin: SkinTest | None = None  # of that palm
    doubts: int = 0
    waiting: bool = False  # for the delay after refusals to pass
    failed_at: float = -math.inf  # when a fault was last logged
    misses: int = 0
    unusable: list[Reason | Spoiled] = field(default_factory=list)  # and not in an event yet
    advised: list[Why] = field(default_factory=list)


class Presentations:
    def __init__(
        self,
        door: Door,
        scanner: Scanner,
        extractor: Extractor,
        relief_check: ReliefCheck | None,
        on_answer: Callable[[], None] = lambda: None,
    ) -> None:
        """`on_answer` is called when someone at the door has been given a verdict or advice."""
        self._door, self._scanner, self._extractor = door, scanner, extractor
        self._relief_check, self._on_answer = relief_check, on_answer
        self._stay = _Stay()

    @property
    def under_way(self) -> bool:
        return self._stay.attempt is not None

    def see(self, seen: Seen) -> None:
        match seen:
            case PalmFlash():
                try:
                    self._palm(seen)
                except DroppedFrameError:
                    self._scanner.look_again()
            case Reason() | Spoiled():
                self._miss([seen])
            case Absent():
                self._left()
            case None if self._stay.waiting:
                self._door.wiring.show(Signal.HOLD_STILL)

    def abandon(self, reason: str, detail: str | None = None) -> None:
        """End the presentation after a fault."""
        last = self._stay  # its palm is not read again: the fault may have come after its verdict
        self._stay = _Stay(palm=last.palm, answered=last.palm is not None, failed_at=last.failed_at)
        if (now := self._door.clock.monotonic()) - last.failed_at > FAULT_SECONDS:
            self._stay.failed_at = now
            self._door.record_undecided("error", reason, detail=detail)
        self._answer(Signal.REFUSED)

    def _palm(self, flash: PalmFlash) -> None:
        door, stay, began = self._door, self._stay, time.monotonic()
        with door.lock:
            enrolment, installed = door.enrolment, door.gallery_manager.current
        begun_for = stay.attempt.enrolment if isinstance(stay.attempt, Showing) else None
        if stay.attempt and begun_for is not enrolment:
            self._finish()
        if isinstance(stay.attempt, Reading):
            installed = stay.attempt.installed
        searched = None if enrolment else installed
        shots, unusable = examine(
            flash, self._extractor, searched, cropped=door.cropped, whole=bool(enrolment)
        )
        # What may be no palm is searched for, but no more often than strangers can try without
        # raising the alarm, or it would give free guesses.
        now = door.clock.monotonic()
        if enrolment or door.misgivings.wait(now) or door.misgivings.alarming(now):
            unusable += [shot.misgiving for shot in shots if shot.misgiving]
            shots = [shot for shot in shots if not shot.misgiving]
        if not shots:
            self._miss(unusable)
            return

        palm = Palm(0, 0, (shots[-1].sample.template,))
        least = ANSWERED_SCORE if stay.answered or enrolment else READING_SCORE
        if stay.palm and _score(shots, stay.palm, installed) < least:
            self._left()
            stay = self._stay
        stay.palm, stay.misses = palm, 0
        stay.unusable = [] if stay.answered else stay.unusable + unusable
        if not stay.answered and (stay.attempt or self._begin(installed, began, bool(enrolment))):
            self._take(flash, shots)
        # A simulated crop has no outline, so its next image would pass for its leaving.
        if stay.answered or not door.cropped:
            self._scanner.follow(flash)

    def _take(self, flash: PalmFlash, shots: Sequence[Shot]) -> None:
        attempt = self._stay.attempt
        assert attempt
        if isinstance(attempt, Showing):
            attempt.take(flash, shots)
        else:
            refusals, now = self._door.refusals, self._door.clock.monotonic()
            attempt.take(flash, shots, lambda person: refusals.was_copied(person, now))
            if attempt.skin.suspect and attempt.resembles is not None:
                refusals.note_copy(attempt.resembles, now)
        if attempt.settled or self._is_overdue():
            self._finish()
        else:
            self._hold()

    def _begin(
        self, installed: InstalledGallery | None, began: float, enrolling: bool
    ) -> Attempt | None:
        door, stay = self._door, self._stay
        with door.lock:
            enrolment, wait = door.enrolment, door.refusals.wait(door.clock.monotonic())
        stay.skin = stay.skin or SkinTest(self._relief_check)
        stay.began, stay.waiting = door.clock.monotonic(), False
        if enrolling != bool(enrolment):  # it began or ended while the flash was being examined
            self._hold()
        elif enrolment:
            stay.attempt = Showing(enrolment, stay.skin)
        elif installed is None:
            stay.answered = True
            door.record_undecided("error", "no_gallery")
            self._on_answer()
        elif wait:
            stay.waiting = True
            self._hold(min(wait, WAITING_SECONDS))
        else:
            stay.attempt = Reading(installed, door.config.presentation.frames, stay.skin, began)
        return stay.attempt

    def _miss(self, reasons: Sequence[Reason | Spoiled]) -> None:
        """A flash showed something like a hand, and no usable palm."""
        stay = self._stay
        stay.unusable += reasons[-1:]
        stay.misses += 1
        if stay.misses < MISSES and not self._is_overdue():
            self._hold(quietly=stay.answered or bool(stay.advised))
        elif stay.attempt:
            self._finish()
        else:
            self._advise(reasons[-1])

    def _left(self) -> None:
        stay = self._stay
        if stay.attempt:
            self._finish()
        elif stay.waiting or (stay.unusable and not (stay.answered or stay.advised)):
            self._advise(None if stay.waiting else stay.unusable[-1])
        self._stay = _Stay()

    def _finish(self) -> None:
        stay = self._stay
        attempt, stay.attempt, stay.misses = stay.attempt, None, 0
        assert attempt
        attempt.unusable = list(stay.unusable)
        if attempt.doubtful:
            stay.doubts += 1
            stay.answered = stay.doubts >= MOST_DOUBTS
            if isinstance(attempt, Reading):
                self._door.count_refusal()
            self._advise(Spoiled.DOUBTFUL, attempt)
        elif isinstance(attempt, Showing):
            self._finish_showing(attempt)
        elif misgiving := attempt.misgiving:
            stay.answered = misgiving is Reason.BACK
            self._door.misgivings.add(self._door.clock.monotonic())
            self._advise(misgiving, None if misgiving in stay.advised else attempt)
        elif attempt.conclusive:
            stay.answered, stay.unusable = True, []
            self._door.conclude(attempt)
            self._on_answer()
        else:
            self._advise(stay.unusable[-1] if stay.unusable else None, attempt)

    def _finish_showing(self, showing: Showing) -> None:
        self._stay.answered, self._stay.unusable = True, []
        if showing.is_print or (photograph := showing.sharpest) is None:
            self._door.count_refusal()
            self._door.record_undecided("refused", "print")
            showing.enrolment.advise(PRINT)
            self._answer(Signal.REFUSED)
        else:
            showing.enrolment.keep(photograph)
            self._answer(Signal.GRANTED)

    def _advise(self, why: Why, attempt: Attempt | None = None) -> None:
        """Signal what to change. A hand that stays has one event for each kind of advice."""
        door, stay = self._door, self._stay
        if attempt or why not in stay.advised:
            self._record_retry(why, attempt)
        stay.advised = [*stay.advised, why][-2 * MOST_ADVICE :]
        stay.unusable, stay.misses, stay.waiting = [], 0, False
        if len(stay.advised) <= MOST_ADVICE and (door.serving or door.enrolment):
            door.wiring.show(advice(why) if why else Signal.HOLD_STILL)
            self._scanner.look_again(ADVICE_SECONDS)
        self._on_answer()

    def _record_retry(self, why: Why, attempt: Attempt | None) -> None:
        door = self._door
        if enrolment := door.enrolment:
            enrolment.advise(why.value if why else TOO_BRIEF)
        elif not (installed := door.gallery_manager.current):
            door.record_undecided("error", "no_gallery")
        else:
            if not isinstance(attempt, Reading):
                frames = door.config.presentation.frames
                attempt = Reading(installed, frames, SkinTest(None), time.monotonic())
                attempt.unusable = self._stay.unusable
            reason = why.name.lower() if why else "too_brief"
            door.record_undecided("retry", reason, measurements=attempt.report())

    def _hold(self, seconds: float = 0.0, *, quietly: bool = False) -> None:
        if not quietly and (self._door.serving or self._door.enrolment):
            self._door.wiring.show(Signal.HOLD_STILL)
        self._scanner.look_again(seconds)

    def _answer(self, signal: Signal) -> None:
        self._door.wiring.show(signal)
        self._on_answer()

    def _is_overdue(self) -> bool:
        spent = self._door.clock.monotonic() - self._stay.began
        return self.under_way and spent > self._door.config.presentation.seconds


def _score(shots: Sequence[Shot], palm: Palm, installed: InstalledGallery | None) -> float:
    recogniser = installed.recogniser if installed else Recogniser(default_model())
    return recogniser.score(shots[-1].sample, palm)
