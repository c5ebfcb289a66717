"""Stands in for lgpio, so that the unit's `ExecStopPost` works the simulated header."""

from pathlib import Path

from device.outputs.simulated import Header

HEADER = Header(Path("/var/cache/palmgate/stage"))
error = OSError


def gpiochip_open(number):
    if number != 15:  # as on a Pi 5 with a recent kernel
        raise error("can not open gpiochip")
    return number


def gpio_get_chip_info(handle):
    return [0, 54, f"gpiochip{handle}", "pinctrl-rp1"]


def gpio_write(handle, pin, level):
    HEADER.drive(pin, bool(level))


gpio_claim_output = gpio_write


def gpiochip_close(handle):
    pass
