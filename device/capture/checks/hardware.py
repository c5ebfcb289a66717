"""The checks of the hardware, in their order. The daemon must not be running."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass

from device.capture.camera import Camera, CameraError, CameraStuckError
from device.capture.checks import ring
from device.capture.checks.optics import check_focus, check_light
from device.capture.checks.reader import Check, Prompt, Reader, skipped
from device.capture.flash import Flasher
from device.capture.light import RingLight
from device.capture.presence import PalmFinder
from device.capture.relief.check import ReliefCheck
from device.capture.settings import CameraSettings
from device.capture.supervisor import SupervisedCamera
from device.outputs.clock import REAL_TIME, Clock
from device.outputs.pins import PinError, Pins
from device.outputs.settings import PinSettings


@dataclass(frozen=True)
class HardwareTest:
    make_pins: Callable[[], Pins]
    make_camera: Callable[[RingLight], Camera]
    finder: PalmFinder
    relief: ReliefCheck
    wiring: PinSettings
    settings: CameraSettings
    prompt: Callable[[Prompt], None]  # tells the installer what to do next
    clock: Clock = REAL_TIME

    def run(self, *, prove_ring: bool) -> list[Check]:
        """Pins, camera, light and focus; with `prove_ring`, also quarters, palm and sheet."""
        names = ["pins", "camera", "light", "focus", *(ring.NAMES if prove_ring else ())]
        checks: dict[str, Check] = {}
        try:
            with closing(self.make_pins()) as pins:
                checks["pins"] = check_pins(pins, self.wiring)
                for check in self._check_reader(pins, prove_ring):
                    checks[check.name] = check
            cause = "light"
        except (PinError, CameraError, CameraStuckError) as error:
            cause = "pins" if isinstance(error, PinError) else "camera"
            checks[cause] = Check(cause, False, str(error))
        return [checks.get(name) or skipped(name, cause) for name in names]

    def _check_reader(self, pins: Pins, prove_ring: bool) -> Iterator[Check]:
        light = RingLight(pins, self.wiring, self.clock)
        lens = self.make_camera(light)
        with (
            closing(SupervisedCamera(lens, self.clock)) as camera,
            closing(Flasher(camera, light, self.clock, self.settings)) as flasher,
        ):
            light.dim(True)
            height, width = [camera.capture() for _ in range(3)][-1].pixels.shape
            yield Check("camera", True, f"fresh frames of {width} × {height}")
            reader = Reader(
                lens, camera, light, flasher, self.finder, self.relief, self.prompt, self.clock
            )
            check, in_view = check_light(reader, self.settings)
            yield check
            if in_view:
                yield check_focus(reader, self.settings)
                if prove_ring:
                    yield from ring.check_ring(reader, self.wiring.quarters)


def check_pins(pins: Pins, wiring: PinSettings) -> Check:
    """Outputs are only driven low, and contacts read."""
    faults = []
    for name in ("relay", "red", "green", "blue", "buzzer", "alarm"):
        pin = getattr(wiring, name)
        pins.claim_output(pin)
        if pins.read(pin):
            faults.append(f"{name} (GPIO {pin}) stays high: look for a short to 3.3 V")
    for name, rests_closed, remedy in (
        ("door_contact", True, "is open: shut the door"),
        ("tamper", True, "is open: shut the housing"),
        ("exit_button", False, "is closed: use its normally open contact"),
        ("keypad", False, "is closed: use its normally open contact"),
    ):
        if (pin := getattr(wiring, name)) is not None:
            pins.claim_input(pin)
            if pins.read(pin) == rests_closed:
                faults.append(f"{name} (GPIO {pin}) {remedy}, or check its wires")
    return Check("pins", not faults, "; ".join(faults) or "outputs low, contacts at rest")
