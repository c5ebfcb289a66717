"""The delay and the alarm that follow repeated refusals. No I/O.

Times are seconds of running, so neither a change of date nor a power cut clears them.
"""

from collections import deque
from collections.abc import Iterable

ALARM_COUNT, ALARM_WINDOW = 30, 3600
FREE = 3  # refusals in quick succession before any delay: a member's bad day
STEP, LONGEST = 2.0, 10.0  # seconds for each further one, and at most
HALF_LIFE = 120  # seconds; long enough that someone who waits out each delay stays at the longest
SUSPECT_SECONDS = 900  # for which a palm is checked harder after a copy of it was refused


class Refusals:
    def __init__(self, ages: Iterable[float], now: float) -> None:
        self._times = deque((now - age for age in ages), maxlen=ALARM_COUNT)
        self._copied: dict[int, float] = {}  # when a copy of each person's palm was last seen

    def add(self, now: float) -> None:
        self._times.append(now)

    def note_copy(self, person: int, now: float) -> None:
        self._copied[person] = now

    def was_copied(self, person: int, now: float) -> bool:
        return person in self._copied and now - self._copied[person] < SUSPECT_SECONDS

    def ages(self, now: float) -> tuple[float, ...]:
        """The recent refusals' ages, oldest first, which are saved for a restart."""
        return tuple(round(now - then, 2) for then in self._times if now - then < ALARM_WINDOW)

    def wait(self, now: float) -> float:
        """Seconds until the next hand is looked at."""
        if not self._times:
            return 0
        last = self._times[-1]
        weight = sum(0.5 ** ((last - then) / HALF_LIFE) for then in self._times)
        return max(0, min(STEP * (weight - FREE), LONGEST) - (now - last))

    def alarming(self, now: float) -> bool:
        return len(self.ages(now)) >= ALARM_COUNT
