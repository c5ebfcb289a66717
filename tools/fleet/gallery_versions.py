"""The galleries that this copy of the site has made, by which it tells them from another's."""

from typing import BinaryIO

from device.formats.control import Holdings, Lineage
from device.formats.envelope import Edition
from tools.common.errors import ConflictError, Remedy
from tools.common.progress import Feedback
from tools.fleet.gallery import SILENT, Made, make_gallery, make_part
from tools.fleet.listing import Listings
from tools.site.db.store import Store
from tools.site.doors import holidays
from tools.site.doors.doors import Door
from tools.site.people import gallery_members, revocations
from tools.site.people.admission import members_of

KEPT, DIGEST = 500, 16  # digests for each door, and letters of each: they must fit one request
LAST_NUMBER = 2**53  # beyond it JSON's readers lose digits


def issue(
    store: Store, door: Door, out: BinaryIO, after: int = 0, feedback: Feedback = SILENT
) -> Made:
    """Write the door's next gallery, numbered above `after`."""
    if after > LAST_NUMBER:
        raise ConflictError(f"no site has made {after} galleries", Remedy.REKEY)
    holidays.renew(store)
    with store.reading():
        members, revoked = members_of(store, door.id), revocations.ledger(store).pack()
    made = make_gallery(store, door, members, out, after, revocations=revoked, feedback=feedback)
    _record(store, door, made)
    return made


def issue_part(
    store: Store, door: Door, held: Holdings, out: BinaryIO, listings: Listings
) -> Made | None:
    """Write what has changed since the gallery that it holds, unless it needs a whole one."""
    if held.edition.number > LAST_NUMBER or not lineage(store, door).includes(held.edition):
        return None
    holidays.renew(store)
    revoked = revocations.ledger(store).pack()
    if made := make_part(store, door, held, out, listings, revocations=revoked):
        _record(store, door, made)
    return made


def _record(store: Store, door: Door, made: Made) -> None:
    with store.writing():
        own(store, door, Edition(made.number, made.digest))
        gallery_members.record(store, door.id, made.number, made.members)
        store.db.executemany(
            """INSERT INTO carried VALUES (?, ?, ?)
            ON CONFLICT DO UPDATE SET number = max(number, excluded.number)""",
            ((door.id, person, made.number) for person in made.members),
        )


def own(store: Store, door: Door, edition: Edition) -> None:
    """Count a gallery as one of this site's."""
    with store.writing():
        row = door.id, edition.number, edition.digest[:DIGEST]
        store.db.execute("INSERT OR IGNORE INTO editions VALUES (?, ?, ?)", row)
        store.db.execute("UPDATE doors SET gallery = max(gallery, ?2) WHERE id = ?1", row[:2])
        select = "SELECT number FROM editions WHERE door = ? ORDER BY number DESC LIMIT 1 OFFSET ?"
        if old := store.db.execute(select, (door.id, KEPT)).fetchone():
            store.db.execute("DELETE FROM editions WHERE door = ? AND number <= ?", (door.id, *old))
            store.db.execute("INSERT INTO editions VALUES (?, ?, NULL)", (door.id, *old))


def lineage(store: Store, door: Door) -> Lineage:
    select = "SELECT number, digest FROM editions WHERE door = ?"
    rows = store.db.execute(select, (door.id,)).fetchall()
    up_to = max((number for number, digest in rows if not digest), default=0)
    return Lineage(up_to=up_to, digests=tuple(digest for _, digest in rows if digest))


def carried(store: Store, door: Door) -> set[int]:
    """Those in the galleries of this site's that the door may have."""
    select = "SELECT person FROM carried WHERE door = ?"
    return {person for (person,) in store.db.execute(select, (door.id,))}


def confirm(store: Store, door: Door, number: int) -> None:
    """The door has this gallery of ours, so it has none of the earlier ones."""
    store.db.execute("DELETE FROM carried WHERE door = ? AND number < ?", (door.id, number))
