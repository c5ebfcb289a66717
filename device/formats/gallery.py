"""What is inside the envelope of a whole gallery, or of a part that changes one. It opens no file.

records: each palm | each member | the model        index: length of the manifest | it | revocations

A palm is its mean lines, then its templates. A member is the sketches of their palms, then their
terms. So all that is known of a person is in records of their own, which a door can overwrite.
"""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
from pydantic import ValidationError

from device.formats.envelope import (
    DamagedError,
    Edition,
    GalleryError,
    MismatchError,
    Opened,
    Sealer,
    StoredRecord,
    check_palms,
)
from device.formats.galleries.manifest import (
    MEAN_BYTES,
    Manifest,
    Member,
    PalmEntry,
    split,
    with_length,
)
from device.formats.galleries.writing import Draft, PackedPalm, write
from device.formats.members import Terms
from device.formats.record import explain
from device.formats.rules import DoorRules
from device.pipeline.arrays import Words
from device.pipeline.lines.curve import LINES_SHAPE
from device.pipeline.match.calibration import Calibration
from device.pipeline.match.gallery import Entry, Palm
from device.pipeline.match.model import Model
from device.pipeline.shortlist.sketch import WORDS
from device.pipeline.template import Template

MODEL = None  # stands in the place of a person, as the owner of the model's record

# By their owner: first the record of the member or the model, then those of the palms.
Owned = dict[int | None, list[StoredRecord]]


@dataclass(frozen=True)
class Contents:
    made_at: datetime
    time_zone: ZoneInfo
    members: Mapping[int, Terms]  # by pseudonymous id
    palms: Iterable[Entry]  # `pack` goes through them once; `unpack` gives a list
    model: Model
    fingerprint: str = ""  # by which the site tells whether this gallery is current
    revocations: bytes = b""
    rules: DoorRules = field(default_factory=DoorRules)
    stamps: Mapping[int, int] = field(default_factory=dict)  # by which it tells who has changed
    model_stamp: int = 0
    records: Owned = field(default_factory=dict, compare=False)  # only on a door


@dataclass(frozen=True, slots=True, eq=False)
class SealedPalm:
    """A palm that stays in the file until it is on a shortlist."""

    id: int
    person: int
    sketches: Words
    record: StoredRecord

    def open(self) -> Palm:
        """Raises DamagedError, as the file may have changed since it was checked."""
        record = memoryview(self.record.read())
        mean = np.frombuffer(record[:MEAN_BYTES], "<f4").reshape(LINES_SHAPE).copy()
        templates = Template.several_from_bytes(record[MEAN_BYTES:], len(self.sketches))
        return Palm(self.id, self.person, templates, mean)


def pack(contents: Contents, sealer: Sealer) -> Edition:
    return write(draft_of(contents), sealer)


def draft_of(contents: Contents) -> Draft:
    """One palm is open at a time."""
    return Draft(
        made_at=contents.made_at,
        time_zone=contents.time_zone,
        members=contents.members,
        palms=(pack_palm(entry.open()) for entry in contents.palms),
        model=pack_model(contents.model),
        fingerprint=contents.fingerprint,
        revocations=contents.revocations,
        rules=contents.rules,
        stamps=contents.stamps,
        model_stamp=contents.model_stamp,
    )


def pack_palm(palm: Palm) -> PackedPalm:
    mean, sketches = palm.lines.astype("<f4").tobytes(), palm.sketches.astype("<u8").tobytes()
    templates = [template.to_bytes() for template in palm.templates]
    return PackedPalm(palm.id, palm.person, mean, sketches, templates)


def pack_model(model: Model) -> bytes:
    return with_length(model.calibration.to_json()) + model.to_bytes()


def unpack(opened: Opened) -> Contents:
    """Check all of a whole gallery but its palms' records. Raises GalleryError."""
    return unpack_with_parts(opened, ())[0]


def unpack_with_parts(
    whole: Opened, parts: Sequence[Opened]
) -> tuple[Contents, list[StoredRecord]]:
    """Also returns the records that the last part has outdated. No outdated record is read."""
    with _as_damage():
        return _follow(None, None, [whole, *parts])


def apply(before: Contents, edition: Edition, part: Opened) -> tuple[Contents, list[StoredRecord]]:
    """What a part makes of the gallery `edition`, and the records that it outdates."""
    with _as_damage():
        return _follow(before, edition, [part])


def check_palms_open(palms: Iterable[Entry]) -> None:
    """Raises DamagedError unless each one opens, and is the one that was sketched."""
    with _as_damage():
        for entry in palms:
            if entry.open().sketches.tobytes() != entry.sketches.tobytes():
                raise ValueError(f"palm {entry.id} has another's sketches")


