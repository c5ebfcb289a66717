"""What the server shows of a door. No I/O."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from device.formats.status import DoorStatus
from tools.common.errors import Remedy
from tools.fleet.concerns import out_of_service
from tools.fleet.states import SyncState
from tools.site.doors.doors import Door

STATE_WORDS = {
    "offline": "Offline",
    "unknown": "Not known",
    "lockdown": "Locked down",
    "out_of_service": "Out of service",
    "held_open": "Held open",
    "unlocked": "Unlocked by its schedule",
    "released": "Unlocked",
    "observing": "Only observing",
    "locked": "Locked",
}


class Connection(StrEnum):
    ONLINE = "online"
    OFFLINE = "offline"
    CONNECTING = "connecting"
    NO_NETWORK = "no_network"


@dataclass(frozen=True)
class Concern:
    """Something that needs attention, and what to do about it."""

    kind: str
    door: str | None
    text: str
    advice: str
    urgent: bool = False
    remedy: Remedy | None = None
    facts: dict[str, str] = field(default_factory=dict)  # for the remedy's wording


@dataclass(frozen=True)
class DoorView:
    door: Door
    connection: Connection
    status: DoorStatus | None  # the last known, unless it is online
    seen_at: datetime | None
    sync: SyncState
    concerns: list[Concern] = field(default_factory=list)

    @property
    def state(self) -> str:
        """A key of STATE_WORDS."""
        if self.connection is not Connection.ONLINE or not (status := self.status):
            return "offline" if self.connection is Connection.OFFLINE else "unknown"
        holds = {
            "lockdown": status.lockdown,
            "held_open": status.held_open,
            "unlocked": status.schedule == "unlocked",
            "released": status.unlocked_for,
            "out_of_service": out_of_service(status) or not status.serving,
            "observing": status.observe_only,
        }
        return next((state for state, true in holds.items() if true), "locked")

    def summary(self) -> dict[str, object]:
        """For programs. It names no person, and stays the same while nothing happens."""
        live = self.status if self.connection is Connection.ONLINE else None
        return {
            "door": self.door.name,
            "state": self.state,
            "connection": self.connection.value,
            "open": live.door_open if live else None,
            "alarms": live.alarms if live else [],
            "faults": sorted(live.faults) if live else [],
            "sync": self.sync.value,
        }


@dataclass(frozen=True)
class DoorChanged:
    view: DoorView | None  # None if a door was removed, or the site's own concerns have changed
