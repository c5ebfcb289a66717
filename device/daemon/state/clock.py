"""The door's date and time, which never run backwards and are trusted only with a source."""

import time
from datetime import UTC, datetime
from pathlib import Path

from device.daemon.state.persistent_state import PersistentState

EARLIEST = datetime(2025, 1, 1, tzinfo=UTC).timestamp()  # before any Palmgate
SLIP = 120  # seconds that a good clock may be stepped back by; the door's time waits for it
RTC_GRAIN = 2  # seconds: the chip is read in whole ones
SITE_SLIP = 24 * 3600  # how far ahead of the door a laptop with the wrong time zone can be


class SystemClocks:
    """What Linux knows of the time."""

    def boot(self) -> str:
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()

    def uptime(self) -> float:
        return time.clock_gettime(time.CLOCK_BOOTTIME)

    def wall(self) -> float:
        return time.time()

    def synchronised(self) -> bool:
        return Path("/run/systemd/timesync/synchronized").exists()

    def rtc(self) -> float | None:
        """Read the chip itself: without one, the system resumes from its last shutdown."""
        try:
            return float(Path("/sys/class/rtc/rtc0/since_epoch").read_text())
        except (OSError, ValueError):
            return None


class Timekeeper:
    def __init__(self, state: PersistentState, clocks: SystemClocks, *, trust_system: bool) -> None:
        self._state, self._clocks, self._trust_system = (
            state,
            clocks,
            trust_system,
        )
        self._boot = clocks.boot()
        self._time, self._uptime = state.values.time, clocks.uptime()
        self._given = self._time
        self._was_trusted = False  # since this process began
        self.gallery_made = 0.0
        self.doubt: str | None = None  # why the time is not trusted
        self.check()

    def now(self) -> float:
        """While there is `doubt`, only a lower bound."""
        self._given = max(self._given, self._time + self._clocks.uptime() - self._uptime)
        return self._given

    def check(self) -> None:
        """Compare with the best source that there is."""
        source = self._source()
        if source is None:
            self.doubt = "nothing keeps the time: there is no real-time clock or time server"
        elif source < max(EARLIEST, self.gallery_made - SITE_SLIP):
            self.doubt = "the clock shows a date long past"
        elif source < self.now() - SLIP:
            self.doubt = "the clock has gone backwards"
        elif self._was_trusted and source > self.now() + SLIP and not self._follows_system():
            self.doubt = "the real-time clock has jumped forwards"
        else:
            self.doubt, self._time, self._uptime = None, source, self._clocks.uptime()
            self._was_trusted = True

    def correct(self, true_time: float) -> None:
        """Set the time as the site gives it. Nothing else can move the door's time back."""
        self._time = self._given = true_time
        self._uptime = self._clocks.uptime()
        self._state.update(time=true_time, boot=self._boot, boot_began=true_time - self._uptime)
        self.check()

    @property
    def source(self) -> str | None:
        """Where the time comes from, if it is trusted."""
        if self.doubt:
            return None
        if self._follows_system():
            return "system"
        return "site" if self._state.values.boot else "rtc"

    def _follows_system(self) -> bool:
        return self._trust_system or self._clocks.synchronised()

    def _source(self) -> float | None:
        saved = self._state.values
        if self._follows_system():
            if saved.rtc_error:  # the kernel now sets the chip
                self._state.update(rtc_error=0)
            return self._clocks.wall()
        rtc = self._clocks.rtc()
        if saved.boot == self._boot:
            told = saved.boot_began + self._clocks.uptime()
            # Measured all through this boot, since someone may yet set the chip itself.
            if rtc is not None and abs(told - rtc - saved.rtc_error) > RTC_GRAIN:
                self._state.update(rtc_error=told - rtc)
            return told
        return None if rtc is None else rtc + saved.rtc_error
