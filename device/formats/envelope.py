"""A gallery's envelope, and the rules by which a door trusts one. No I/O.

header | contents, encrypted for one door | the site's signature over both
"""

import hashlib
import struct
from dataclasses import dataclass

from cryptography.exceptions import InvalidSignature, InvalidTag
from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

from device.pipeline.recipe import RECIPE

MAGIC, FORMAT = b"PALMGATE", 1
HEADER = struct.Struct("<8sIIQ32s32s")  # magic, format, recipe, number, site's key, door's key
SIGNATURE_BYTES = 64
LARGEST = 1 << 30  # bytes; a door holds the file in memory while it checks it
SUITE = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.CHACHA20_POLY1305)
PURPOSE = b"palmgate gallery\0"  # so that nothing else that a site signs can pass as a gallery


class GalleryError(ValueError):
    """The gallery is refused."""


class DamagedError(GalleryError):
    pass


class ForeignError(GalleryError):
    """It is from another site, or for another door."""


class RollbackError(GalleryError):
    """The door has had a later one."""


class VersionError(GalleryError):
    """Its format or recipe is not this version's."""


@dataclass(frozen=True)
class Edition:
    """Which gallery of a door this is."""

    number: int = 0
    digest: str = ""  # SHA-256 of all that is signed


def seal(contents: bytes, number: int, site: Ed25519PrivateKey, door: X25519PublicKey) -> bytes:
    keys = site.public_key().public_bytes_raw(), door.public_bytes_raw()
    header = HEADER.pack(MAGIC, FORMAT, RECIPE, number, *keys)
    signed = header + SUITE.encrypt(contents, door, info=header)
    check_size(len(signed) + SIGNATURE_BYTES)
    return signed + site.sign(PURPOSE + hashlib.sha256(signed).digest())


def unseal(
    file: bytes, site: Ed25519PublicKey, door: X25519PrivateKey, latest: Edition
) -> tuple[Edition, bytes]:
    """Open a gallery for a door whose latest was `latest`. That same one is accepted again."""
    if not file.startswith(MAGIC) or len(file) < HEADER.size + SIGNATURE_BYTES:
        raise DamagedError("this is not a gallery file, or it is damaged")
    _, version, recipe, number, signer, addressee = HEADER.unpack_from(file)
    if version > FORMAT:
        raise VersionError(
            f"the gallery has format {version}, and this door reads up to {FORMAT}: "
            "upgrade the door"
        )
    if signer != site.public_bytes_raw():
        raise ForeignError("the gallery is from another site than this door is paired with")
    signed = memoryview(file)[:-SIGNATURE_BYTES]
    digest = hashlib.sha256(signed)
    try:
        site.verify(file[-SIGNATURE_BYTES:], PURPOSE + digest.digest())
    except InvalidSignature:
        raise DamagedError("the gallery is damaged: its signature does not hold") from None
    if addressee != door.public_key().public_bytes_raw():
        raise ForeignError("the gallery is for another door")
    edition = Edition(number, digest.hexdigest())
    if number <= latest.number and edition != latest:
        raise RollbackError(
            f"the gallery is number {number}, and this door has had number {latest.number}: "
            "make a new one"
        )
    if recipe != RECIPE:
        raise VersionError(
            f"the gallery is of recipe {recipe}, and this door uses {RECIPE}: "
            "run the same version of Palmgate on the site and the door"
        )
    try:
        return edition, SUITE.decrypt(signed[HEADER.size :], door, info=file[: HEADER.size])
    except InvalidTag:
        raise DamagedError("the gallery is damaged: it cannot be decrypted") from None


def check_size(size: int) -> None:
    if size > LARGEST:
        raise GalleryError(f"a gallery has at most {LARGEST >> 20} MiB, and this has {size >> 20}")
