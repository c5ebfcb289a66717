"""What is inside a gallery's envelope. No I/O.

length of the manifest | manifest, in JSON | model | for each palm: mean lines, then templates
"""

import io
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
from pydantic import AwareDatetime, NonNegativeInt, ValidationError

from device.formats.envelope import DamagedError
from device.formats.members import Terms
from device.formats.record import Record, explain
from device.pipeline.lines.curve import LINES_SHAPE
from device.pipeline.match.calibration import Calibration
from device.pipeline.match.gallery import Palm
from device.pipeline.match.model import Model
from device.pipeline.template import Template

LENGTH_BYTES = 4
MEAN_BYTES = 4 * math.prod(LINES_SHAPE)


@dataclass(frozen=True)
class Contents:
    made_at: datetime
    time_zone: ZoneInfo
    members: Mapping[int, Terms]  # by pseudonymous id
    palms: Sequence[Palm]
    model: Model


class _PalmEntry(Record):
    id: int
    person: int
    templates: NonNegativeInt


class _Manifest(Record):
    made_at: AwareDatetime
    time_zone: ZoneInfo
    members: dict[int, Terms]
    palms: list[_PalmEntry]
    calibration: str  # it overrides the model's own, which may be the default forest's
    model_bytes: NonNegativeInt
    template_bytes: NonNegativeInt


def pack(contents: Contents) -> bytes:
    palms, model = contents.palms, contents.model.to_bytes()
    manifest = _Manifest(
        made_at=contents.made_at,
        time_zone=contents.time_zone,
        members=dict(contents.members),
        palms=[_PalmEntry(id=p.id, person=p.person, templates=len(p.templates)) for p in palms],
        calibration=contents.model.calibration.to_json(),
        model_bytes=len(model),
        template_bytes=len(palms[0].templates[0].to_bytes()) if palms else 0,
    )
    text = manifest.model_dump_json(exclude_none=True).encode()
    parts = [len(text).to_bytes(LENGTH_BYTES, "little"), text, model]
    for palm in palms:
        parts.append(palm.lines.astype("<f4").tobytes())
        parts.extend(template.to_bytes() for template in palm.templates)
    return b"".join(parts)


def unpack(data: bytes) -> Contents:
    """Check every part. Raises DamagedError."""
    try:
        return _read(io.BytesIO(data))
    except ValueError as error:
        cause = explain(error) if isinstance(error, ValidationError) else error
        raise DamagedError(f"the gallery's contents are unusable: {cause}") from error


def _read(stream: io.BytesIO) -> Contents:
    length = int.from_bytes(stream.read(LENGTH_BYTES), "little")
    manifest = _Manifest.model_validate_json(stream.read(length))
    model = Model.from_bytes(stream.read(manifest.model_bytes))
    model.calibration = Calibration.from_json(manifest.calibration)
    palms = {}
    for entry in manifest.palms:
        if entry.person not in manifest.members or entry.id in palms:
            raise ValueError(f"palm {entry.id} is nobody's, or is listed twice")
        mean = np.frombuffer(stream.read(MEAN_BYTES), "<f4").reshape(LINES_SHAPE).copy()
        templates = tuple(
            Template.from_bytes(stream.read(manifest.template_bytes))
            for _ in range(entry.templates)
        )
        palms[entry.id] = Palm(entry.id, entry.person, templates, mean)
    if stream.read(1):
        raise ValueError("there are bytes after the last palm")
    return Contents(
        manifest.made_at, manifest.time_zone, manifest.members, list(palms.values()), model
    )
