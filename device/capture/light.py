"""The ring of LEDs around the lens."""

from enum import Enum, auto

from device.outputs.pins import Pins
from device.outputs.settings import PinSettings


class Level(Enum):
    OFF = auto()
    DIM = auto()
    LIT = auto()


class RingLight:
    """Two switches feed it, one through a resistor. Dimming by PWM would stripe the image."""

    def __init__(self, pins: Pins, settings: PinSettings) -> None:
        self._pins, self._dim, self._lit = pins, settings.ring_dim, settings.ring_lit
        pins.claim_output(self._dim)
        pins.claim_output(self._lit)
        self.level = Level.OFF

    def set(self, level: Level) -> None:
        if level is not self.level:
            self._pins.write(self._lit, level is Level.LIT)
            self._pins.write(self._dim, level is Level.DIM)
            self.level = level
