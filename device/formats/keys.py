"""The public keys of a site and a door, as one word each that can be pasted between terminals."""

import base64
import hashlib
from typing import Literal

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PublicKey

KEY_BYTES, CHECK_BYTES = 32, 3  # together they fill 56 letters of base 32, with no padding
Owner = Literal["site", "door"]


class KeyTextError(ValueError):
    """The text is not the key that was asked for."""


def show_key(key: Ed25519PublicKey | X25519PublicKey) -> str:
    owner: Owner = "site" if isinstance(key, Ed25519PublicKey) else "door"
    raw = key.public_bytes_raw()
    return f"{owner}-{base64.b32encode(raw + _check(owner, raw)).decode().lower()}"


def parse_site_key(text: str) -> Ed25519PublicKey:
    return Ed25519PublicKey.from_public_bytes(_parse("site", text))


def parse_door_key(text: str) -> X25519PublicKey:
    return X25519PublicKey.from_public_bytes(_parse("door", text))


def door_id(key: X25519PublicKey) -> str:
    """What a door is called in its log: the first letters of its key."""
    return show_key(key).removeprefix("door-")[:8]


def _parse(owner: Owner, text: str) -> bytes:
    named, _, letters = "".join(text.split()).lower().partition("-")
    if named != owner:
        raise KeyTextError(f"that is not a {owner}'s key, which begins with {owner}-")
    try:
        data = base64.b32decode(letters, casefold=True)
    except ValueError:
        data = b""
    if data[KEY_BYTES:] != _check(owner, data[:KEY_BYTES]):
        raise KeyTextError(f"the {owner}'s key is mistyped or cut short: copy it again")
    return data[:KEY_BYTES]


def _check(owner: Owner, raw: bytes) -> bytes:
    return hashlib.sha256(owner.encode() + raw).digest()[:CHECK_BYTES]
