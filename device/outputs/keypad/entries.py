"""Turns a keypad's reports into card numbers and PINs. No I/O."""

import math
from dataclasses import dataclass, field

from device.outputs.cards import FORMATS, CardError
from device.outputs.keypad.settings import KeypadSettings

ENTER, CLEAR = b"\r#", b"\x7f*"  # each as the standard sends it, and as it is printed on the key
PAUSE_SECONDS = 5  # after which the digits so far are taken to be someone else's
MOST_DIGITS = 32  # more than any PIN has


@dataclass(frozen=True)
class Card:
    number: int | None  # None if it is not one of this site's cards
    problem: str | None = None  # why not. It leaves out the number, which may be a key elsewhere


@dataclass(frozen=True)
class Pin:
    digits: str = field(repr=False)


Entry = Card | Pin


def read_card(data: bytes, bits: int, settings: KeypadSettings) -> Card:
    if bits != settings.card_bits:
        return Card(None, f"the card has {bits} bits, and keypad.card_bits is {settings.card_bits}")
    if bits not in FORMATS:
        return Card(int.from_bytes(data))
    padding = -bits % 8  # which some readers do not leave at zero
    try:
        facility, number = FORMATS[bits].decode(data[:-1] + bytes([data[-1] >> padding << padding]))
    except CardError:
        return Card(None, "the card's parity is wrong")
    if facility != settings.facility_code:
        ours = settings.facility_code
        return Card(None, f"the card's facility is {facility}, and keypad.facility_code is {ours}")
    return Card(number)


class PinBuffer:
    """Collects digits until `#`, as PINs differ in length. `*` starts again."""

    def __init__(self) -> None:
        self._digits, self._pressed_at = "", -math.inf

    def press(self, keys: bytes, now: float) -> list[Pin]:
        if now - self._pressed_at > PAUSE_SECONDS:
            self.clear()
        self._pressed_at, pins = now, []
        for key in keys:
            if key in ENTER and self._digits:
                pins.append(Pin(self._digits))
            if key in ENTER + CLEAR:
                self.clear()
            elif bytes([key]).isdigit():
                self._digits = (self._digits + chr(key))[:MOST_DIGITS]
        return pins

    def clear(self) -> None:
        self._digits = ""
