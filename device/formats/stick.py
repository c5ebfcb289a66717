"""A session by USB stick: the site's half in one file, and the door's in another.

bundle: header | invitation | orders        reply: header | the door's own salt | replies
"""

import io
import os
import struct

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

from device.formats import session
from device.formats.control import ControlError
from device.formats.keys import door_id
from device.formats.messages import Sink, Source
from device.formats.session import ORDERS, REPLIES, STICK, Sealer, derive, opened

FORMAT, SALT_BYTES = 1, 32
HEADER = struct.Struct(f"<8sI{SALT_BYTES}s")  # magic, format, the bundle's salt
BUNDLE, REPLY = b"PALMORDR", b"PALMRPLY"


def file_names(door: X25519PublicKey) -> tuple[str, str]:
    """Of the bundle and the reply. They come from the door's key: its name may be anything."""
    return f"palmgate-{door_id(door)}.bundle", f"palmgate-{door_id(door)}.reply"


def begin_bundle(
    out: Sink, site: Ed25519PrivateKey, door: X25519PublicKey, label: bytes = b""
) -> Sealer:
    """The `label`, of up to 16 bytes, begins the salt, and so comes back with the reply."""
    salt = label + os.urandom(SALT_BYTES - len(label))
    secret = _secret(site, door, salt)
    out.write(HEADER.pack(BUNDLE, FORMAT, salt) + session.invite(secret, STICK + salt, site, door))
    return Sealer(out, derive(secret, ORDERS))


def open_bundle(
    bundle: Source, reply: Sink, site: Ed25519PublicKey, door: X25519PrivateKey
) -> tuple[io.BufferedReader, Sealer]:
    """The orders, and where to write the replies."""
    salt, own = _salt(bundle, BUNDLE), os.urandom(SALT_BYTES)  # a bundle may be played twice
    secret = session.accept(bundle.read(session.INVITATION_BYTES), STICK + salt, site, door)
    reply.write(HEADER.pack(REPLY, FORMAT, salt) + own)
    return opened(bundle, derive(secret, ORDERS)), Sealer(reply, derive(secret, REPLIES + own))


def open_reply(
    reply: Source, site: Ed25519PrivateKey, door: X25519PublicKey
) -> tuple[io.BufferedReader, bytes]:
    """The replies, and their bundle's salt, which is true if any reply can be read."""
    secret = _secret(site, door, salt := _salt(reply, REPLY))
    return opened(reply, derive(secret, REPLIES + reply.read(SALT_BYTES))), salt


def _secret(site: Ed25519PrivateKey, door: X25519PublicKey, salt: bytes) -> bytes:
    """Derived, so that the site has nothing to remember while the stick is away."""
    return derive(site.private_bytes_raw(), STICK + door.public_bytes_raw() + salt)


def _salt(file: Source, magic: bytes) -> bytes:
    header = file.read(HEADER.size)
    if len(header) < HEADER.size or not header.startswith(magic):
        raise ControlError("the file is damaged, or is not Palmgate's")
    _, version, salt = HEADER.unpack(header)
    if version > FORMAT:
        raise ControlError(f"the file has format {version}, from a newer Palmgate")
    return bytes(salt)
