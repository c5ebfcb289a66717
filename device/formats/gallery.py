"""What is inside a gallery's envelope. It opens no file.

A record is one palm: its mean lines, then its templates.
The index is: length of the manifest | manifest, in JSON | model | revocations | every sketch.
"""

import io
import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
from pydantic import AwareDatetime, Field, NonNegativeInt, ValidationError

from device.formats.envelope import (
    TAG_BYTES,
    DamagedError,
    Edition,
    GalleryError,
    Opened,
    Records,
    Sealer,
    check_palms,
)
from device.formats.members import Terms
from device.formats.record import Record, explain
from device.formats.rules import DoorRules, Mode
from device.pipeline.arrays import Words
from device.pipeline.lines.curve import LINES_SHAPE
from device.pipeline.match.calibration import Calibration
from device.pipeline.match.gallery import MAX_TEMPLATES, Entry, Palm
from device.pipeline.match.model import Model
from device.pipeline.shortlist.sketch import WORDS
from device.pipeline.template import Template

LENGTH_BYTES = 4
MEAN_BYTES = 4 * math.prod(LINES_SHAPE)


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


@dataclass(frozen=True, slots=True, eq=False)
class SealedPalm:
    """A palm that stays in the file until it is on a shortlist."""

    id: int
    person: int
    sketches: Words
    records: Records
    offset: int
    length: int

    def open(self) -> Palm:
        """Raises DamagedError, as the file may have changed since it was checked."""
        record = self.records.read(self.length, self.offset)
        return _palm(self.id, self.person, record, len(self.sketches))


class _PalmEntry(Record):
    id: int
    person: int
    templates: int = Field(ge=1, le=MAX_TEMPLATES)


class _Manifest(Record):
    made_at: AwareDatetime
    time_zone: ZoneInfo
    members: dict[int, Terms]
    palms: list[_PalmEntry]
    calibration: str  # it overrides the model's own, which may be the default forest's
    model_bytes: NonNegativeInt
    template_bytes: NonNegativeInt
    fingerprint: str = ""
    revocation_bytes: NonNegativeInt = 0
    rules: DoorRules = DoorRules()

    def length_of(self, palm: _PalmEntry) -> int:
        return MEAN_BYTES + palm.templates * self.template_bytes


def pack(contents: Contents, sealer: Sealer) -> Edition:
    """One palm is open at a time. Members with no palm are left out, unless a mode needs none."""
    listed, sketches, template_bytes = [], [], 0
    for entry in contents.palms:
        palm = entry.open()
        templates = [template.to_bytes() for template in palm.templates]
        sealer.add(b"".join([palm.lines.astype("<f4").tobytes(), *templates]))
        listed.append(_PalmEntry(id=palm.id, person=palm.person, templates=len(templates)))
        sketches.append(palm.sketches.astype("<u8").tobytes())
        template_bytes = len(templates[0])
    model = contents.model.to_bytes()
    known = contents.members if Mode.ANY in contents.rules.modes else [p.person for p in listed]
    manifest = _Manifest(
        made_at=contents.made_at,
        time_zone=contents.time_zone,
        members={person: contents.members[person] for person in known},
        palms=listed,
        calibration=contents.model.calibration.to_json(),
        model_bytes=len(model),
        template_bytes=template_bytes,
        fingerprint=contents.fingerprint,
        revocation_bytes=len(contents.revocations),
        rules=contents.rules,
    )
    text = manifest.model_dump_json(exclude_defaults=True).encode()
    length = len(text).to_bytes(LENGTH_BYTES, "little")
    return sealer.finish(b"".join([length, text, model, contents.revocations, *sketches]))


def unpack(opened: Opened) -> Contents:
    """Check every part of the index. Raises GalleryError."""
    with _as_damage():
        index = io.BytesIO(opened.index)
        length = int.from_bytes(index.read(LENGTH_BYTES), "little")
        manifest = _Manifest.model_validate_json(index.read(length))
        check_palms(len(manifest.palms))
        if len({p.id for p in manifest.palms if p.person in manifest.members}) < len(
            manifest.palms
        ):
            raise ValueError("a palm is nobody's, or is listed twice")
        model = Model(index.read(manifest.model_bytes))
        model.calibration = Calibration.from_json(manifest.calibration)
        revocations = index.read(manifest.revocation_bytes)
        palms = list(_sealed(manifest, index, opened.records))
        return Contents(
            manifest.made_at,
            manifest.time_zone,
            manifest.members,
            palms,
            model,
            manifest.fingerprint,
            revocations,
            manifest.rules,
        )


def check_every_palm(contents: Contents) -> None:
    """Raises DamagedError unless each one opens, and is the one that the index has sketched."""
    with _as_damage():
        for entry in contents.palms:
            if entry.open().sketches.tobytes() != entry.sketches.tobytes():
                raise ValueError(f"palm {entry.id} has another's sketches")


def _sealed(manifest: _Manifest, index: io.BytesIO, records: Records) -> Iterator[Entry]:
    sketches = np.frombuffer(index.read(), "<u8").reshape(-1, WORDS).copy()
    row, offset = 0, records.span.start
    for palm in manifest.palms:
        own, length = sketches[row : row + palm.templates], manifest.length_of(palm)
        yield SealedPalm(palm.id, palm.person, own, records, offset, length)
        row, offset = row + palm.templates, offset + length + TAG_BYTES
    if (row, offset) != (len(sketches), records.span.stop):
        raise ValueError("the palms are not those that the manifest lists")


def _palm(id: int, person: int, record: bytes, count: int) -> Palm:
    mean = np.frombuffer(record[:MEAN_BYTES], "<f4").reshape(LINES_SHAPE).copy()
    rows = np.frombuffer(record, np.uint8, offset=MEAN_BYTES).reshape(count, -1)
    return Palm(id, person, tuple(Template.from_bytes(row.tobytes()) for row in rows), mean)


@contextmanager
def _as_damage() -> Iterator[None]:
    try:
        yield
    except GalleryError:
        raise
    except ValueError as error:
        cause = explain(error) if isinstance(error, ValidationError) else error
        raise DamagedError(f"the gallery's contents are unusable: {cause}") from error
