"""What an operator must keep being told about a door, until the door says that it is over."""

from device.formats.status import DoorStatus
from tools.common.errors import Notice, Remedy
from tools.common.names import MOST_LISTED
from tools.fleet import states
from tools.site.db.store import Store
from tools.site.doors import identity, lockdowns
from tools.site.doors.doors import Door
from tools.site.people import people

ALARMS = {
    "tamper": "its housing has been opened, so it admits nobody",
    "refusals": "it has refused many unknown palms",
    "guessing": "someone is guessing PINs or card numbers",
    "keypad_tamper": "its keypad has been opened, or taken off the wall",
    "forced_open": "the door has been forced open",
    "held_open": "the door has been left open",
}
STOPPING = ("camera", "ring", "panel")  # the faults with which a reader admits nobody


def unconfirmed(store: Store, door: Door) -> list[Notice]:
    """The lockdown and the revocations that the door has not confirmed."""
    revoked = may_admit(store, door, states.may_admit(store, door))
    return [one for one in (missed_lockdown(store, door), revoked) if one]


def missed_lockdown(store: Store, door: Door) -> Notice | None:
    if not (at := lockdowns.missed(store, door)):
        return None
    return Notice(
        f"it has NOT CONFIRMED THE LOCKDOWN of {identity.local_time(store, at)}",
        Remedy.SYNC if door.address else Remedy.LOCK_DOWN_BY_HAND,
    )


def troubles(status: DoorStatus) -> list[Notice]:
    """The door's own alarms and faults."""
    alarms = [f"alarm: {ALARMS.get(name, name.replace('_', ' '))}" for name in status.alarms]
    faults = [f"{name} fault: {detail}" for name, detail in status.faults.items()]
    return [Notice(text) for text in alarms + faults]


def out_of_service(status: DoorStatus) -> str | None:
    """Why the reader cannot admit anyone, unless it is only for a lockdown or an alarm."""
    if causes := [detail for name, detail in status.faults.items() if name in STOPPING]:
        return "; ".join(causes)
    if not status.gallery:
        return status.faults.get("gallery", "it has no list of people yet")
    explained = status.serving or status.lockdown or "tamper" in status.alarms
    return None if explained else status.faults.get("revocations", "it does not say why")


def may_admit(store: Store, door: Door, revoked: frozenset[int]) -> Notice | None:
    if not (ids := sorted(revoked)):
        return None
    names, more = ", ".join(people.labels(store, ids[:MOST_LISTED])), len(ids) - MOST_LISTED
    return Notice(
        f"it may still admit {names}{f' and {more} more' * (more > 0)}, "
        "as it has not confirmed the revocation",
        Remedy.SYNC if door.address else Remedy.SEND_STICK,
    )
