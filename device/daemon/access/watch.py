"""The daemon's loop: look at the door, keep faults away from the lock, and feed the watchdog."""

import logging
from collections.abc import Callable

from device.capture.camera import CameraError, CameraStuckError
from device.capture.scanner import POLL_SECONDS, Scanner
from device.daemon.access.credentials import Credentials
from device.daemon.access.door import Door
from device.daemon.access.presentations import Presentations
from device.outputs.pins import PinError

# A camera that stalls gets a new process from the watchdog. If that has no frame either, the next
# restart waits this long, so that a missing camera neither floods the log nor blinds the inputs.
CAMERALESS_SECONDS = 600

logger = logging.getLogger(__name__)


class Watch:
    def __init__(
        self, door: Door, scanner: Scanner, presentations: Presentations, ping: Callable[[], None]
    ) -> None:
        self._door, self._scanner, self._presentations = door, scanner, presentations
        self._ping, self._credentials = ping, Credentials(door)
        self._keep_alive_until = door.clock.monotonic() + CAMERALESS_SECONDS

    def step(self) -> None:
        """Run the loop once, which takes a twentieth of a second, or one flash."""
        door = self._door
        try:
            self._advance()
        except CameraError as error:
            door.camera_failure = str(error)
            door.clock.sleep(2 * POLL_SECONDS)
            if door.clock.monotonic() < self._keep_alive_until:
                self._ping()
        else:
            door.camera_failure, self._keep_alive_until = None, 0
            self._ping()
        self._credentials.take_entries()  # even with no camera
        door.turn()

    def _advance(self) -> None:
        seen = None
        try:
            seen = self._scanner.poll()
            self._door.camera_failure = None
            self._presentations.see(seen)
        except (CameraError, CameraStuckError, PinError):
            if seen or self._presentations.under_way:
                self._presentations.abandon("hardware")
            raise
        except Exception as error:  # whatever it was, the lock has not been touched
            logger.exception("A presentation could not be decided")
            self._presentations.abandon("fault", type(error).__name__)
