"""The door's verdict on a presentation, as a pure function.

A site can call `decide` too, so this imports nothing that needs Linux, hardware or the kernels.
"""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from device.formats.members import Terms


@dataclass(frozen=True)
class Recognition:
    person: int | None
    ambiguous: bool = False  # the hand passed as two people


@dataclass(frozen=True)
class Rights:
    terms: Terms | None  # None if the gallery in force does not hold the person
    revoked: bool = False


@dataclass(frozen=True)
class DoorState:
    tampered: bool = False
    revocations_lost: bool = False
    lockdown: bool = False
    capturing: bool = False  # frames are being taken for an enrolment
    largest_card: int | None = None  # that the access panel can be sent; None for a relay
    needs_second_factor: bool = False  # one is required, and has not been given yet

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


def decide(
    recognition: Recognition, rights: Rights, local_time: datetime | None, door: DoorState
) -> Verdict:
    """Give the verdict. `local_time` is the site's, or None if the door's clock is not trusted."""
    if recognition.person is None:
        return Verdict(Outcome.REFUSED, "ambiguous" if recognition.ambiguous else "no_match")
    if rights.revoked:
        return Verdict(Outcome.REFUSED, "revoked")
    if (terms := rights.terms) is None:
        return Verdict(Outcome.REFUSED, "removed")
    reason = door.lock_reason or ("capturing" if door.capturing else terms.bar(local_time))
    if reason := reason or _card_problem(terms.card, door.largest_card):
        return Verdict(Outcome.REFUSED, reason)
    if door.needs_second_factor:
        return Verdict(Outcome.AWAITING_SECOND_FACTOR)
    return Verdict(Outcome.GRANTED, card=terms.card)


def _card_problem(card: int | None, largest: int | None) -> str | None:
    if largest is None:
        return None
    if card is None:
        return "no_card"
    return "card_too_large" if card > largest else None
