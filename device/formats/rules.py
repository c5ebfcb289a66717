"""A door's own rules, which its gallery carries: holidays, an unlock schedule, and its modes."""

import hashlib
from datetime import date, datetime
from enum import StrEnum

from device.formats.members import Hours, within
from device.formats.record import Record


class Mode(StrEnum):
    PALM = "palm"
    ANY = "any"  # a palm, a card or a PIN
    PALM_AND_PIN = "palm+pin"
    PALM_AND_CARD = "palm+card"


class DoorRules(Record):
    holidays: tuple[date, ...] = ()
    schedule: Hours = ()  # when the door stands unlocked
    first_in: bool = False  # the schedule waits for a member who is not a visitor
    mode: Mode = Mode.PALM  # outside all of `timed_modes`
    timed_modes: tuple[tuple[Hours, Mode], ...] = ()  # no two overlap
    pin_salt: str = ""

    @property
    def modes(self) -> set[Mode]:
        return {self.mode, *(mode for _, mode in self.timed_modes)}

    def is_holiday(self, local: datetime) -> bool:
        return local.date() in self.holidays

    def mode_at(self, local: datetime) -> Mode:
        holiday = self.is_holiday(local)
        timed = (mode for hours, mode in self.timed_modes if within(hours, local, holiday))
        return next(timed, self.mode)


def pin_verifier(salt: str, pin: str) -> str:
    """What a site and its doors keep in place of a PIN."""
    return hashlib.scrypt(pin.encode(), salt=salt.encode(), n=2**13, r=8, p=1, dklen=16).hex()
