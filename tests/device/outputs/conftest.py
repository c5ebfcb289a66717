import sys
from types import SimpleNamespace

import pytest

from device.outputs.events import Signal
from device.outputs.lgpio_pins import LgpioPins
from device.outputs.settings import LockSettings, PinSettings
from device.outputs.simulated import Header, SimulatedPins
from device.outputs.wiring import Wiring


class LgpioError(Exception):
    pass


@pytest.fixture
def header(tmp_path):
    return Header(tmp_path)


@pytest.fixture
def lgpio(header, monkeypatch):
    """lgpio's calls, on a simulated header. Like the real one, it leaves pins driven on closing."""
    pulls, levels, busy, opened = {}, {}, set(), set()
    chips = {11: "gpio-brcmstb@107d508500", 12: "gpio-brcmstb@107d517c00", 15: "pinctrl-rp1"}

    def gpiochip_open(chip):
        if chip not in chips:
            raise LgpioError("can not open gpiochip")
        opened.add(chip)
        return chip

    def gpio_claim_output(handle, pin, level):
        assert chips[handle].startswith("pinctrl-"), "this is not the header's chip"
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
        chips=chips,
        opened=opened,
        gpiochip_close=opened.remove,
        gpio_get_chip_info=lambda handle: [0, 54, f"gpiochip{handle}", chips[handle]],
        gpio_claim_output=gpio_claim_output,
        gpio_claim_input=lambda handle, pin, flags=0: pulls.update({pin: flags}),
        gpio_write=gpio_write,
        gpio_read=gpio_read,
    )
    monkeypatch.setitem(sys.modules, "lgpio", module)
    return module


@pytest.fixture(params=["simulated", "lgpio"])
def pins(request, tmp_path, lgpio):
    return LgpioPins() if request.param == "lgpio" else SimulatedPins(tmp_path)


@pytest.fixture
def panel_wiring(tmp_path, header):
    """A door with no relay, and a shut housing whose switch is on GPIO 16."""
    header.set_contact(16, True)
    wiring = Wiring(
        SimulatedPins(tmp_path), PinSettings(tamper=16), LockSettings(), has_relay=False
    )
    wiring.show(Signal.READY)
    yield wiring
    wiring.close()
