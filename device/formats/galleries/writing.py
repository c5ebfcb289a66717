"""Writing a gallery or a part. Palms and the model are bytes here, so it needs no recogniser."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from device.formats.envelope import Edition, Sealer
from device.formats.galleries.manifest import Manifest, Member, PalmEntry, with_length
from device.formats.members import Terms
from device.formats.rules import DoorRules, Mode


class PackedPalm(NamedTuple):
    id: int
    person: int
    mean: bytes
    sketches: bytes
    templates: Sequence[bytes]


@dataclass(frozen=True, kw_only=True)
class Draft:
    """A part's members replace those with their ids, palms and all."""

    made_at: datetime
    time_zone: ZoneInfo
    members: Mapping[int, Terms]
    palms: Iterable[PackedPalm]  # they are gone through once, before the stamps are read
    model: bytes  # empty in a part that keeps the door's
    fingerprint: str
    revocations: bytes
    rules: DoorRules
    stamps: Mapping[int, int]
    model_stamp: int
    base: Edition | None = None  # the gallery that a part changes
    dropped: frozenset[int] = frozenset()  # the members whom a part takes out first


def write(draft: Draft, sealer: Sealer) -> Edition:
    """Members with no palm are left out, unless a mode needs none."""
    listed, template_bytes = [], 0
    sketches: dict[int, bytes] = defaultdict(bytes)
    for palm in draft.palms:
        sealer.add(b"".join([palm.mean, *palm.templates]))
        listed.append(PalmEntry(id=palm.id, person=palm.person, templates=len(palm.templates)))
        sketches[palm.person] += palm.sketches
        template_bytes = len(palm.templates[0])
    lengths = {}
    for person in list(draft.members if Mode.ANY in draft.rules.modes else sketches):
        member = Member(terms=draft.members[person], stamp=draft.stamps.get(person, 0))
        record = sketches[person] + member.model_dump_json(exclude_defaults=True).encode()
        sealer.add(record)
        lengths[person] = len(record)
    if draft.model:
        sealer.add(draft.model)
    manifest = Manifest(
        made_at=draft.made_at,
        time_zone=draft.time_zone,
        palms=listed,
        member_bytes=lengths,
        model_bytes=len(draft.model),
        model_stamp=draft.model_stamp,
        template_bytes=template_bytes,
        fingerprint=draft.fingerprint,
        rules=draft.rules,
        base=draft.base,
        dropped=sorted(draft.dropped),
    )
    text = manifest.model_dump_json(exclude_defaults=True)
    return sealer.finish(with_length(text) + draft.revocations)
