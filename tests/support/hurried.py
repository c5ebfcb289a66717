"""A clock that runs a simulated daemon faster than life. Call `hurry` before importing the rest.

Waiting takes no time, and computing takes the processor time that it took. So other programs on
the machine change nothing that the daemon sees, and hours of a door's work pass in minutes.
"""

import threading
import time

from device.outputs import clock

IDLE_SECONDS = 0.02  # of real sleep for each frame while there is nothing to show


class ProcessorClock(clock.SimulatedClock):
    """Time slept, plus the main thread's processor time multiplied by `slowdown`."""

    def __init__(self, slowdown):
        super().__init__()
        self._slowdown, self._paused_at, self._uncounted = slowdown, None, 0.0
        self._processor = time.pthread_getcpuclockid(threading.main_thread().ident)

    def monotonic(self):
        spent = self._paused_at or time.clock_gettime(self._processor)
        return super().monotonic() + self._slowdown * (spent - self._uncounted)

    def pause(self):
        self._paused_at = time.clock_gettime(self._processor)

    def resume(self):
        self._uncounted += time.clock_gettime(self._processor) - self._paused_at
        self._paused_at = None


def hurry(slowdown=1):
    """The simulator's own computing is not counted, since a real sensor does that work."""
    hurried = clock.REAL_TIME = ProcessorClock(slowdown)
    from device.capture.simulated import SimulatedCamera

    capture = SimulatedCamera.capture

    def capture_at_no_cost(camera, after=None):
        hurried.pause()
        try:
            if camera.finished or camera.stage.fault():
                time.sleep(IDLE_SECONDS)
            return capture(camera, after)
        finally:
            hurried.resume()

    SimulatedCamera.capture = capture_at_no_cost
