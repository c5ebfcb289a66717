"""Remembers a first factor for the seconds in which the second may follow. No I/O."""

from device.daemon.access.policy import Credential, Outcome, Shown, Verdict


class Factors:
    def __init__(self, seconds: float) -> None:
        self._seconds, self._person = seconds, 0
        self._shown_at: dict[Credential, float] = {}

    def earlier(self, now: float) -> Shown | None:
        fresh = frozenset(
            one for one, then in self._shown_at.items() if now - then <= self._seconds
        )
        return Shown(self._person, fresh) if fresh else None

    def note(self, credential: Credential, verdict: Verdict, now: float) -> None:
        """A factor serves for one grant, or one try at the keypad. A palm may be tried again."""
        if verdict.shown:
            if verdict.shown.person != self._person:
                self._person, self._shown_at = verdict.shown.person, {}
            self._shown_at[credential] = now
        elif verdict.outcome is Outcome.GRANTED or credential is not Credential.PALM:
            self._shown_at = {}
