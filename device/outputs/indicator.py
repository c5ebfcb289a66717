"""The coloured light and the buzzer, by which the reader speaks to the person at the door."""

import math
import threading
from dataclasses import dataclass
from enum import Flag, auto
from typing import Generic, TypeVar

from device.outputs.clock import Clock
from device.outputs.events import Signal
from device.outputs.pins import Pins
from device.outputs.settings import PinSettings

Value = TypeVar("Value")


class Colour(Flag):
    OFF = 0
    RED = auto()
    GREEN = auto()
    BLUE = auto()
    AMBER = RED | GREEN
    MAGENTA = RED | BLUE
    CYAN = GREEN | BLUE
    WHITE = RED | GREEN | BLUE


@dataclass(frozen=True)
class Blink(Generic[Value]):
    """`on` for `on_seconds`, then `off` for `off_seconds`, over and over for `seconds`."""

    on: Value
    off: Value
    on_seconds: float = 1.0
    off_seconds: float = 0.0
    seconds: float = math.inf

    def at(self, elapsed: float) -> Value:
        period = self.on_seconds + self.off_seconds
        return self.on if period and elapsed % period < self.on_seconds else self.off


def _light(colour: Colour, on: float, off: float, seconds: float = math.inf) -> Blink[Colour]:
    return Blink(colour, Colour.OFF, on, off, seconds)


def _beeps(count: int, each: float) -> Blink[bool]:
    return Blink(True, False, each, each, 2 * count * each)


# Each signal differs in rhythm or sound as well as in colour, for those who can't tell red from
# green or can't see the light. Nothing flashes more than three times a second.
LIGHTS = {
    Signal.READY: _light(Colour.BLUE, 1, 0),
    Signal.CLOSER: _light(Colour.AMBER, 0.4, 0.4, 0.8),
    Signal.FURTHER: _light(Colour.MAGENTA, 0.2, 0.2, 0.8),
    Signal.HOLD_STILL: _light(Colour.WHITE, 1, 0, 0.5),
    Signal.TURN_OVER: Blink(Colour.AMBER, Colour.MAGENTA, 0.4, 0.4, 1.6),
    Signal.SECOND_FACTOR: _light(Colour.CYAN, 0.7, 0.3, 3.0),
    Signal.GRANTED: _light(Colour.GREEN, 1, 0, 2.0),
    Signal.REFUSED: _light(Colour.RED, 0.25, 0.25, 1.5),
    Signal.OUT_OF_SERVICE: _light(Colour.RED, 0.2, 1.8),
}
SOUNDS = {
    Signal.CLOSER: _beeps(1, 0.06),
    Signal.FURTHER: _beeps(2, 0.06),
    Signal.TURN_OVER: _beeps(4, 0.06),
    Signal.SECOND_FACTOR: _beeps(2, 0.15),
    Signal.GRANTED: _beeps(1, 0.5),
    Signal.REFUSED: _beeps(3, 0.2),
}


class _Track(Generic[Value]):
    def __init__(self) -> None:
        self.blink: Blink[Value] | None = None
        self._since = 0.0

    def play(self, blink: Blink[Value] | None, now: float) -> None:
        self.blink, self._since = blink, now

    def at(self, now: float) -> Value | None:
        if self.blink is None or now - self._since >= self.blink.seconds:
            return None
        return self.blink.at(now - self._since)


class Indicator:
    """A passing signal shows over a lasting one. A panel's lasting light stands in for READY."""

    def __init__(self, pins: Pins, settings: PinSettings, clock: Clock) -> None:
        self._pins, self._clock, self._buzzer = pins, clock, settings.buzzer
        self._leds = {
            Colour.RED: settings.red,
            Colour.GREEN: settings.green,
            Colour.BLUE: settings.blue,
        }
        for pin in (*self._leds.values(), self._buzzer):
            pins.claim_output(pin)
        self._lock = threading.Lock()
        self._state: _Track[Colour] = _Track()
        self._passing: _Track[Colour] = _Track()
        self._panel: _Track[Colour] = _Track()
        self._sound: _Track[bool] = _Track()
        self.show(Signal.OUT_OF_SERVICE)

    def show(self, signal: Signal) -> None:
        """Saying again what is being said changes nothing, so a loop may do it at every turn."""
        light, now = LIGHTS[signal], self._clock.monotonic()
        track = self._state if math.isinf(light.seconds) else self._passing
        with self._lock:
            if track.blink is light and track.at(now) is not None:
                return
            track.play(light, now)
            if signal in SOUNDS:
                self._sound.play(SOUNDS[signal], now)

    def panel_light(self, blink: Blink[Colour] | None, *, lasting: bool) -> None:
        with self._lock:
            (self._panel if lasting else self._passing).play(blink, self._clock.monotonic())

    def panel_sound(self, blink: Blink[bool] | None) -> None:
        with self._lock:
            self._sound.play(blink, self._clock.monotonic())

    def tick(self) -> None:
        now = self._clock.monotonic()
        with self._lock:
            colour = self._passing.at(now)
            if colour is None and self._state.blink is LIGHTS[Signal.READY]:
                colour = self._panel.at(now)
            if colour is None:
                colour = self._state.at(now) or Colour.OFF
            sounding = bool(self._sound.at(now))
        for part, pin in self._leds.items():
            self._pins.write(pin, part in colour)
        self._pins.write(self._buzzer, sounding)
