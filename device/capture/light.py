"""The ring of LEDs around the lens."""

from collections import deque
from typing import NamedTuple

from device.outputs.clock import REAL_TIME, Clock
from device.outputs.pins import Pins
from device.outputs.settings import QUARTERS, PinSettings

Lit = frozenset[str]  # the quarters that are at full power
NONE: Lit = frozenset()
WHOLE: Lit = frozenset(QUARTERS)
DIM = 0.15  # of full power: what the resistor lets through
REMEMBERED = 256  # switchings, for the simulated camera


class Switching(NamedTuple):
    time: float
    lit: Lit
    dim: bool


class RingLight:
    """Each quarter has a switch, and one more feeds the whole ring through a resistor.

    A one-piece ring is lit whole or not at all. Dimming by PWM would stripe the image.
    """

    def __init__(self, pins: Pins, settings: PinSettings, clock: Clock = REAL_TIME) -> None:
        self._pins, self._clock, self._dim_pin = pins, clock, settings.ring_dim
        self._pin_of = settings.quarters or dict.fromkeys(QUARTERS, settings.ring_lit)
        for pin in (self._dim_pin, *settings.ring):
            pins.claim_output(pin)
        self.history = deque([Switching(clock.monotonic(), NONE, dim=False)], REMEMBERED)

    def dim(self, on: bool) -> None:
        """Switch the dim light, in which the reader watches for a hand."""
        last = self.history[-1]
        if on != last.dim:
            self._pins.write(self._dim_pin, on)
            self.history.append(Switching(max(self._clock.monotonic(), last.time), last.lit, on))

    def set(self, lit: Lit, clock: Clock | None = None) -> float:
        """Light these quarters and no others. Returns the time, by `clock` if one is given."""
        last = self.history[-1]
        before, after = ({self._pin_of[name] for name in one} for one in (last.lit, lit))
        for pin in before ^ after:
            self._pins.write(pin, pin in after)
        now = (clock or self._clock).monotonic()
        self.history.append(Switching(now, lit, last.dim))
        return now
