import pytest
from hypothesis import given
from hypothesis import strategies as st

from device.outputs.cards import FORMATS, CardError


def bits_of(size, facility, number):
    data = FORMATS[size].encode(facility, number)
    return f"{int.from_bytes(data):0{8 * len(data)}b}"


def test_a_reader_manuals_vectors():
    """Civintec CN56 manual, section 6.4."""
    assert bits_of(26, 0xD4, 0x1B81) == f"1{0xD41B81:024b}0" + "000000"
    assert bits_of(34, 0x89D4, 0x1B81) == f"1{0x89D41B81:032b}1" + "000000"


# Positions, from 1, and whether the ones among them are odd. Each includes its parity bit.
CHECKS = {
    26: [(range(1, 14), 0), (range(14, 27), 1)],
    34: [(range(1, 18), 0), (range(18, 35), 1)],
    35: [
        ([2, *range(3, 34, 3), *range(4, 35, 3)], 0),
        ([35, *range(2, 33, 3), *range(3, 34, 3)], 1),
        (range(1, 36), 1),
    ],
    37: [(range(1, 20), 0), (range(19, 38), 1)],
}


@pytest.mark.parametrize("size", FORMATS)
@given(data=st.data())
def test_parity_holds_and_any_flipped_bit_is_noticed(size, data):
    card = FORMATS[size]
    facility = data.draw(st.integers(0, card.largest_facility))
    number = data.draw(st.integers(0, card.largest_number))
    bits = bits_of(size, facility, number)
    for positions, odd in CHECKS[size]:
        assert sum(int(bits[position - 1]) for position in positions) % 2 == odd
    assert card.decode(card.encode(facility, number)) == (facility, number)
    flipped = int(bits, 2) ^ 1 << data.draw(st.integers(0, len(bits) - 1))
    with pytest.raises(CardError):
        card.decode(flipped.to_bytes(len(bits) // 8))


@pytest.mark.parametrize(("facility", "number"), [(256, 1), (1, 65536), (1, -1)])
def test_a_number_that_does_not_fit_never_becomes_someone_elses(facility, number):
    with pytest.raises(CardError, match="26-bit"):
        FORMATS[26].encode(facility, number)
