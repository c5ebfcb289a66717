"""Cards and PINs from the keypad: whose they are, and whether they count as guesses."""

import logging

from device.daemon.access.door import Door
from device.daemon.access.policy import Credential, Outcome, Recognition, required
from device.formats.events import CredentialShown
from device.formats.gallery import Contents
from device.formats.members import show_id
from device.formats.rules import pin_verifier
from device.outputs.events import Signal
from device.outputs.keypad.entries import Card, Entry
from device.outputs.pins import PinError

logger = logging.getLogger(__name__)


class Credentials:
    def __init__(self, door: Door) -> None:
        self._door = door
        self._unknown_card: Card | None = None  # the last: to show it again is not a new guess

    def take_entries(self) -> None:
        door = self._door
        for entry in door.keypad.entries() if door.keypad else ():
            credential = Credential.CARD if isinstance(entry, Card) else Credential.PIN
            with door.lock:
                try:
                    self._take(entry, credential)
                except PinError:  # of the Pi's header
                    raise
                except Exception as error:  # its text is left out, as it may hold a PIN
                    logger.error("A %s could not be decided: %s", credential, type(error).__name__)
                    self._record(credential, "error", "fault", detail=type(error).__name__)
                    door.answer(Signal.REFUSED)

    def _take(self, entry: Entry, credential: Credential) -> None:
        door, now = self._door, self._door.clock.monotonic()
        count = self._count_for(credential, now)
        if not (installed := door.gallery_manager.current):
            self._record(credential, "error", "no_gallery")
            door.answer(Signal.REFUSED)
            return
        if door.guesses.must_wait(count, now):
            if door.guesses.report_wait(count):
                self._record(credential, Outcome.REFUSED.value, "too_many_tries")
            door.answer(Signal.REFUSED)
            return
        holders = _holders(entry, installed.contents)
        person = holders[0] if len(holders) == 1 else None
        verdict = door.verdict(Recognition(person, len(holders) > 1, credential=credential))
        if verdict.outcome is Outcome.REFUSED and self._is_guess(entry, person):
            door.guesses.add(count, now)
            door.save()
        detail = entry.problem if isinstance(entry, Card) else None
        self._record(credential, verdict.outcome.value, verdict.reason, person, detail)
        door.carry_out(verdict, person)

    def _count_for(self, credential: Credential, now: float) -> str:
        """A factor that follows a palm has its owner's count, which no stranger can run up."""
        door = self._door
        earlier = door.factors.earlier(now)
        is_factor = credential in required(door.local_time, door.state)
        if is_factor and earlier and Credential.PALM in earlier.credentials:
            return show_id(earlier.person)
        return credential.value

    def _is_guess(self, entry: Entry, person: int | None) -> bool:
        """Every refused PIN is, or the lack of a wait would show that it opens at other times."""
        if not isinstance(entry, Card):
            return True
        if person is not None or entry == self._unknown_card:
            return False
        self._unknown_card = entry
        return True

    def _record(
        self,
        credential: Credential,
        decision: str,
        reason: str | None,
        person: int | None = None,
        detail: str | None = None,
    ) -> None:
        event = CredentialShown(
            credential=credential.value,
            decision=decision,
            reason=reason,
            person=None if person is None else show_id(person),
            observe_only=self._door.config.observe_only,
            detail=detail,
        )
        self._door.record(event)


def _holders(entry: Entry, contents: Contents) -> list[int]:
    members = contents.members.items()
    if isinstance(entry, Card):
        return [id for id, terms in members if terms.card == entry.number and not entry.problem]
    verifier = pin_verifier(contents.rules.pin_salt, entry.digits)
    return [id for id, terms in members if terms.pin == verifier]
