"""The site's record of its doors: listing them, pairing by hand, and their time zone."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from device.formats.envelope import MAGIC
from device.outputs.cards import CardFormat
from tools.common.errors import NotFoundError, Remedy
from tools.fleet import gallery_versions
from tools.fleet.gallery import Made
from tools.fleet.link import connect
from tools.fleet.rounds import turn
from tools.services.actor import Actor
from tools.site.doors import doors, identity
from tools.site.doors.doors import Door
from tools.site.people import cards, groups
from tools.site.people.admission import members_of
from tools.site.privacy import audit, copies

SERVER_LOCK = "serve"


@dataclass(frozen=True)
class Listing:
    door: Door
    groups: list[str]  # that it admits
    cards: CardFormat | None  # if it is known to have an access panel


def find(actor: Actor, name: str) -> Door:
    return doors.find(actor.store, name)


def get(actor: Actor, number: int) -> Door:
    if door := doors.get(actor.store, number):
        return door
    raise NotFoundError("there is no such door", Remedy.LIST_DOORS)


def every_door(actor: Actor) -> list[Door]:
    return doors.every_door(actor.store)


def listing(actor: Actor, door: Door) -> Listing:
    return Listing(door, groups.of_door(actor.store, door.id), door.card_format)


def card_misfits(actor: Actor) -> list[str]:
    """The people whose card numbers are too large for a door that admits them."""
    return cards.misfits(actor.store)


def pair(actor: Actor, name: str, key: str, *, replace: bool) -> tuple[Door, str]:
    """Take a door's key. Returns the door, and the site's key that it must be given."""
    with (store := actor.store).writing():
        door = doors.pair(store, name, key, replace=replace)
        audit.record(store, "door pair", door=door.name)
    return door, identity.site_key(store, door)


def rename(actor: Actor, door: Door, name: str) -> Door:
    with (store := actor.store).writing():
        renamed = doors.rename(store, door, name)
        audit.record(store, "door rename", door=renamed.name, was=door.name)
    return renamed


def set_address(actor: Actor, door: Door, address: str | None) -> Door:
    with (store := actor.store).writing():
        audit.record(store, "door configure", door=door.name, address=address)
        return doors.set_address(store, door, address)


def greet(actor: Actor, door: Door) -> None:
    """Connect once, and let ssh ask about a new host key. Daily operations never ask."""
    with connect(actor.store, door, may_ask=True) as link:
        link.status()


def write_gallery(actor: Actor, door: Door, path: Path, after: int = 0) -> tuple[Made, int]:
    """Write a gallery to be carried by hand. Also returns how many members have no card."""
    with copies.exporting(actor.store, "gallery file", path, begins=MAGIC) as out:
        made = gallery_versions.issue(actor.store, door, out, after, actor.feedback)
    return made, sum(terms.card is None for terms in members_of(actor.store, door.id).values())


def is_served(actor: Actor) -> bool:
    """Whether a server is running the site, and so pushes every change by itself."""
    if not (actor.store.folder / f"{SERVER_LOCK}.lock").exists():
        return False
    with turn(actor.store, SERVER_LOCK, seconds=0) as is_free:
        return not is_free


def time_zone(actor: Actor) -> ZoneInfo:
    return identity.time_zone(actor.store)


def local_time(actor: Actor, when: datetime | str) -> str:
    return identity.local_time(actor.store, when)


def set_time_zone(actor: Actor, name: str) -> None:
    with (store := actor.store).writing():
        audit.record(store, "door time-zone", zone=identity.set_time_zone(store, name).key)
