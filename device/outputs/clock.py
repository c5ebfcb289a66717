"""Elapsed time, as the hardware needs it. The date plays no part, so a wrong one does no harm."""

import time
from typing import Protocol


class Clock(Protocol):
    def monotonic(self) -> float: ...

    def sleep(self, seconds: float, /) -> None: ...


REAL_TIME: Clock = time


class SimulatedClock:
    """Time that passes only when someone sleeps, and then at once."""

    def __init__(self) -> None:
        self._now = 0.0

    def monotonic(self) -> float:
        return self._now

    def sleep(self, seconds: float, /) -> None:
        self._now += seconds
