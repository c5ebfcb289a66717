"""Making a door's gallery. The pipeline is imported only for that, as it takes a second."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.resources import files
from typing import TYPE_CHECKING, BinaryIO

from device.formats.envelope import FORMAT, GalleryError, Sealer, check_palms
from device.formats.keys import parse_door_key
from device.formats.members import Terms
from device.formats.rules import DoorRules
from device.pipeline.recipe import RECIPE
from tools.common.errors import SiteError
from tools.common.progress import Feedback
from tools.site.db.salvage import refuse_broken_records
from tools.site.db.store import Store
from tools.site.doors import doors, identity
from tools.site.people import admission, people

if TYPE_CHECKING:
    from device.pipeline.match.gallery import Palm

SILENT = Feedback()
FOREST = files("device.models") / "forest.onnx"  # its loader would import the pipeline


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


def current_fingerprint(store: Store, door: doors.Door) -> str:
    """That of the gallery which the door would be given now."""
    identity.time_zone(store)  # which is stored when it is first needed
    with store.reading():
        members, rules = admission.members_of(store, door.id), admission.rules_of(store, door.id)
        return fingerprint(store, members, rules)


class Fingerprints:
    """`current_fingerprint`, worked out once for doors that admit alike. A change outdates it."""

    def __init__(self) -> None:
        self._known: dict[object, str] = {}

    def __call__(self, store: Store, door: doors.Door) -> str:
        identity.time_zone(store)
        with store.reading():
            if (basis := admission.basis_of(store, door.id)) not in self._known:
                self._known[basis] = current_fingerprint(store, door)
            return self._known[basis]


def fingerprint(store: Store, members: Mapping[int, Terms], rules: DoorRules) -> str:
    """A digest of all that a gallery of these members would hold, but its number and date."""
    zone = identity.time_zone(store).key
    with store.reading():
        model = store.db.execute(
            "SELECT calibration, forest FROM model WHERE recipe = ?", (RECIPE,)
        )
        calibration, forest = model.fetchone() or (None, None)
        palms = store.db.execute(
            """SELECT person, palm, group_concat(hex(substr(digest, 1, 8)))
            FROM palms JOIN frames ON palm = palms.id GROUP BY palm"""
        ).fetchall()
        palms += [(person, 0, "") for person in admission.without_palms(store, members, rules)]
    digest = hashlib.sha256(repr((FORMAT, RECIPE, zone, calibration)).encode())
    digest.update(forest or FOREST.read_bytes())
    digest.update(rules.model_dump_json(exclude_defaults=True).encode())
    for person, palm, frames in palms:
        if person in members:
            terms = members[person].model_dump_json(exclude_defaults=True)
            digest.update(f"{person} {palm} {frames} {terms}\n".encode())
    return digest.hexdigest()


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
    from device.formats.gallery import Contents, pack
    from tools.site.palms import summaries
    from tools.site.palms.model import load_model

    with store.writing():
        # Under the same lock as the number, so that no higher number admits someone revoked before.
        active = {person.id for person in people.everyone(store) if not person.revoked}
        members = {person: terms for person, terms in members.items() if person in active}
        states = {id: s for id, s in summaries.states(store).items() if s.person in members}
        model, zone = load_model(store, feedback), identity.time_zone(store)
        number, key = doors.next_number(store, door, after), identity.signing_key(store, door)
        rules = admission.rules_of(store, door.id)
        made_of = fingerprint(store, members, rules)
        palmless = admission.without_palms(store, members, rules)
        members = admission.known_to(store, members, rules)
    written: list[int] = []

    def palms() -> Iterator["Palm"]:
        for palm in feedback.track(list(states), f"Gallery of {door.name}"):
            with suppress(summaries.GoneError):
                if summary := summaries.load(store, palm, states[palm], feedback):
                    yield summary.open()
                    written.append(summary.person)

    sealer = Sealer(out, number, key, parse_door_key(door.key))
    contents = Contents(
        datetime.now(UTC), zone, members, palms(), model, made_of, revocations, rules=rules
    )
    edition = pack(contents, sealer)
    return Made(
        number,
        edition.digest,
        len({*written, *palmless}),
        len(written),
        made_of,
        frozenset(members),
    )
