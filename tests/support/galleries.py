"""A gallery's file as bytes, for tests with few palms."""

import io
from dataclasses import replace

from device.formats.envelope import Edition, Sealer, unseal
from device.formats.galleries.writing import Draft, write
from device.formats.gallery import check_palms_open, draft_of, pack, pack_model, unpack

NONE_YET = Edition()


def part_of(contents, base, changed=(), dropped=(), model=None, **more):
    """The part that brings these members of `contents` to a door that has the gallery `base`."""
    members = {person: contents.members[person] for person in changed}
    palms = [palm for palm in contents.palms if palm.person in members]
    draft = draft_of(replace(contents, members=members, palms=palms, **more))
    packed = pack_model(model) if model else b""
    return replace(draft, base=base, dropped=frozenset(dropped), model=packed)


def sealed(contents, number, site, door):
    """`site` is its private key, and `door` its public one."""
    out = io.BytesIO()
    (write if isinstance(contents, Draft) else pack)(contents, Sealer(out, number, site, door))
    return out.getvalue()


def unsealed(file, site, door, latest=NONE_YET):
    return unseal(lambda length, at: bytes(file[at : at + length]), len(file), site, door, latest)


def opened(file, site, door):
    """Its edition and contents, checked in full."""
    envelope = unsealed(file, site, door)
    contents = unpack(envelope)
    check_palms_open(contents.palms)
    return envelope.edition, contents
