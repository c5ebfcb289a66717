"""The `[keypad]` table of the door's config."""

from typing import Literal, Self

from pydantic import Field, model_validator

from device.outputs.cards import FORMATS
from device.outputs.settings import BusSettings


class KeypadSettings(BusSettings):
    port: str | None = Field(default=None, min_length=1)  # None is no keypad
    # 32 and 56 are a chip's serial number, which has no facility code.
    card_bits: Literal[26, 32, 34, 35, 37, 56] = 26
    facility_code: int = Field(default=1, ge=0)
    second_factor_seconds: float = Field(default=10.0, ge=1, le=30)

    @model_validator(mode="after")
    def _facility_fits(self) -> Self:
        if (cards := FORMATS.get(self.card_bits)) and self.facility_code > cards.largest_facility:
            raise ValueError(
                f"facility_code is at most {cards.largest_facility} on a {self.card_bits}-bit card"
            )
        return self
