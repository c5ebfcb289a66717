import sys
from types import SimpleNamespace

import pytest

from device.outputs.lgpio_pins import LgpioPins
from device.outputs.simulated import Header, SimulatedPins


class LgpioError(Exception):
    pass


@pytest.fixture
def header(tmp_path):
    return Header(tmp_path)


@pytest.fixture
def lgpio(header, monkeypatch):
    """lgpio's calls, on a simulated header. Like the real one, it leaves pins driven on closing."""
    pulls, levels, busy = {}, {}, set()

    def gpiochip_open(chip):
        if chip != 0:
            raise LgpioError("can not open gpiochip")
        return 77

    def gpio_claim_output(handle, pin, level):
        if pin in busy:
            raise LgpioError("GPIO busy")
        levels[pin] = level
        header.drive(pin, bool(level))

    def gpio_write(handle, pin, level):
        if levels[pin] != level:
            gpio_claim_output(handle, pin, level)

    def gpio_read(handle, pin):
        return levels[pin] if pin in levels else int(pulls[pin] == 32 and not header.is_closed(pin))

    module = SimpleNamespace(
        error=LgpioError,
        SET_PULL_UP=32,
        busy=busy,
        gpiochip_open=gpiochip_open,
        gpiochip_close=lambda handle: None,
        gpio_claim_output=gpio_claim_output,
        gpio_claim_input=lambda handle, pin, flags=0: pulls.update({pin: flags}),
        gpio_write=gpio_write,
        gpio_read=gpio_read,
    )
    monkeypatch.setitem(sys.modules, "lgpio", module)
    return module


@pytest.fixture(params=["simulated", "lgpio"])
def pins(request, tmp_path, lgpio):
    return LgpioPins(0) if request.param == "lgpio" else SimulatedPins(tmp_path)
