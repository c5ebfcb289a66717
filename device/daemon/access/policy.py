"""The door's verdict on a palm, a card or a PIN, as a pure function.

A site calls `decide` too, so this imports nothing that needs Linux, hardware or the kernels.
"""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from device.formats.members import Terms
from device.formats.rules import DoorRules, Mode


class Credential(StrEnum):
    PALM = "palm"
    CARD = "card"
    PIN = "pin"


REQUIRED = {
    Mode.ANY: frozenset[Credential](),
    Mode.PALM: frozenset({Credential.PALM}),
    Mode.PALM_AND_PIN: frozenset({Credential.PALM, Credential.PIN}),
    Mode.PALM_AND_CARD: frozenset({Credential.PALM, Credential.CARD}),
}


@dataclass(frozen=True)
class Recognition:
    person: int | None
    ambiguous: bool = False  # it passed as two people's
    is_print: bool = False  # what matched has not the relief of a palm
    credential: Credential = Credential.PALM


@dataclass(frozen=True)
class Rights:
    terms: Terms | None  # None if the gallery in force does not hold the person
    revoked: bool = False


@dataclass(frozen=True)
class Shown:
    """What someone has shown in the last seconds, and was not enough by itself."""

    person: int
    credentials: frozenset[Credential]


@dataclass(frozen=True)
class DoorState:
    tampered: bool = False
    revocations_lost: bool = False
    lockdown: bool = False
    ring_unproved: bool = False  # it may not tell skin from paper, and prints are not accepted
    capturing: bool = False  # frames are being taken for an enrolment
    largest_card: int | None = None  # that the access panel can be sent; None for a relay
    rules: DoorRules = field(default_factory=DoorRules)

    @property
    def has_panel(self) -> bool:
        return self.largest_card is not None

    @property
    def lock_reason(self) -> str | None:
        """Why nobody at all may be let in."""
        if self.tampered:
            return "tamper"
        if self.revocations_lost:
            return "revocations_lost"
        return "lockdown" if self.lockdown else None


class Outcome(StrEnum):
    GRANTED = "granted"
    REFUSED = "refused"
    AWAITING_SECOND_FACTOR = "awaiting_second_factor"


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    reason: str | None = None  # for a refusal, as the log gives it
    card: int | None = None  # for a grant, the number to send to the access panel
    shown: Shown | None = None  # while more is awaited, the `earlier` of the next decision


def decide(
    recognition: Recognition,
    rights: Rights,
    local_time: datetime | None,
    door: DoorState,
    earlier: Shown | None = None,
) -> Verdict:
    """Give the verdict. `local_time` is the site's, or None if the door's clock is not trusted.

    Every factor is checked against all the rights, so a revocation between two of them holds.
    """
    person, credential = recognition.person, recognition.credential
    if recognition.is_print:
        return Verdict(Outcome.REFUSED, "print")
    if person is None:
        return Verdict(Outcome.REFUSED, "ambiguous" if recognition.ambiguous else "no_match")
    if rights.revoked:
        return Verdict(Outcome.REFUSED, "revoked")
    if (terms := rights.terms) is None:
        return Verdict(Outcome.REFUSED, "removed")
    holiday = local_time is not None and door.rules.is_holiday(local_time)
    if reason := (
        door.lock_reason
        or _camera_problem(credential, door)
        or terms.bar(local_time, holiday)
        or _card_problem(terms.card, door.largest_card)
    ):
        return Verdict(Outcome.REFUSED, reason)

    needed = required(local_time, door)
    if needed and credential not in needed:
        return Verdict(Outcome.REFUSED, "mode")
    shown = frozenset({credential})
    if earlier and earlier.person == person:
        shown |= earlier.credentials
    elif earlier and needed and credential is not Credential.PALM:
        # A palm starts afresh instead, so that nobody can block palms from the keypad.
        return Verdict(Outcome.REFUSED, "other_person")
    if needed - shown:
        return Verdict(Outcome.AWAITING_SECOND_FACTOR, shown=Shown(person, shown))
    return Verdict(Outcome.GRANTED, card=terms.card)


def required(local_time: datetime | None, door: DoorState) -> frozenset[Credential]:
    """What one person must show, all of it. If that is empty, any one credential will do.

    At an unknown time, it is all that any of the door's modes requires.
    """
    if door.has_panel:  # which reads the cards and PINs itself
        return REQUIRED[Mode.PALM]
    modes = {door.rules.mode_at(local_time)} if local_time else door.rules.modes
    return frozenset(credential for mode in modes for credential in REQUIRED[mode])


def _camera_problem(credential: Credential, door: DoorState) -> str | None:
    if credential is not Credential.PALM:
        return None
    if door.ring_unproved:
        return "ring_unproved"
    return "capturing" if door.capturing else None


def _card_problem(card: int | None, largest: int | None) -> str | None:
    if largest is None:
        return None
    if card is None:
        return "no_card"
    return "card_too_large" if card > largest else None
