"""The Pi's real pins, through lgpio: the one library that works on every model.

gpiozero is not used, as it falls back to other back ends and can pulse a pin as it claims it.
"""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from device.outputs.pins import PinError

HEADER_LABELS = ("pinctrl-rp1", "pinctrl-bcm2711", "pinctrl-bcm2835")  # Pi 5, Pi 4, earlier ones
CHIP_NUMBERS = range(256)


class LgpioPins:
    """The header's chip is found by its label, because its number changes with the kernel.

    `chip` is opened only where no chip has such a label: a number that was right when the config
    was written may by now belong to the chip that works the Pi's own power and radio.
    """

    def __init__(self, chip: int | None = None) -> None:
        try:
            import lgpio
        except ImportError as error:
            raise PinError("lgpio is missing: sudo apt install python3-lgpio") from error
        except OSError as error:  # importing it makes a pipe in the working directory
            raise PinError(f"lgpio cannot write to {Path.cwd()}: run from elsewhere") from error
        self._lgpio = lgpio
        self._outputs: set[int] = set()
        self._inputs: set[int] = set()
        self._chip = self._open_header(chip)
        self._open = True

    def claim_output(self, pin: int) -> None:
        with self._explained(f"GPIO {pin}", "stop the program or overlay that holds it"):
            self._lgpio.gpio_claim_output(self._chip, pin, 0)
        self._outputs.add(pin)

    def claim_input(self, pin: int) -> None:
        with self._explained(f"GPIO {pin}", "stop the program or overlay that holds it"):
            self._lgpio.gpio_claim_input(self._chip, pin, self._lgpio.SET_PULL_UP)
        self._inputs.add(pin)

    def write(self, pin: int, high: bool) -> None:
        if pin not in self._outputs:  # lgpio would claim it unasked
            raise PinError(f"GPIO {pin} is not claimed as an output")
        with self._explained(f"GPIO {pin}", "restart the Pi"):
            self._lgpio.gpio_write(self._chip, pin, int(high))

    def read(self, pin: int) -> bool:
        if pin not in self._inputs and pin not in self._outputs:
            raise PinError(f"GPIO {pin} is not claimed")
        with self._explained(f"GPIO {pin}", "restart the Pi"):
            return bool(self._lgpio.gpio_read(self._chip, pin))

    def close(self) -> None:
        if not self._open:
            return
        self._open = False
        with contextlib.ExitStack() as steps:  # one pin's failure must not leave the others high
            steps.callback(self._lgpio.gpiochip_close, self._chip)
            steps.callback(self._inputs.clear)
            steps.callback(self._outputs.clear)
            for pin in self._outputs:
                steps.callback(self.write, pin, False)

    def _open_header(self, named: int | None) -> int:
        for number in CHIP_NUMBERS:
            with contextlib.suppress(self._lgpio.error):  # the numbers have gaps
                handle: int = self._lgpio.gpiochip_open(number)
                *_, label = self._lgpio.gpio_get_chip_info(handle)
                if label in HEADER_LABELS:
                    return handle
                self._lgpio.gpiochip_close(handle)
        if named is None:
            raise PinError(
                "cannot open the GPIO chip of a Raspberry Pi's header: join the group gpio, or on"
                " another board set pins.chip"
            )
        with self._explained(f"/dev/gpiochip{named}", "check pins.chip, and join the group gpio"):
            return int(self._lgpio.gpiochip_open(named))

    @contextlib.contextmanager
    def _explained(self, what: str, remedy: str) -> Iterator[None]:
        try:
            yield
        except self._lgpio.error as error:
            raise PinError(f"cannot use {what} ({error}): {remedy}") from error
