"""Each door's last known status, and whether it is in step with the site."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import StrEnum

from device.formats.revocations import Ledger
from device.formats.status import DoorStatus
from tools.fleet import gallery_versions
from tools.fleet.gallery import fingerprint
from tools.site.db.store import Store, now
from tools.site.doors.doors import Door
from tools.site.people import revocations
from tools.site.people.admission import members_of


class SyncState(StrEnum):
    CURRENT = "current"
    STALE = "stale"
    DOOR_BACKWARDS = "door_gone_backwards"  # as with an SD card put back to an earlier state
    SITE_BACKWARDS = "site_gone_backwards"  # its gallery is a later or another copy's
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Sighting:
    at: str
    status: DoorStatus
    revocations: Ledger  # those on its disk
    highest: int  # the highest number of this site's that it has been seen with


def last_sighting(store: Store, door: Door) -> Sighting | None:
    """The last status heard from the door's present SD card."""
    select = "SELECT at, status, revocations, highest FROM sightings WHERE door = ?"
    if not (row := store.db.execute(select, (door.id,)).fetchone()):
        return None
    seen = Sighting(row[0], DoorStatus.model_validate_json(row[1]), Ledger.unpack(row[2]), row[3])
    return seen if seen.status.key == door.key else None


def record(store: Store, door: Door, status: DoorStatus, theirs: Ledger | None = None) -> None:
    with store.writing():
        before = last_sighting(store, door)
        if theirs is None or "revocations" in status.faults:
            theirs = before.revocations if before else Ledger()
        highest = before.highest if before else 0
        if gallery_versions.lineage(store, door).includes(status.latest):
            highest = max(highest, status.latest_gallery)
            gallery_versions.confirm(store, door, status.latest_gallery)
        store.db.execute(
            "INSERT OR REPLACE INTO sightings VALUES (?, ?, ?, ?, ?)",
            (door.id, now(), status.model_dump_json(), theirs.pack(), highest),
        )


def sync_state(store: Store, door: Door) -> SyncState:
    """Compare the door's last known gallery with the site's.

    A gallery from another copy of the site is adopted if its contents are the same as ours.
    """
    if not (seen := last_sighting(store, door)):
        return SyncState.UNKNOWN
    gallery, latest = seen.status.gallery, seen.status.latest
    same = gallery and gallery.fingerprint == fingerprint(store, members_of(store, door.id))
    if not gallery_versions.lineage(store, door).includes(latest):
        if not same or latest.number > gallery_versions.LAST_NUMBER:
            return SyncState.SITE_BACKWARDS
        gallery_versions.own(store, door, latest)
    if latest.number < seen.highest:
        return SyncState.DOOR_BACKWARDS
    # One made by a computer whose clock was ahead keeps the door from trusting the true time.
    misdated = gallery and gallery.made_at > datetime.now(UTC) + timedelta(days=1)
    return SyncState.CURRENT if same and not misdated else SyncState.STALE


def lacks_revocations(store: Store, door: Door) -> bool:
    """Whether there are revocations or reinstatements that it is not known to have."""
    seen = last_sighting(store, door)
    theirs = seen.revocations if seen else Ledger()
    return theirs | revocations.ledger(store) != theirs


def may_admit(store: Store, door: Door, person: int) -> bool:
    """Whether the door, as far as is known, still lets in someone whom the site has revoked."""
    seen = last_sighting(store, door)
    # A reinstatement may have reached it since it was last heard from, as by a stick not yet read.
    sure = seen.revocations.standing - revocations.ledger(store).undone if seen else ()
    return all(one.person != person for one in sure) and may_hold(store, door, person)


def may_hold(store: Store, door: Door, person: int) -> bool:
    """Whether the door may still have their templates."""
    seen = last_sighting(store, door)
    foreign = seen and not gallery_versions.lineage(store, door).includes(seen.status.latest)
    backwards = seen and seen.status.latest_gallery < seen.highest
    return bool(foreign or backwards) or gallery_versions.may_hold(store, door, person)
