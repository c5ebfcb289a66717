"""Making a door's gallery, or a part of one. The pipeline is imported late: it takes a second."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import BinaryIO

from device.formats.control import Holdings
from device.formats.envelope import MOST_PALMS, GalleryError, Sealer, check_palms
from device.formats.galleries.manifest import MEAN_BYTES, SKETCH_BYTES
from device.formats.galleries.writing import Draft, PackedPalm, write
from device.formats.keys import parse_door_key
from device.formats.members import Terms
from device.pipeline.recipe import RECIPE
from tools.common.errors import SiteError
from tools.common.progress import Feedback
from tools.fleet.listing import Listing, Listings, list_members, model_stamp
from tools.site.db.salvage import refuse_broken_records
from tools.site.db.store import Store
from tools.site.doors import doors, identity
from tools.site.palms import cached
from tools.site.palms.cached import State
from tools.site.palms.frames import frame_ids
from tools.site.people import admission, people

SILENT = Feedback()
MOST_CHANGED = 100  # members in one part: with two palms of ten templates each, a door takes it


@dataclass(frozen=True)
class Made:
    number: int
    digest: str  # as the door's status will give it
    people: int
    palms: int
    fingerprint: str
    members: frozenset[int]  # all who may be in it, with a palm or without


def make_gallery(
    store: Store,
    door: doors.Door,
    members: Mapping[int, Terms],
    out: BinaryIO,
    after: int = 0,
    *,
    revocations: bytes = b"",
    feedback: Feedback = SILENT,
) -> Made:
    """Any thread may call this, outside `store.writing()`: it opens the site again for itself."""
    with store.reopen() as own:
        try:
            return _make(own, door, members, out, after, revocations, feedback)
        except GalleryError as error:
            raise SiteError(f"{door.name}: {error}") from error


def make_part(
    store: Store,
    door: doors.Door,
    held: Holdings,
    out: BinaryIO,
    listings: Listings,
    *,
    revocations: bytes = b"",
) -> Made | None:
    """What has changed since the door's gallery, or None if that is so much as to send it whole."""
    listings.refuse_broken_records(store)
    if model_stamp(store) != held.model:
        import device.formats.gallery  # noqa: F401 - before the site is locked, as it takes long
    with store.writing():
        # Under the same lock as the number, so that no higher number admits someone revoked before.
        model = _model(store, SILENT) if model_stamp(store) != held.model else b""
        listing = listings.of(store, door)
        changed = {id for id, stamp in listing.stamps.items() if held.members.get(id) != stamp}
        dropped = frozenset(held.members.keys() - (listing.stamps.keys() - changed))
        if len(changed | dropped) > MOST_CHANGED or listing.palms.total() > MOST_PALMS:
            return None
        states = cached.states(store, changed)
        sealer = _sealer(store, door, out, held.edition.number)
    palms = (
        (state, _cached_palm(store, palm, state) or _palm(store, palm, state, SILENT))
        for palm, state in states.items()
    )
    draft = replace(
        _draft(listing, model, revocations),
        members={id: listing.members[id] for id in sorted(changed)},
        base=held.edition,
        dropped=dropped,
    )
    return _write(listing, draft, palms, sealer)


def _make(
    store: Store,
    door: doors.Door,
    members: Mapping[int, Terms],
    out: BinaryIO,
    after: int,
    revocations: bytes,
    feedback: Feedback,
) -> Made:
    refuse_broken_records(store)
    check_palms(
        sum(person in members for (person,) in store.db.execute("SELECT person FROM palms"))
    )
    import device.formats.gallery  # noqa: F401 - before the site is locked, as it takes long

    with store.writing():
        # Under the same lock as the number, so that no higher number admits someone revoked before.
        active = {person.id for person in people.everyone(store) if not person.revoked}
        members = {person: terms for person, terms in members.items() if person in active}
        states = {id: s for id, s in cached.states(store).items() if s.person in members}
        model, sealer = _model(store, feedback), _sealer(store, door, out, after)
        listing = list_members(store, members, admission.rules_of(store, door.id))
    # Each is opened, so that a whole gallery mends whatever made a door refuse a part.
    palms = (
        (states[palm], _palm(store, palm, states[palm], feedback))
        for palm in feedback.track(list(states), f"Gallery of {door.name}")
    )
    return _write(listing, _draft(listing, model, revocations), palms, sealer)


def _sealer(store: Store, door: doors.Door, out: BinaryIO, after: int) -> Sealer:
    number, key = doors.next_number(store, door, after), identity.signing_key(store, door)
    return Sealer(out, number, key, parse_door_key(door.key))


def _model(store: Store, feedback: Feedback) -> bytes:
    from device.formats.gallery import pack_model
    from tools.site.palms.model import load_model

    return pack_model(load_model(store, feedback))


def _cached_palm(store: Store, palm: int, state: State) -> PackedPalm | None:
    """None unless all of it is cached, and its summary is of every one of its templates."""
    data, frames = cached.summaries(store, {palm: state}, RECIPE).get(palm), frame_ids(store, palm)
    found = cached.templates(store, frames, RECIPE)
    usable = [template for template in found.values() if template]
    if not data or len(found) < len(frames) or len(data) != MEAN_BYTES + SKETCH_BYTES * len(usable):
        return None
    return PackedPalm(palm, state.person, data[:MEAN_BYTES], data[MEAN_BYTES:], usable)


def _palm(store: Store, palm: int, state: State, feedback: Feedback) -> PackedPalm | None:
    from device.formats.gallery import pack_palm
    from tools.site.palms import summaries

    with suppress(summaries.GoneError):
        if summary := summaries.load(store, palm, state, feedback):
            return pack_palm(summary.open())
    return None


def _draft(listing: Listing, model: bytes, revocations: bytes) -> Draft:
    return Draft(
        made_at=datetime.now(UTC),
        time_zone=listing.zone,
        members=listing.members,
        palms=(),
        model=model,
        fingerprint=listing.fingerprint,
        revocations=revocations,
        rules=listing.rules,
        stamps=listing.stamps,
        model_stamp=listing.model_stamp,
    )


def _write(
    listing: Listing,
    draft: Draft,
    palms: Iterator[tuple[State, PackedPalm | None]],
    sealer: Sealer,
) -> Made:
    """A member loses their stamp if a palm cannot be read, so that the next part tries again."""
    stamps, missing = dict(draft.stamps), Counter[int]()

    def readable() -> Iterator[PackedPalm]:
        for state, palm in palms:
            if palm:
                yield palm
            else:
                stamps.pop(state.person, None)
                missing[state.person] += 1

    edition = write(replace(draft, palms=readable(), stamps=stamps), sealer)
    unknown = [id for id, count in missing.items() if count >= listing.palms[id]]
    return Made(
        edition.number,
        edition.digest,
        len(listing.members) - len(unknown),
        listing.palms.total() - missing.total(),
        listing.fingerprint,
        frozenset(listing.members),
    )
