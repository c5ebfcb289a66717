"""What every camera back end offers."""

from typing import Protocol

from device.pipeline.arrays import Grey


class CameraError(Exception):
    """The camera is missing, stalled or frozen. The message says what to fix."""


class CameraStuckError(Exception):
    """The camera's driver will not let go. Only a new process can have the camera again."""


class Camera(Protocol):
    def open(self) -> None: ...

    def capture(self) -> Grey:
        """A frame exposed wholly after this call. Raises CameraError rather than block."""

    def focus(self, position: float) -> bool:
        """Move the lens, which takes a few frames. False if it is fixed."""

    def close(self) -> None:
        """Safe to call at any time, also twice; `open` may follow."""
