"""Real or simulated hardware. The choice is made here, once, and never falls back."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from device.capture.camera import Camera
from device.capture.light import RingLight
from device.capture.picamera import PiCamera
from device.capture.relief.standin import with_relief
from device.capture.simulated import SimulatedCamera
from device.capture.tone import to_light
from device.formats.config import Config
from device.outputs.clock import REAL_TIME, Clock
from device.outputs.lgpio_pins import LgpioPins
from device.outputs.pins import Pins
from device.outputs.simulated import SimulatedPins
from device.pipeline.arrays import Floats, Grey

if TYPE_CHECKING:
    from device.capture.presence import PalmFinder


@dataclass
class Backends:
    config: Config  # a simulation's gets pins for four quarters, if it names none
    stage: Path | None = None  # the folder of the simulation, if this is one
    play: tuple[Path, ...] = ()
    cropped: bool = False  # what is played are palm crops

    def __post_init__(self) -> None:
        if self.stage:
            self.config = self.config.model_copy(update={"pins": self.config.pins.with_quarters()})

    def pins(self) -> Pins:
        return SimulatedPins(self.stage) if self.stage else LgpioPins(self.config.pins.chip)

    def camera(self, light: RingLight, clock: Clock = REAL_TIME, seed: int | None = None) -> Camera:
        settings = self.config.camera
        if self.stage is None:
            return PiCamera(settings)
        return SimulatedCamera(light, self.stage, self._relief, self.play, clock, settings, seed)

    def finder(self) -> "PalmFinder":
        # Not before it is needed: importing the pipeline may mean minutes of compiling.
        from device.capture.presence import PalmFinder
        from device.models.load import load_extractor

        return PalmFinder(load_extractor().locator, self.cropped)

    def _relief(self, image: Grey) -> dict[str, Floats]:
        return with_relief(to_light(image), self.finder().corners(image))
