"""The tables of the door's config that describe its wiring. Pins are BCM GPIO numbers."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from device.outputs.cards import FORMATS

QUARTERS = ("top", "right", "bottom", "left")  # of the ring light, clockwise in the image


def _low_at_boot(pin: int) -> int:
    """GPIO 0-8 are pulled up from power-on, and 14 and 15 idle high as the serial console."""
    if pin <= 8 or pin in (14, 15):
        raise ValueError(f"GPIO {pin} is high while the Pi starts: use 9-13 or 16-27")
    return pin


OutputPin = Annotated[int, Field(ge=0, le=27), AfterValidator(_low_at_boot)]
InputPin = Annotated[int, Field(ge=2, le=27)]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class PinSettings(Table):
    """Every output is active high. Every input is a contact to ground, and absent unless named."""

    chip: int | None = Field(default=None, ge=0)  # used only if no chip has a Pi's label
    relay: OutputPin = 17
    ring_dim: OutputPin = 12
    ring_lit: OutputPin = 13  # a one-piece ring; unused once the quarters are named
    ring_top: OutputPin | None = None  # towards the image's first row
    ring_right: OutputPin | None = None
    ring_bottom: OutputPin | None = None
    ring_left: OutputPin | None = None
    red: OutputPin = 22
    green: OutputPin = 23
    blue: OutputPin = 24
    buzzer: OutputPin = 25
    alarm: OutputPin = 27
    door_contact: InputPin | None = None  # closed while the door is shut
    exit_button: InputPin | None = None  # closed while pressed
    keypad: InputPin | None = None  # closed while the keypad releases the lock
    tamper: InputPin | None = None  # closed while the housing is shut

    @property
    def quarters(self) -> dict[str, int]:
        """The pin of each quarter of the ring. Empty for a one-piece ring."""
        pins = {name: getattr(self, f"ring_{name}") for name in QUARTERS}
        return {name: pin for name, pin in pins.items() if pin is not None}

    @property
    def ring(self) -> tuple[int, ...]:
        """The pins that light the whole ring."""
        return tuple(self.quarters.values()) or (self.ring_lit,)

    def with_quarters(self) -> Self:
        """These settings with free pins for the quarters, if they name none. For a simulation."""
        if self.quarters:
            return self
        used = self._in_use().values()
        free = (pin for pin in (*range(18, 28), 16, 17, *range(9, 14)) if pin not in used)
        keys = (f"ring_{name}" for name in QUARTERS)
        return self.model_copy(update=dict(zip(keys, free, strict=False)))

    def _in_use(self) -> dict[str, int]:
        unused = {"chip", "ring_lit"} if self.quarters else {"chip"}
        return self.model_dump(exclude=unused, exclude_none=True)

    @model_validator(mode="after")
    def _all_quarters_or_none(self) -> Self:
        missing = [f"ring_{name}" for name in QUARTERS if name not in self.quarters]
        if self.quarters and missing:
            raise ValueError(f"name all four quarters of the ring: {missing[0]} is missing")
        return self

    @model_validator(mode="after")
    def _one_use_each(self) -> Self:
        users: dict[int, str] = {}
        for name, pin in self._in_use().items():
            if users.setdefault(pin, name) != name:
                raise ValueError(f"{users[pin]} and {name} are both GPIO {pin}")
        return self


class LockSettings(Table):
    unlock_seconds: float = Field(default=5.0, ge=0.1, le=60)
    held_open_seconds: float = Field(default=30.0, ge=0.1, le=3600)


class BusSettings(Table):
    address: int = Field(default=0, ge=0, le=126)
    baud: Literal[9600, 19200, 38400, 57600, 115200, 230400] = 9600


class OsdpSettings(BusSettings):
    port: str = Field(default="/dev/ttyUSB0", min_length=1)
    card_bits: Literal[26, 34, 35, 37] = 26
    facility_code: int = Field(default=1, ge=0)
    # A panel polls several times a second. Later than this, the person may have walked off.
    collect_seconds: float = Field(default=1.0, ge=0.1, le=3)

    @property
    def bus(self) -> BusSettings:
        return BusSettings(address=self.address, baud=self.baud)

    @model_validator(mode="after")
    def _facility_fits(self) -> Self:
        largest = FORMATS[self.card_bits].largest_facility
        if self.facility_code > largest:
            raise ValueError(f"facility_code is at most {largest} on a {self.card_bits}-bit card")
        return self
