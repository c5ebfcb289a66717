"""The reader as the self-test drives it, and the result of one check."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum

from device.capture.camera import Camera
from device.capture.flash import Flasher
from device.capture.light import RingLight
from device.capture.presence import PalmFinder
from device.capture.relief.check import ReliefCheck
from device.capture.supervisor import SupervisedCamera
from device.outputs.clock import Clock

WAIT_SECONDS = 15.0  # for the installer to do what was asked


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str  # what was seen; on failure, also what to fix
    ran: bool = True


def skipped(name: str, cause: str) -> Check:
    return Check(name, False, f"not checked: first fix the {cause}", ran=False)


class Prompt(StrEnum):
    PALM = "Hold your bare palm over the reader, and keep it there."
    SHEET = "Now take your hand away, and hold a flat sheet of plain paper squarely in its place."


@dataclass(frozen=True)
class Reader:
    lens: Camera  # only for moving the focus
    camera: SupervisedCamera
    light: RingLight
    flasher: Flasher
    finder: PalmFinder
    relief: ReliefCheck
    prompt: Callable[[Prompt], None]
    clock: Clock

    def waiting(self) -> Iterator[None]:
        """Yield until the installer has had long enough. Each flash in between takes time."""
        deadline = self.clock.monotonic() + WAIT_SECONDS
        while self.clock.monotonic() < deadline:
            yield
