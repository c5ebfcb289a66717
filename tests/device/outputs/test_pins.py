import sys

import pytest
from pydantic import ValidationError

from device.outputs.lgpio_pins import LgpioPins
from device.outputs.pins import PinError
from device.outputs.settings import OsdpSettings, PinSettings


def test_an_output_starts_low_and_ends_low(pins, header):
    pins.claim_output(17)
    pins.write(17, True)
    assert pins.read(17)
    pins.close()
    pins.close()
    assert [transition.high for transition in header.transitions(17)] == [False, True, False]


def test_an_input_is_high_until_its_contact_closes(pins, header):
    pins.claim_input(5)
    assert pins.read(5)
    header.set_contact(5, True)
    assert not pins.read(5)


def test_only_a_claimed_output_can_be_driven(pins):
    pins.claim_input(5)
    pins.claim_output(17)
    for pin in (5, 6):
        with pytest.raises(PinError, match=f"GPIO {pin}"):
            pins.write(pin, True)
    pins.close()
    with pytest.raises(PinError):
        pins.write(17, True)
    with pytest.raises(PinError):
        pins.read(5)


@pytest.mark.parametrize("named", [None, 0, 4, 11])  # 11 has since become another chip's number
@pytest.mark.parametrize(
    ("number", "label"), [(0, "pinctrl-bcm2711"), (4, "pinctrl-rp1"), (15, "pinctrl-rp1")]
)
def test_the_header_is_found_by_its_label(lgpio, header, named, number, label):
    del lgpio.chips[15]
    lgpio.chips[number] = label
    pins = LgpioPins(PinSettings(chip=named).chip)
    assert lgpio.opened == {number}
    pins.claim_output(17)
    pins.write(17, True)
    assert header.level(17)


def test_another_board_needs_its_chip_named(lgpio):
    lgpio.chips[15] = "pinctrl-of-another-board"
    with pytest.raises(PinError, match=r"group gpio.*pins\.chip"):
        LgpioPins()
    with pytest.raises(PinError, match=r"gpiochip4.*group gpio"):
        LgpioPins(4)
    LgpioPins(15)
    assert lgpio.opened == {15}


def test_lgpio_says_what_to_fix_and_never_falls_back(lgpio, monkeypatch):
    lgpio.busy.add(17)
    with pytest.raises(PinError, match=r"GPIO 17 \(GPIO busy\)"):
        LgpioPins().claim_output(17)
    monkeypatch.setitem(sys.modules, "lgpio", None)
    with pytest.raises(PinError, match="apt install python3-lgpio"):
        LgpioPins()


def test_one_failing_pin_does_not_keep_the_others_high(lgpio, header):
    pins = LgpioPins()
    for pin in (12, 17, 22):
        pins.claim_output(pin)
        pins.write(pin, True)
    lgpio.busy.update({12, 22})
    with pytest.raises(PinError):
        pins.close()
    assert not header.level(17)


@pytest.mark.parametrize(
    ("table", "values", "message"),
    [
        (PinSettings, {"relay": 4}, "high while the Pi starts"),
        (PinSettings, {"relay": 14}, "high while the Pi starts"),
        (PinSettings, {"tamper": 17}, "relay and tamper are both GPIO 17"),
        (PinSettings, {"relais": 18}, "relais"),
        (OsdpSettings, {"facility_code": 256}, "at most 255"),
        (OsdpSettings, {"card_bits": 32}, "card_bits"),
    ],
)
def test_unsafe_settings_are_refused(table, values, message):
    with pytest.raises(ValidationError, match=message):
        table(**values)
