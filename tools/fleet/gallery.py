"""Making a door's gallery."""

from dataclasses import dataclass
from datetime import UTC, datetime

from device.formats.envelope import GalleryError, seal
from device.formats.gallery import Contents, pack
from device.formats.keys import parse_door_key
from tools.fleet import doors, identity
from tools.site import people, terms
from tools.site.errors import SiteError
from tools.site.search import Search


@dataclass(frozen=True)
class Made:
    number: int
    contents: Contents
    file: bytes


def make_gallery(search: Search, door: doors.Door, after: int = 0) -> Made:
    """The number is taken under the same lock as the people, so a higher one is never staler."""
    store = search.store
    with store.writing():
        search.refresh()
        active = {person.id for person in people.everyone(store) if not person.revoked}
        palms = [palm for palm in search.palms.values() if palm.person in active]
        contents = Contents(
            made_at=datetime.now(UTC),
            time_zone=identity.time_zone(store),
            members={palm.person: terms.of_person(store, palm.person) for palm in palms},
            palms=palms,
            model=search.recogniser.model,
        )
        number, key = doors.next_number(store, door, after), identity.signing_key(store)
    try:
        return Made(number, contents, seal(pack(contents), number, key, parse_door_key(door.key)))
    except GalleryError as error:
        raise SiteError(str(error)) from error
