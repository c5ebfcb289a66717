"""Each door's last known status, and whether it is in step with the site.

A record of a door can mislead: this site may be a restored copy, which has forgotten galleries and
reinstatements. So a revocation counts as confirmed only if the door told this very copy of it.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from functools import lru_cache

from device.formats.revocations import Ledger
from device.formats.status import DoorStatus
from tools.fleet import gallery_versions
from tools.fleet.listing import current_fingerprint
from tools.site.db.store import Store, now
from tools.site.doors import lockdowns
from tools.site.doors.doors import Door
from tools.site.people import revocations

_unpack = lru_cache(4)(Ledger.unpack)  # most doors hold the same list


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
    first_hand: bool  # the door was answering this copy of the site, and no earlier question
    asked: int  # the number of the last gallery that had been made when it was asked


def last_sighting(store: Store, door: Door) -> Sighting | None:
    """The last status heard from the door's present SD card."""
    select = "SELECT at, status, revocations, highest, mark, asked FROM sightings WHERE door = ?"
    if not (row := store.db.execute(select, (door.id,)).fetchone()):
        return None
    at, said, theirs, highest, mark, asked = row
    if (status := DoorStatus.model_validate_json(said)).key != door.key:
        return None
    return Sighting(at, status, _unpack(theirs), highest, mark == store.mark(), asked)


def record(
    store: Store,
    door: Door,
    status: DoorStatus,
    theirs: Ledger | None = None,
    *,
    asked: int | None = None,
    first_hand: bool = True,
) -> None:
    """Note what a door has said: just now, or in answer to the stick with the gallery `asked`."""
    with store.writing():
        before = last_sighting(store, door)
        went_back = before is not None and progress(status) < progress(before.status)
        if status.lockdown and first_hand and "storage" not in status.faults:
            lockdowns.forget(store, door)
        elif before and before.status.lockdown and not status.lockdown and went_back:
            lockdowns.expect(store, door)  # nobody ended it: the door's card was put back
        if theirs is None or "revocations" in status.faults:  # what is on its disk was not said
            theirs = before.revocations if before else Ledger()
            unchanged = status.revoked == len(theirs.barred) and not went_back
            first_hand &= bool(before and before.first_hand and unchanged)
        highest = before.highest if before else 0
        if gallery_versions.lineage(store, door).includes(status.latest):
            highest = max(highest, status.latest_gallery)
            gallery_versions.confirm(store, door, status.latest_gallery)
        said = door.id, now(), status.model_dump_json(), theirs.pack(), highest
        heard = store.mark() if first_hand else None, door.gallery if asked is None else asked
        store.db.execute(
            "INSERT OR REPLACE INTO sightings VALUES (?, ?, ?, ?, ?, ?, ?)", (*said, *heard)
        )


def skew(status: DoorStatus) -> float:
    """Seconds by which the clock of a door that has just answered is ahead of this computer's."""
    return status.time.timestamp() + 0.5 - time.time()  # its time comes rounded down


def progress(status: DoorStatus) -> tuple[int, int]:
    """How far a door has come. It falls only if its card is put back to an earlier state."""
    return status.latest_gallery, status.last_event or 0


def doubt(store: Store, door: Door) -> None:
    """Count none of the door's revocations as confirmed, until it is heard from again."""
    store.db.execute("UPDATE sightings SET mark = NULL WHERE door = ?", (door.id,))


def outdate_copies(store: Store) -> None:
    """Make an earlier copy of the database doubt its records, even if it is put back in place."""
    former = store.mark()
    store.renew_mark()
    store.db.execute("UPDATE sightings SET mark = ? WHERE mark = ?", (store.mark(), former))


def sync_state(
    store: Store, door: Door, fingerprint: Callable[[Store, Door], str] = current_fingerprint
) -> SyncState:
    """Compare the door's last known gallery with the site's.

    A gallery from another copy of the site is adopted if its contents are the same as ours.
    """
    if not (seen := last_sighting(store, door)):
        return SyncState.UNKNOWN
    gallery, latest = seen.status.gallery, seen.status.latest
    same = gallery and gallery.fingerprint == fingerprint(store, door)
    if not gallery_versions.lineage(store, door).includes(latest):
        if not same or latest.number > gallery_versions.LAST_NUMBER:
            return SyncState.SITE_BACKWARDS
        store.try_writing(lambda: gallery_versions.own(store, door, latest))
    if latest.number < seen.highest:
        return SyncState.DOOR_BACKWARDS
    # One made by a computer whose clock was ahead keeps the door from trusting the true time.
    misdated = gallery and gallery.made_at > datetime.now(UTC) + timedelta(days=1)
    return SyncState.CURRENT if same and not misdated else SyncState.STALE


def lacks_revocations(store: Store, door: Door) -> bool:
    """Whether there are revocations or reinstatements that it is not known to have."""
    return lacks(last_sighting(store, door), revocations.ledger(store))


def lacks(seen: Sighting | None, ours: Ledger) -> bool:
    theirs = seen.revocations if seen else Ledger()
    return not (ours.made <= theirs.made and ours.undone <= theirs.undone)


def refused(ours: Ledger, theirs: Ledger) -> set[int]:
    """Whom a door with `theirs` refuses, whatever gallery or reinstatement of ours follows."""
    barred = {one.person for one in theirs.standing - ours.undone}
    return barred - {one.person for one in ours.standing - theirs.made}


def may_admit(store: Store, door: Door) -> frozenset[int]:
    """The revoked people whom the door has not confirmed that it refuses."""
    return unrefused(last_sighting(store, door), revocations.ledger(store))


def unrefused(seen: Sighting | None, ours: Ledger) -> frozenset[int]:
    return ours.barred - refused(ours, seen.revocations if seen and seen.first_hand else Ledger())


def admitted_on_record(store: Store, door: Door) -> set[int]:
    """Those whom the site has put in the door's galleries, and has not seen barred there."""
    seen = last_sighting(store, door)
    barring = seen.revocations.standing - revocations.ledger(store).undone if seen else ()
    return gallery_versions.carried(store, door) - {one.person for one in barring}
