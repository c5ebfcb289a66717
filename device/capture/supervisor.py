"""Keeps a camera going: notices that it has stalled, frozen or gone, and opens it again."""

import math

import numpy as np

from device.capture.camera import Camera, CameraError, Frame
from device.outputs.clock import Clock
from device.pipeline.arrays import Grey
from device.pipeline.frame import to_frame

REOPEN_SECONDS = 1.0
# A wholly black or white frame has no noise to tell it from the last, so it proves nothing.
_FLAT = 1
# In the dark, all but a few pixels are clipped to black, and two frames can be equal by chance.
MOST_REPEATS = 2


class SupervisedCamera:
    def __init__(self, camera: Camera, clock: Clock) -> None:
        self._camera, self._clock = camera, clock
        self._open = False
        self._reopen_at = -math.inf
        self._error = ""
        self._last: Grey | None = None

    def capture(self, after: float | None = None) -> Frame:
        """A new frame of the pipeline's size. Raises CameraError while there is none to be had."""
        if not self._open and self._clock.monotonic() < self._reopen_at:
            raise CameraError(self._error)
        try:
            if not self._open:
                self._camera.open()
                self._open = True
            return self._fresh(after)
        except CameraError as error:
            self._error = str(error)
            self.close()
            self._reopen_at = self._clock.monotonic() + REOPEN_SECONDS
            raise

    def close(self) -> None:
        self._open = False
        self._camera.close()

    def _fresh(self, after: float | None) -> Frame:
        for _ in range(MOST_REPEATS + 1):
            frame = self._camera.capture(after)
            if not self._repeats(frame.pixels):
                self._last = frame.pixels
                return Frame(to_frame(frame.pixels), frame.time)
            after = frame.time
        raise CameraError("the camera repeats one frame: reseat its cable, and check the power")

    def _repeats(self, pixels: Grey) -> bool:
        last = self._last  # a few rows settle it nearly every time
        same = last is not None and all(np.array_equal(pixels[::n], last[::n]) for n in (64, 1))
        return same and bool(np.ptp(pixels) > _FLAT)
