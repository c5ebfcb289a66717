"""The state machine: watch for a hand, hold it if there is a delay, read it, and watch again."""

import contextlib
import logging
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from device.capture.advice import advice
from device.capture.ambient import Spoiled
from device.capture.camera import CameraError, CameraStuckError
from device.capture.scanner import POLL_SECONDS, Presence, Scanner
from device.daemon.access.door import Door
from device.daemon.access.enrolment import Enrolment
from device.daemon.access.reading import Extract, Reading
from device.formats.events import Presentation
from device.outputs.events import Signal
from device.outputs.pins import PinError
from device.pipeline.arrays import Grey
from device.pipeline.retry import Reason

# A camera that stalls gets a new process from the watchdog. If that has no frame either, the next
# restart waits this long, so that a missing camera neither floods the log nor blinds the inputs.
CAMERALESS_SECONDS = 600

logger = logging.getLogger(__name__)


class Watch:
    def __init__(
        self, door: Door, scanner: Scanner, extract: Extract, ping: Callable[[], None]
    ) -> None:
        self._door, self._scanner, self._extract, self._ping = door, scanner, extract, ping
        self._holding = False  # a steady hand has not been read yet
        self._keep_alive_until = door.clock.monotonic() + CAMERALESS_SECONDS

    def step(self) -> None:
        """Run the loop once, which takes about a tenth of a second or one presentation."""
        door = self._door
        try:
            self._advance()
        except CameraError as error:
            door.camera_failure = str(error)
            door.clock.sleep(POLL_SECONDS)
            if door.clock.monotonic() < self._keep_alive_until:
                self._ping()
        else:
            door.camera_failure, self._keep_alive_until = None, 0
            self._ping()
        door.maintain()

    def _advance(self) -> None:
        door = self._door
        if not self._holding:
            presence = self._scanner.poll()
            door.camera_failure = None
            self._holding = presence is Presence.STEADY
            if presence is Presence.MOVING and (door.serving or door.enrolment):
                door.wiring.show(Signal.HOLD_STILL)
        if not self._holding:
            return
        with door.lock:
            enrolment, wait = door.enrolment, door.refusals.wait(door.clock.monotonic())
        if wait and not enrolment:
            door.wiring.show(Signal.HOLD_STILL)
            door.clock.sleep(POLL_SECONDS)
            return
        self._holding = False
        try:
            if enrolment:
                self._capture(enrolment)
            else:
                self._present()
        except (CameraError, CameraStuckError, PinError):
            self._undecided("error", "hardware")
            raise
        except Exception as error:  # whatever it was, the lock has not been touched
            logger.exception("A presentation could not be decided")
            self._undecided("error", "fault", detail=type(error).__name__)
            door.wiring.show(Signal.REFUSED)

    def _present(self) -> None:
        door = self._door
        if not (installed := door.gallery_manager.current):
            self._undecided("error", "no_gallery")
            return
        reading = Reading(installed, door.config.presentation.frames)
        with contextlib.closing(self._scanner.burst()) as burst:
            reading.take(self._pinging(burst), self._extract)
        if reading.conclusive:
            door.conclude(reading)
            return
        why = reading.unusable[-1] if reading.unusable else None
        self._undecided(
            "retry", why.name.lower() if why else "too_brief", measurements=reading.report()
        )
        self._advise(why)

    def _capture(self, enrolment: Enrolment) -> None:
        with contextlib.closing(self._scanner.burst()) as burst:
            taken = enrolment.take(self._pinging(burst), self._extract)
        if taken:
            self._door.wiring.show(Signal.GRANTED)
        else:
            self._advise(enrolment.unusable[-1] if enrolment.unusable else None)

    def _pinging(self, burst: Iterable[Grey | Spoiled]) -> Iterator[Grey | Spoiled]:
        for shot in burst:
            self._ping()
            yield shot

    def _advise(self, why: Reason | Spoiled | None) -> None:
        self._door.wiring.show(advice(why) if why else Signal.HOLD_STILL)
        self._scanner.again()

    def _undecided(self, decision: str, reason: str, **more: Any) -> None:
        fields = {"person": None, "observe_only": self._door.config.observe_only, **more}
        self._door.record(Presentation(decision=decision, reason=reason, **fields))
