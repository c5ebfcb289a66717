"""What every camera back end offers."""

from dataclasses import dataclass
from typing import Protocol

from device.pipeline.arrays import Grey


class CameraError(Exception):
    """The camera is missing, stalled or frozen. The message says what to fix."""


class CameraStuckError(Exception):
    """The camera's driver will not let go. Only a new process can have the camera again."""


@dataclass(frozen=True, eq=False)
class Frame:
    pixels: Grey
    time: float  # when the first row's exposure began, on the monotonic clock


class Camera(Protocol):
    """A sensor that takes frames all the time, `CameraSettings.frame_seconds` apart."""

    def open(self) -> None: ...

    def capture(self, after: float | None = None) -> Frame:
        """Return the first frame whose exposure began after this time, or after this call.

        The last few frames are kept, so the time may be in the recent past. Raises CameraError
        rather than block.
        """

    def focus(self, position: float) -> bool:
        """Move the lens, which takes a few frames. False if it is fixed."""

    def close(self) -> None:
        """Safe to call at any time, also twice; `open` may follow."""
