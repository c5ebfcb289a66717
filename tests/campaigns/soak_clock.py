"""Imported first in a daemon, this skips its waits for the camera and between hands.

Its clock runs on as if they had passed, so hours of a door's chores happen in minutes.
"""

import time

from device.outputs import clock


class Hurried(clock.SimulatedClock):
    def monotonic(self):
        return time.monotonic() + super().monotonic()


clock.REAL_TIME = Hurried()
