"""What a door's gallery would hold now, worked out without reading a palm or loading the pipeline.

A stamp is a short digest of one member, or of the model. A door keeps the stamps that it was given,
so the site need not remember what it has sent.
"""

import hashlib
import threading
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from zoneinfo import ZoneInfo

from device.formats.envelope import FORMAT
from device.formats.members import Terms
from device.formats.rules import DoorRules
from device.pipeline.recipe import RECIPE
from tools.site.db import salvage
from tools.site.db.store import Store
from tools.site.doors import identity
from tools.site.doors.doors import Door
from tools.site.people import admission

FOREST = files("device.models") / "forest.onnx"  # its loader would import the pipeline
LISTINGS_KEPT = 8  # each takes megabytes at a large site


@dataclass(frozen=True)
class Listing:
    members: Mapping[int, Terms]  # those who have something that the door can know them by
    palms: Counter[int]  # by their owner
    rules: DoorRules
    zone: ZoneInfo
    stamps: Mapping[int, int]  # of each member's terms, palms and frames
    model_stamp: int
    fingerprint: str  # a digest of all that the gallery would hold, but its number and date


def list_members(store: Store, members: Mapping[int, Terms], rules: DoorRules) -> Listing:
    zone = identity.time_zone(store)
    with store.reading():
        model, known = model_stamp(store), admission.known_to(store, members, rules)
        # A damaged frame that has been mended has the same digest as before, but a higher id.
        rows = store.db.execute(
            """SELECT person, palm, max(frames.id) || ' ' || group_concat(hex(substr(digest, 1, 8)))
            FROM palms JOIN frames ON palm = palms.id GROUP BY palm"""
        ).fetchall()
    texts = {
        person: terms.model_dump_json(exclude_defaults=True) for person, terms in known.items()
    }
    for person, palm, frames in (rows := [row for row in rows if row[0] in known]):
        texts[person] += f" {palm} {frames}"
    stamps = {person: _stamp(text.encode()) for person, text in texts.items()}
    whole = FORMAT, RECIPE, zone.key, model, rules.model_dump_json(exclude_defaults=True)
    digest = hashlib.sha256(repr((whole, sorted(stamps.items()))).encode()).hexdigest()
    return Listing(known, Counter(row[0] for row in rows), rules, zone, stamps, model, digest)


def model_stamp(store: Store) -> int:
    model = store.db.execute("SELECT calibration, forest FROM model WHERE recipe = ?", (RECIPE,))
    calibration, forest = model.fetchone() or (None, None)
    return _stamp(repr(calibration).encode() + (forest or FOREST.read_bytes()))


def current_fingerprint(store: Store, door: Door) -> str:
    """That of the gallery which the door would be given now."""
    return Listings().fingerprint(store, door)


class Listings:
    """Works a listing out once for all doors that admit alike, until the site changes.

    Every change leaves an audit entry. Revocations and the model do not rest on that alone.
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._site: object = None
        self._listings: dict[object, Listing] = {}
        self._fingerprints: dict[object, str] = {}
        self._checked = False

    def of(self, store: Store, door: Door) -> Listing:
        identity.time_zone(store)  # which is stored when it is first needed
        with self._lock, store.reading():
            if (basis := self._basis(store, door)) not in self._listings:
                members = admission.members_of(store, door.id)
                listing = list_members(store, members, admission.rules_of(store, door.id))
                self._listings = dict([*self._listings.items(), (basis, listing)][-LISTINGS_KEPT:])
                self._fingerprints[basis] = listing.fingerprint
            return self._listings[basis]

    def fingerprint(self, store: Store, door: Door) -> str:
        identity.time_zone(store)
        with self._lock, store.reading():
            known = self._fingerprints.get(self._basis(store, door))
            return known or self.of(store, door).fingerprint

    def refuse_broken_records(self, store: Store) -> None:
        """Once is enough for all the parts of one push."""
        if not self._checked:
            salvage.refuse_broken_records(store)
            self._checked = True

    def _basis(self, store: Store, door: Door) -> object:
        selects = (
            """SELECT id FROM audit WHERE action NOT IN ('push', 'set clock')
            ORDER BY id DESC LIMIT 1""",
            "SELECT id FROM people WHERE revoked_at IS NOT NULL",
            "SELECT trained_at, calibration, length(forest) FROM model",
        )
        site: object = object()  # equal to no other, if the audit trail is damaged
        with salvage.despite_corruption():
            site = identity.time_zone(store), [store.db.execute(one).fetchall() for one in selects]
        if site != self._site:
            self._site, self._listings, self._fingerprints = site, {}, {}
        return admission.basis_of(store, door.id), admission.rules_of(store, door.id)


def _stamp(data: bytes) -> int:
    return int.from_bytes(hashlib.sha256(data).digest()[:8])
