"""Real or simulated hardware. The choice is made here, once, and never falls back."""

from dataclasses import dataclass
from pathlib import Path

from device.capture.camera import Camera
from device.capture.light import RingLight
from device.capture.picamera import PiCamera
from device.capture.simulated import SimulatedCamera
from device.formats.config import Config
from device.outputs.lgpio_pins import LgpioPins
from device.outputs.pins import Pins
from device.outputs.simulated import SimulatedPins


@dataclass(frozen=True)
class Backends:
    config: Config
    stage: Path | None = None  # the folder of the simulation, if this is one
    play: tuple[Path, ...] = ()
    cropped: bool = False  # what is played are palm crops

    def pins(self) -> Pins:
        return SimulatedPins(self.stage) if self.stage else LgpioPins(self.config.pins.chip)

    def camera(self, light: RingLight) -> Camera:
        if self.stage:
            return SimulatedCamera(light, self.stage, self.play)
        return PiCamera(self.config.camera)
