import pytest

from device.outputs.cards import FORMATS
from device.outputs.keypad.entries import Card, Pin, PinBuffer, read_card
from device.outputs.keypad.settings import KeypadSettings

OURS = KeypadSettings(facility_code=42)
CARD = FORMATS[26].encode(42, 31337)


def test_a_card_of_this_site_gives_its_number_whatever_its_padding():
    assert read_card(CARD, 26, OURS) == Card(31337)
    assert read_card(CARD[:-1] + bytes([CARD[-1] | 0x3F]), 26, OURS) == Card(31337)
    assert read_card(b"\x01\0\0\x02", 32, KeypadSettings(card_bits=32)) == Card(0x01000002)


@pytest.mark.parametrize(
    ("data", "bits", "problem"),
    [
        (FORMATS[26].encode(43, 31337), 26, "facility is 43"),
        (FORMATS[34].encode(42, 31337), 34, "34 bits"),
        (bytes([CARD[0] ^ 0x80]) + CARD[1:], 26, "parity"),
        (b"", 0, "0 bits"),
    ],
)
def test_another_sites_card_with_the_same_number_is_nobodys(data, bits, problem):
    card = read_card(data, bits, OURS)
    assert card.number is None
    assert problem in card.problem
    assert "31337" not in card.problem


@pytest.mark.parametrize(
    ("keys", "pins"),
    [
        (b"012345\r", ["012345"]),
        (b"12*345#", ["345"]),
        (b"12\x7f345\r6\r", ["345", "6"]),
        (b"##", []),
        (b"123456", []),
        (b"1A\xb22#", ["12"]),
        (b"1" * 99 + b"#", ["1" * 32]),
    ],
)
def test_a_pin_ends_with_the_hash_key(keys, pins):
    assert PinBuffer().press(keys, 0) == [Pin(pin) for pin in pins]


def test_digits_that_someone_left_behind_are_forgotten():
    buffer = PinBuffer()
    buffer.press(b"123456", 0)
    assert buffer.press(b"#", 6) == []


def test_a_pin_does_not_show_in_a_traceback():
    assert "123456" not in repr(Pin("123456"))
