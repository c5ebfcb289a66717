"""Keeps a camera going: notices that it has stalled, frozen or gone, and opens it again."""

import math

import numpy as np

from device.capture.camera import Camera, CameraError
from device.outputs.clock import Clock
from device.pipeline.arrays import Grey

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

    def capture(self) -> Grey:
        """A new frame, never one seen before. While there is none to be had, CameraError."""
        if not self._open and self._clock.monotonic() < self._reopen_at:
            raise CameraError(self._error)
        try:
            if not self._open:
                self._camera.open()
                self._open = True
            return self._fresh()
        except CameraError as error:
            self._error = str(error)
            self.close()
            self._reopen_at = self._clock.monotonic() + REOPEN_SECONDS
            raise

    def close(self) -> None:
        self._open = False
        self._camera.close()

    def _fresh(self) -> Grey:
        for _ in range(MOST_REPEATS + 1):
            frame = self._camera.capture()
            same = self._last is not None and np.array_equal(frame, self._last)
            if not same or np.ptp(frame) <= _FLAT:
                self._last = frame
                return frame
        raise CameraError("the camera repeats one frame: reseat its cable, and check the power")
