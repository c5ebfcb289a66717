"""Card numbers as access panels expect them: facility code and number between parity bits."""

from dataclasses import dataclass


class CardError(ValueError):
    """The number does not fit the card format."""


@dataclass(frozen=True)
class CardFormat:
    bits: int
    facility_bits: int
    number_bits: int

    @property
    def largest_facility(self) -> int:
        return (1 << self.facility_bits) - 1

    @property
    def largest_number(self) -> int:
        return (1 << self.number_bits) - 1

    def encode(self, facility: int, number: int) -> bytes:
        """The card's bits, first bit highest, padded with zeros to whole bytes."""
        for name, value, largest in (
            ("facility code", facility, self.largest_facility),
            ("card number", number, self.largest_number),
        ):
            if not 0 <= value <= largest:
                raise CardError(f"a {self.bits}-bit card's {name} runs from 0 to {largest}")
        payload = f"{facility:0{self.facility_bits}b}{number:0{self.number_bits}b}"
        card = _interleaved_parity(payload) if self.bits == 35 else _half_parity(payload)
        return (int(card, 2) << (-self.bits % 8)).to_bytes((self.bits + 7) // 8)

    def decode(self, data: bytes) -> tuple[int, int]:
        """The facility code and the number. Raises CardError on wrong parity."""
        payload = int.from_bytes(data) >> (-self.bits % 8 + 1)
        fields = payload >> self.number_bits & self.largest_facility, payload & self.largest_number
        if self.encode(*fields) != data:
            raise CardError(f"not a {self.bits}-bit card")
        return fields


FORMATS = {
    26: CardFormat(26, 8, 16),  # H10301
    34: CardFormat(34, 16, 16),  # H10306
    35: CardFormat(35, 12, 20),  # Corporate 1000
    37: CardFormat(37, 16, 19),  # H10304
}


def _even(bits: str) -> str:
    return str(bits.count("1") % 2)


def _odd(bits: str) -> str:
    return str(1 - bits.count("1") % 2)


def _half_parity(payload: str) -> str:
    half = (len(payload) + 1) // 2  # of an odd length, both halves hold the middle bit
    return _even(payload[:half]) + payload + _odd(payload[-half:])


def _interleaved_parity(payload: str) -> str:
    """The second and the last bit each cover two bits in three; the first covers all the rest."""

    def two_in_three(bits: str) -> str:
        return bits[0::3] + bits[1::3]

    card = _even(two_in_three(payload)) + payload
    card += _odd(two_in_three(card))
    return _odd(card) + card
