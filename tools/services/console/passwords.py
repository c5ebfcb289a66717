"""Passwords, and the random secrets of tokens and links. Only their hashes are stored."""

import hashlib
import secrets
import threading
import unicodedata

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError

from tools.common.errors import InvalidError
from tools.common.names import fold

SHORTEST, LONGEST = 12, 200
FEWEST_DIFFERENT = 5
HASHER = PasswordHasher()
_hashing = threading.Semaphore(2)  # each hash takes 64 MB, and the computer may be small


def hash_new(password: str, name: str) -> str:
    password = _normal(password)
    if not SHORTEST <= len(password) <= LONGEST:
        raise InvalidError(f"a password needs {SHORTEST} to {LONGEST} characters")
    if len(set(password)) < FEWEST_DIFFERENT or fold(password) == fold(name):
        raise InvalidError("that password is too easy to guess: try a few unrelated words")
    with _hashing:
        return HASHER.hash(password)


def matches(stored: str | None, password: str) -> bool:
    """It takes as long without a stored hash, so the time does not tell which accounts exist."""
    with _hashing:
        if stored is None:
            HASHER.hash(_normal(password))
            return False
        try:
            return HASHER.verify(stored, _normal(password))
        except (VerificationError, InvalidHashError):
            return False


def new_secret() -> str:
    return secrets.token_urlsafe(32)


def digest(secret: str) -> bytes:
    """A fast hash is enough for 256 random bits."""
    return hashlib.sha256(secret.encode()).digest()


def _normal(password: str) -> str:
    return unicodedata.normalize("NFKC", password)
