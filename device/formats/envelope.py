"""A gallery's envelope, and the rules by which a door trusts one. It opens no file.

header | records, each encrypted by itself | index, encrypted for one door | its length | signature

It is written and checked as a stream, and a record is read only when it is needed. The signature
covers the records through their digest, which is in the index. So a door can check a file that it
has stored without reading the records, and can overwrite those that are outdated.
"""

import hashlib
import struct
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import BinaryIO

from cryptography.exceptions import InvalidSignature, InvalidTag
from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

from device.pipeline.recipe import RECIPE

MAGIC, FORMAT = b"PALMGATE", 4
HEADER = struct.Struct("<8sIIQ32s32s")  # magic, format, recipe, number, site's key, door's key
LENGTH_BYTES, KEY_BYTES, DIGEST_BYTES, TAG_BYTES, SIGNATURE_BYTES = 8, 32, 32, 16, 64
SMALLEST = HEADER.size + LENGTH_BYTES + SIGNATURE_BYTES
MOST_PALMS = 20_000  # at one door: twice the size at which its speed and memory are held
LARGEST = 2560 << 20  # bytes: so many palms with all the templates that a palm can have
LARGEST_PART = 32 << 20  # bytes: a door checks one in memory
CHUNK = 1 << 20
SUITE = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.CHACHA20_POLY1305)
PURPOSE = b"palmgate gallery\0"  # so that nothing else that a site signs can pass as a gallery
BAD_SIGNATURE = "the gallery is damaged: its signature does not hold"

Read = Callable[[int, int], bytes]  # so many bytes of the file, from an offset


class GalleryError(ValueError):
    """The gallery is refused."""


class DamagedError(GalleryError):
    pass


class ForeignError(GalleryError):
    """It is from another site, or for another door."""


class RollbackError(GalleryError):
    """The door has had a later one."""


class MismatchError(GalleryError):
    """The part changes another gallery than the one that the door has in force."""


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
        self._cipher, self._records, self._size = ChaCha20Poly1305(self._key), hashlib.sha256(), 0
        keys = site.public_key().public_bytes_raw(), door.public_bytes_raw()
        self._header = HEADER.pack(MAGIC, FORMAT, RECIPE, number, *keys)
        self._write(self._header)

    def add(self, record: bytes) -> None:
        sealed = self._cipher.encrypt(_nonce(self._size), record, None)
        self._records.update(sealed)
        self._write(sealed)

    def finish(self, index: bytes) -> Edition:
        inside = self._key + self._records.digest() + index
        sealed = SUITE.encrypt(inside, self._door, info=self._header)
        sealed += len(sealed).to_bytes(LENGTH_BYTES, "little")
        digest = hashlib.sha256(self._header + sealed).digest()
        self._write(sealed)
        self._out.write(self._site.sign(PURPOSE + digest))
        return Edition(self._number, digest.hex())

    def _write(self, data: bytes) -> None:
        self._size += len(data)
        check_size(self._size + SIGNATURE_BYTES)
        self._out.write(data)


@dataclass(frozen=True)
class Records:
    """They lie end to end, each longer by its tag. One that has changed or moved cannot be read."""

    number: int  # of the gallery or part that holds them
    span: range  # of the file
    file: Read
    cipher: ChaCha20Poly1305

    def read(self, length: int, offset: int) -> bytes:
        try:
            return self.cipher.decrypt(_nonce(offset), self.file(length + TAG_BYTES, offset), None)
        except InvalidTag:
            raise DamagedError("the gallery is damaged: a record cannot be decrypted") from None


@dataclass(slots=True, eq=False)
class StoredRecord:
    """One record, which stays in the file until it is read."""

    records: Records
    offset: int
    length: int
    _kept: bytes | None = None

    @property
    def end(self) -> int:
        return self.offset + self.length + TAG_BYTES

    def read(self) -> bytes:
        try:
            return self.records.read(self.length, self.offset)
        except DamagedError:
            if self._kept is None:
                raise
            return self._kept

    def keep(self) -> None:
        """Copy it to memory before it is overwritten, for a search that is still under way."""
        with suppress(DamagedError, OSError):
            self._kept = self.read()


