"""The few values that must outlive a restart, even on a full disk.

They are overwritten in place, twice over, so saving needs no free space and a power cut can spoil
only one copy.
"""

import os
import threading
import zlib
from datetime import date
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from device.formats.envelope import Edition
from device.formats.files import sync_folder

SLOT = 4096
CHECK = 4


class StateValues(BaseModel, frozen=True):
    """Unknown keys are ignored, so that an upgrade can be rolled back."""

    site_key: str | None = None
    latest: Edition = Edition()  # the highest-numbered gallery that this site has sent
    time: float = 0  # the date is at least this
    boot: str = ""  # the boot during which the site set the time,
    boot_began: float = 0  # and when, by the site's clock, that boot began
    rtc_error: float = 0  # what the site found must be added to the real-time clock
    refusal_ages: tuple[float, ...] = ()
    guesses: dict[str, tuple[float, float]] = {}  # counts of wrong cards and PINs, and their waits
    first_in_day: date | None = None  # the latest opening day for which a member has come
    locked_day: date | None = None  # the day on which the schedule was ordered to rest
    lockdown: bool = False
    tampered: bool = False
    revocations: int = 0  # how many the door has heard of
    events_lost: int = 0
    events_logged: int = 0  # the log has held an event with this sequence number
    events_below: int = 0  # no event has had this sequence number, or a higher one


class PersistentState:
    def __init__(self, path: Path) -> None:
        self._file = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        self._lock = threading.Lock()
        slots = [os.pread(self._file, SLOT, offset) for offset in (0, SLOT)]
        whole = [slot[CHECK:] for slot in slots if slot == _with_checksum(slot[CHECK:])]
        self.damaged = not whole and (any(slots) or path.with_name("gallery").exists())
        # What was lost may have been a tamper or a lockdown, so someone must clear the alarm.
        self.values = (
            StateValues.model_validate_json(whole[0])
            if whole
            else StateValues(tampered=self.damaged)
        )
        self.failure: str | None = None
        self.update()
        sync_folder(path.parent)

    def update(self, **changes: Any) -> bool:
        """The change holds from now on. Returns whether it would hold after a restart too."""
        with self._lock:
            self.values = self.values.model_copy(update=changes)
            slot = _with_checksum(self.values.model_dump_json().encode().ljust(SLOT - CHECK))
            try:
                for offset in (0, SLOT):
                    os.pwrite(self._file, slot, offset)
                    os.fsync(self._file)
                self.failure = None
            except OSError as error:
                self.failure = f"the door's state cannot be saved: {error.strerror}"
            return self.failure is None

    def close(self) -> None:
        os.close(self._file)


def _with_checksum(body: bytes) -> bytes:
    return zlib.crc32(body).to_bytes(CHECK) + body
