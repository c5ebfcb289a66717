"""Taking frames under a sequence of lights, switched by the frames' timestamps.

The sensor exposes its rows one after another, so the light may change only in the few
milliseconds between one frame's last row and the next one's first. A thread of its own does that,
which leaves the caller free to work on each frame while the next ones are being taken.
"""

import math
import secrets
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue
from typing import Protocol

from device.capture.camera import CameraError, Frame
from device.capture.light import NONE, WHOLE, Lit, RingLight
from device.capture.relief.frames import LitFrame
from device.capture.settings import CameraSettings
from device.outputs.clock import REAL_TIME, Clock, SimulatedClock
from device.outputs.settings import QUARTERS

# WCAG 2.3.1 allows three flashes in any second. Both their starts and their ends keep this apart.
FLASH_SECONDS = 0.35
DARK_SECONDS = 0.25  # from the end of one flash to the start of the next
REFERENCES = 2  # unlit frames before the lit ones: one for each phase of the room light's flicker
LATE_SECONDS = 0.0015  # a switching this late spoils only the top tenth of the rows
MOST_DROPS = 3  # flashes in a row that lose a frame, which is then a fault of the camera
DROPS_FRAMES = "the camera drops frames: reseat its cable, and check the power"

Pattern = Callable[[], list[Lit]]


def halves() -> list[Lit]:
    """Half the ring, turning once round the lens from a random start in a random direction.

    Two quarters at a time show more slope than one, with less noise, and the total light is steady.
    """
    return [frozenset({QUARTERS[turn], QUARTERS[turn - 1]}) for turn in _random_turns()]


def single_quarters() -> list[Lit]:
    return [frozenset({QUARTERS[turn]}) for turn in _random_turns()]


def whole_ring() -> list[Lit]:
    return [WHOLE] * len(QUARTERS)


def _random_turns() -> list[int]:
    start, direction = secrets.randbelow(len(QUARTERS)), secrets.choice((1, -1))
    return [(start + direction * step) % len(QUARTERS) for step in range(len(QUARTERS))]


class DroppedFrameError(Exception):
    """The camera did not deliver a frame of the flash. Another flash may succeed."""


class FrameSource(Protocol):
    def capture(self, after: float | None = None) -> Frame: ...


class Flasher:
    """Lights the ring for a few frames at a time, and never more than three times in a second."""

    def __init__(
        self,
        camera: FrameSource,
        light: RingLight,
        clock: Clock = REAL_TIME,
        settings: CameraSettings | None = None,
    ) -> None:
        self._camera, self._light, self._clock = camera, light, clock
        settings = settings or CameraSettings()
        self._period, self._exposing = settings.frame_seconds, settings.exposing_seconds
        self._thread = ThreadPoolExecutor(1, "ring-light")
        self._switching: Future[None] | None = None
        self._allowed_at = -math.inf
        self._drops = 0

    def ready(self, last: Frame) -> bool:
        """Whether a flash after this frame would begin before the next look at the scene."""
        if self._switching and not self._switching.done():
            return False
        return self._first_frame(last) <= max(self._soonest(last), REFERENCES + 2)

    def flash(self, last: Frame, sequence: Sequence[Lit]) -> Iterator[LitFrame]:
        """Start a flash after this frame. Yields two unlit frames, then one for each light.

        Frames with even places in that order are an even number of frames apart, as are those with
        odd places. The iterator raises DroppedFrameError or CameraError. The light goes out by
        itself, however many of the frames are taken.
        """
        self.wait()
        first = last.time + self._first_frame(last) * self._period
        times: SimpleQueue[float | None] = SimpleQueue()
        for before in range(REFERENCES, 0, -1):
            times.put(first - before * self._period)
        if isinstance(self._clock, SimulatedClock):  # time that no other thread can wait for
            ahead = SimulatedClock()
            ahead.sleep(self._clock.monotonic())
            self._switch(sequence, first, times, ahead)
        else:
            self._switching = self._thread.submit(self._switch, sequence, first, times, self._clock)
        return self._frames([*[NONE] * REFERENCES, *sequence], times)

    def take(self, sequence: Sequence[Lit]) -> list[LitFrame]:
        """Wait until a flash is allowed, and return one frame for each light of the sequence."""
        while True:
            with suppress(DroppedFrameError):
                return list(self.flash(self._camera.capture(), sequence))[REFERENCES:]

    def wait(self) -> None:
        """Wait for the light to go out. Raises PinError if it could not be switched."""
        switching, self._switching = self._switching, None
        if switching:
            switching.result()

    def close(self) -> None:
        self._thread.shutdown()

    def _first_frame(self, last: Frame) -> int:
        """The first frame that may be lit, counted from `last`."""
        return max(self._soonest(last), self._frame_after(last, self._allowed_at))

    def _soonest(self, last: Frame) -> int:
        # The hand may have come while `last` was being exposed, so the references follow it.
        return max(REFERENCES + 1, self._frame_after(last, self._clock.monotonic()))

    def _frame_after(self, last: Frame, switched: float) -> int:
        return 1 + math.ceil(max(switched - last.time - self._exposing, 0) / self._period)

    def _switch(
        self, sequence: Sequence[Lit], first: float, times: SimpleQueue[float | None], clock: Clock
    ) -> None:
        """Put the time of each light's frame into `times`. After a late switching, frames are
        left out in pairs, so a busy computer takes longer but never uses a torn frame."""
        start, rose = first, None
        try:
            for lit in sequence:
                clock.sleep(max(0, start - self._period + self._exposing - clock.monotonic()))
                switched = self._light.set(lit, clock)
                rose = rose or switched
                while start + LATE_SECONDS < switched:
                    start += 2 * self._period
                times.put(start)
                start += self._period
            clock.sleep(max(0, start - self._period + self._exposing - clock.monotonic()))
        finally:
            times.put(None)
            fell = self._light.set(NONE, clock)
            # A millisecond less, so that the frame due at that very time is not passed over.
            self._allowed_at = max((rose or fell) + FLASH_SECONDS, fell + DARK_SECONDS) - 0.001

    def _frames(self, lights: list[Lit], times: SimpleQueue[float | None]) -> Iterator[LitFrame]:
        earlier_drops, self._drops = self._drops, 0
        for lit in lights:
            if (wanted := times.get()) is None:
                self.wait()
                raise DroppedFrameError
            frame = self._camera.capture(wanted - self._period / 2)
            if abs(frame.time - wanted) > LATE_SECONDS:
                self._drops = earlier_drops + 1
                if self._drops >= MOST_DROPS:
                    raise CameraError(DROPS_FRAMES)
                raise DroppedFrameError
            yield LitFrame(frame.pixels, frame.time, lit)