def _follow(
    before: Contents | None, edition: Edition | None, envelopes: Sequence[Opened]
) -> tuple[Contents, list[StoredRecord]]:
    owned = dict(before.records) if before else {}
    unread: dict[int | None, list[PalmEntry]] = {}  # those whom these envelopes bring
    for opened in envelopes:
        text, revocations = split(opened.index)
        manifest = Manifest.model_validate_json(text)
        if manifest.base != edition:
            raise MismatchError(
                "this is not a part that changes the gallery which the door has in force"
                if edition
                else "this is only a part of a gallery"
            )
        records, listed = _lay_out(manifest, opened)
        outdated = [one for owner in (*manifest.dropped, *records) for one in owned.pop(owner, ())]
        owned |= records
        unread |= listed
        edition = opened.edition
    kept = owned.keys() - unread.keys()
    members = {id: terms for id, terms in before.members.items() if id in kept} if before else {}
    stamps = {id: stamp for id, stamp in before.stamps.items() if id in kept} if before else {}
    palms = [palm for palm in before.palms if palm.person in kept] if before else []
    model = before.model if before else None
    for owner, entries in unread.items():
        if owner is MODEL:
            model = _model(*split(owned[MODEL][0].read()))
        elif owner in owned:
            record, *sealed = owned[owner]
            data = io.BytesIO(record.read())
            palms += _sealed(entries, data, sealed)
            member = Member.model_validate_json(data.read())
            members[owner] = member.terms
            if member.stamp:
                stamps[owner] = member.stamp
    if not model:
        raise ValueError("there is no model")
    _check_list(palms, members)
    contents = Contents(
        made_at=manifest.made_at,
        time_zone=manifest.time_zone,
        members=members,
        palms=palms,
        model=model,
        fingerprint=manifest.fingerprint,
        revocations=revocations,
        rules=manifest.rules,
        stamps=stamps,
        model_stamp=manifest.model_stamp,
        records=owned,
    )
    return contents, outdated


def _lay_out(manifest: Manifest, opened: Opened) -> tuple[Owned, dict[int | None, list[PalmEntry]]]:
    """Each owner's records, and their palms."""
    lengths: dict[int | None, int] = dict(manifest.member_bytes.items())
    if manifest.model_bytes:
        lengths[MODEL] = manifest.model_bytes
    records = _records(manifest, opened, lengths.values())
    owned = {
        owner: [one] for owner, one in zip(lengths, records[len(manifest.palms) :], strict=True)
    }
    listed: dict[int | None, list[PalmEntry]] = {owner: [] for owner in owned}
    for palm, record in zip(manifest.palms, records, strict=False):
        if palm.person not in owned:
            raise ValueError("a palm is nobody's")
        owned[palm.person].append(record)
        listed[palm.person].append(palm)
    return owned, listed


def _records(manifest: Manifest, opened: Opened, after: Iterable[int]) -> list[StoredRecord]:
    """Those of the palms, and then those with the lengths `after`."""
    palms = (MEAN_BYTES + palm.templates * manifest.template_bytes for palm in manifest.palms)
    found, offset = [], opened.records.span.start
    for length in (*palms, *after):
        found.append(StoredRecord(opened.records, offset, length))
        offset = found[-1].end
    if offset != opened.records.span.stop:
        raise ValueError("the records are not those that the manifest lists")
    return found


def _sealed(
    palms: list[PalmEntry], sketches: io.BytesIO, records: list[StoredRecord]
) -> Iterator[Entry]:
    for palm, record in zip(palms, records, strict=True):
        own = np.empty((palm.templates, WORDS), "<u8")
        if sketches.readinto(own.data) < own.nbytes:
            raise ValueError("a palm has no sketches")
        yield SealedPalm(palm.id, palm.person, own, record)


def _check_list(palms: list[Entry], members: Mapping[int, Terms]) -> None:
    check_palms(len(palms))
    if len({palm.id for palm in palms if palm.person in members}) < len(palms):
        raise ValueError("a palm is nobody's, or is listed twice")


def _model(calibration: bytes, forest: bytes) -> Model:
    model = Model(forest)
    model.calibration = Calibration.from_json(calibration.decode())  # the forest may be the default
    return model


@contextmanager
def _as_damage() -> Iterator[None]:
    try:
        yield
    except GalleryError:
        raise
    except ValueError as error:
        cause = explain(error) if isinstance(error, ValidationError) else error
        raise DamagedError(f"the gallery's contents are unusable: {cause}") from error
