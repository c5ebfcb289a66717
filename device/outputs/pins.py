"""The Pi's header: what every back end offers."""

from typing import Protocol


class PinError(Exception):
    """A pin could not be claimed, read or driven. The message says what to fix."""


class Pins(Protocol):
    def claim_output(self, pin: int) -> None:
        """Take a pin and drive it low, without its ever going high."""

    def claim_input(self, pin: int) -> None:
        """Take a pin and pull it up: it reads high until a contact grounds it."""

    def write(self, pin: int, high: bool) -> None: ...

    def read(self, pin: int) -> bool: ...

    def close(self) -> None:
        """Drive every output low and let go of all pins."""
