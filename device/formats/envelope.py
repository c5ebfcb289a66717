"""A gallery's envelope, and the rules by which a door trusts one. It opens no file.

header | records, each encrypted by itself | index, encrypted for one door | its length | signature

It is written and checked as a stream, and a record is read only when it is needed.
"""

import hashlib
import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import BinaryIO

from cryptography.exceptions import InvalidSignature, InvalidTag
from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

from device.pipeline.recipe import RECIPE

MAGIC, FORMAT = b"PALMGATE", 3
HEADER = struct.Struct("<8sIIQ32s32s")  # magic, format, recipe, number, site's key, door's key
LENGTH_BYTES, KEY_BYTES, TAG_BYTES, SIGNATURE_BYTES = 8, 32, 16, 64
MOST_PALMS = 20_000  # at one door: twice the size at which its speed and memory are held
LARGEST = 2560 << 20  # bytes: so many palms with all the templates that a palm can have
CHUNK = 1 << 20
SUITE = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.CHACHA20_POLY1305)
PURPOSE = b"palmgate gallery\0"  # so that nothing else that a site signs can pass as a gallery

Read = Callable[[int, int], bytes]  # so many bytes of the file, from an offset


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


class Sealer:
    """Writes an envelope from front to back."""

    def __init__(
        self, out: BinaryIO, number: int, site: Ed25519PrivateKey, door: X25519PublicKey
    ) -> None:
        self._out, self._number, self._site, self._door = out, number, site, door
        self._key = ChaCha20Poly1305.generate_key()
        self._cipher, self._digest, self._size = ChaCha20Poly1305(self._key), hashlib.sha256(), 0
        keys = site.public_key().public_bytes_raw(), door.public_bytes_raw()
        self._header = HEADER.pack(MAGIC, FORMAT, RECIPE, number, *keys)
        self._write(self._header)

    def add(self, record: bytes) -> None:
        self._write(self._cipher.encrypt(_nonce(self._size), record, None))

    def finish(self, index: bytes) -> Edition:
        sealed = SUITE.encrypt(self._key + index, self._door, info=self._header)
        self._write(sealed)
        self._write(len(sealed).to_bytes(LENGTH_BYTES, "little"))
        self._out.write(self._site.sign(PURPOSE + self._digest.digest()))
        return Edition(self._number, self._digest.hexdigest())

    def _write(self, data: bytes) -> None:
        self._size += len(data)
        check_size(self._size + SIGNATURE_BYTES)
        self._digest.update(data)
        self._out.write(data)


@dataclass(frozen=True)
class Records:
    """They lie end to end, each longer by its tag. One that has changed or moved cannot be read."""

    span: range  # of the file
    file: Read
    cipher: ChaCha20Poly1305

    def read(self, length: int, offset: int) -> bytes:
        try:
            return self.cipher.decrypt(_nonce(offset), self.file(length + TAG_BYTES, offset), None)
        except InvalidTag:
            raise DamagedError("the gallery is damaged: a palm cannot be decrypted") from None


@dataclass(frozen=True)
class Opened:
    edition: Edition
    index: bytes
    records: Records


def unseal(
    read: Read, size: int, site: Ed25519PublicKey, door: X25519PrivateKey, latest: Edition
) -> Opened:
    """Open a gallery for a door whose latest was `latest`. That same one is accepted again."""
    check_size(size)
    header, signed = read(HEADER.size, 0), size - SIGNATURE_BYTES
    if not header.startswith(MAGIC) or signed < HEADER.size + LENGTH_BYTES:
        raise DamagedError("this is not a gallery file, or it is damaged")
    _, version, recipe, number, signer, addressee = HEADER.unpack(header)
    if version > FORMAT:
        raise VersionError(
            f"the gallery has format {version}, and this door reads up to {FORMAT}: "
            "upgrade the door"
        )
    if signer != site.public_bytes_raw():
        raise ForeignError("the gallery is from another site than this door is paired with")
    edition = Edition(number, _verified(read, signed, site))
    if addressee != door.public_key().public_bytes_raw():
        raise ForeignError("the gallery is for another door")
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
    end = signed - LENGTH_BYTES
    start = max(HEADER.size, end - int.from_bytes(read(LENGTH_BYTES, end), "little"))
    index = _decrypt(read, start, end, door, header)
    records = Records(range(HEADER.size, start), read, ChaCha20Poly1305(index[:KEY_BYTES]))
    return Opened(edition, index[KEY_BYTES:], records)


def check_size(size: int) -> None:
    if size > LARGEST:
        raise GalleryError(f"a gallery has at most {LARGEST >> 20} MiB, and this has {size >> 20}")


def check_palms(palms: int) -> None:
    if palms > MOST_PALMS:
        raise GalleryError(
            f"a door holds at most {MOST_PALMS:,} palms, and this gallery has {palms:,}: "
            "let the door admit fewer groups"
        )


def _verified(read: Read, signed: int, site: Ed25519PublicKey) -> str:
    digest = hashlib.sha256()
    for offset in range(0, signed, CHUNK):
        digest.update(read(min(CHUNK, signed - offset), offset))
    try:
        site.verify(read(SIGNATURE_BYTES, signed), PURPOSE + digest.digest())
    except InvalidSignature:
        raise DamagedError("the gallery is damaged: its signature does not hold") from None
    return digest.hexdigest()


def _decrypt(read: Read, start: int, end: int, door: X25519PrivateKey, header: bytes) -> bytes:
    try:
        return SUITE.decrypt(read(end - start, start), door, info=header)
    except InvalidTag:
        raise DamagedError("the gallery is damaged: it cannot be decrypted") from None


def _nonce(offset: int) -> bytes:
    """A key serves one file, in which no two records have one offset."""
    return offset.to_bytes(12, "little")