@dataclass(frozen=True)
class Opened:
    edition: Edition
    index: bytes
    records: Records


def unseal(
    read: Read,
    size: int,
    site: Ed25519PublicKey,
    door: X25519PrivateKey,
    latest: Edition,
    *,
    stored: bool = False,
) -> Opened:
    """Open a gallery for a door whose latest was `latest`. That same one is accepted again.

    The records of a `stored` one were checked when it came, and are not read here.
    """
    check_size(size)
    header, signed = read(HEADER.size, 0), size - SIGNATURE_BYTES
    if not header.startswith(MAGIC) or len(header) < HEADER.size or size < SMALLEST:
        raise DamagedError("this is not a gallery file, or it is damaged")
    _, version, recipe, number, signer, addressee = HEADER.unpack(header)
    if version > FORMAT:
        raise VersionError(
            f"the gallery has format {version}, and this door reads up to {FORMAT}: "
            "upgrade the door"
        )
    if version < FORMAT:
        raise VersionError(
            f"the gallery has format {version} and recipe {recipe}, of an earlier version: "
            "upgrade the site, and make a new one"
        )
    if signer != site.public_bytes_raw():
        raise ForeignError("the gallery is from another site than this door is paired with")
    end = signed - LENGTH_BYTES
    start = max(HEADER.size, end - int.from_bytes(read(LENGTH_BYTES, end), "little"))
    span, digest = range(HEADER.size, start), _digest(read, range(start, signed), header)
    try:
        site.verify(read(SIGNATURE_BYTES, signed), PURPOSE + digest)
    except InvalidSignature:
        raise DamagedError(BAD_SIGNATURE) from None
    if addressee != door.public_key().public_bytes_raw():
        raise ForeignError("the gallery is for another door")
    check_not_older(edition := Edition(number, digest.hex()), latest)
    if recipe != RECIPE:
        raise VersionError(
            f"the gallery is of recipe {recipe}, and this door uses {RECIPE}: "
            "run the same version of Palmgate on the site and the door"
        )
    inside = _decrypt(read, start, end, door, header)
    index_at = KEY_BYTES + DIGEST_BYTES
    if not stored and inside[KEY_BYTES:index_at] != _digest(read, span):
        raise DamagedError(BAD_SIGNATURE)
    records = Records(number, span, read, ChaCha20Poly1305(inside[:KEY_BYTES]))
    return Opened(edition, inside[index_at:], records)


def check_not_older(edition: Edition, latest: Edition) -> None:
    if edition.number <= latest.number and edition != latest:
        raise RollbackError(
            f"the gallery is number {edition.number}, and this door has had number "
            f"{latest.number}: make a new one"
        )


def check_size(size: int) -> None:
    if size > LARGEST:
        raise GalleryError(f"a gallery has at most {LARGEST >> 20} MiB, and this has {size >> 20}")


def check_palms(palms: int) -> None:
    if palms > MOST_PALMS:
        raise GalleryError(
            f"a door holds at most {MOST_PALMS:,} palms, and this gallery has {palms:,}: "
            "let the door admit fewer groups"
        )


def _digest(read: Read, span: range, before: bytes = b"") -> bytes:
    digest = hashlib.sha256(before)
    for offset in span[::CHUNK]:
        digest.update(read(min(CHUNK, span.stop - offset), offset))
    return digest.digest()


def _decrypt(read: Read, start: int, end: int, door: X25519PrivateKey, header: bytes) -> bytes:
    try:
        return SUITE.decrypt(read(end - start, start), door, info=header)
    except InvalidTag:
        raise DamagedError("the gallery is damaged: it cannot be decrypted") from None


def _nonce(offset: int) -> bytes:
    """A key serves one file, in which no two records have one offset."""
    return offset.to_bytes(12, "little")
