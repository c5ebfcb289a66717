"""A gallery's file as bytes, for tests with few palms."""

import io

from device.formats.envelope import Edition, Sealer, unseal
from device.formats.gallery import check_every_palm, pack, unpack

NONE_YET = Edition()


def sealed(contents, number, site, door):
    """`site` is its private key, and `door` its public one."""
    out = io.BytesIO()
    pack(contents, Sealer(out, number, site, door))
    return out.getvalue()


def unsealed(file, site, door, latest=NONE_YET):
    return unseal(lambda length, at: bytes(file[at : at + length]), len(file), site, door, latest)


def opened(file, site, door):
    """Its edition and contents, checked in full."""
    envelope = unsealed(file, site, door)
    contents = unpack(envelope)
    check_every_palm(contents)
    return envelope.edition, contents
