"""The waits and the alarm that follow wrong PINs and unknown cards. No I/O.

Each count leaks away slowly, and a right entry does not reset it, so people who pass in between
give a guesser nothing. Times are seconds of running, which neither the date nor a power cut moves.
"""

from collections.abc import Mapping
from dataclasses import dataclass

FREE = 5  # wrong entries before any wait
ALARM_ABOVE = 8
FIRST_WAIT = 5.0  # seconds, which double with each further one
FORGIVEN_SECONDS = 600.0  # for one entry. It is the longest wait too, so 144 guesses fit in a day
MOST_COUNTS = 32  # which fit in the persistent state


@dataclass
class _Count:
    level: float
    at: float
    wait_until: float
    reported: bool = False  # whether an entry in this wait has been logged

    def level_at(self, now: float) -> float:
        return max(0, self.level - (now - self.at) / FORGIVEN_SECONDS)


class Guesses:
    """A count for each name: for cards, for PINs, and for what follows one person's palm."""

    def __init__(self, saved: Mapping[str, tuple[float, float]], now: float) -> None:
        self._counts = {
            name: _Count(level, now, now + wait) for name, (level, wait) in saved.items()
        }

    def add(self, name: str, now: float) -> None:
        level = 1 + (self._counts[name].level_at(now) if name in self._counts else 0)
        wait = min(FIRST_WAIT * 2 ** (level - FREE - 1), FORGIVEN_SECONDS) if level > FREE else 0
        self._counts[name] = _Count(level, now, now + wait)
        if len(self._counts) > MOST_COUNTS:
            del self._counts[min(self._counts, key=lambda one: self._counts[one].level_at(now))]

    def must_wait(self, name: str, now: float) -> bool:
        return name in self._counts and now < self._counts[name].wait_until

    def report_wait(self, name: str) -> bool:
        """True once in each wait, so that a machine that guesses cannot flush the log."""
        first, self._counts[name].reported = not self._counts[name].reported, True
        return first

    def alarming(self, now: float) -> bool:
        return any(count.level_at(now) > ALARM_ABOVE for count in self._counts.values())

    def to_save(self, now: float) -> dict[str, tuple[float, float]]:
        """Each count that has not leaked away, and the seconds that are left of its wait."""
        return {
            name: (round(level, 3), round(max(0, count.wait_until - now), 1))
            for name, count in self._counts.items()
            if (level := count.level_at(now))
        }
