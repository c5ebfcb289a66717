"""Keeps two people who edit one record from overwriting each other unawares.

A record's version is a digest of what it holds, so a change by any front end gives a new one.
"""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pydantic_core import to_json

from tools.common.errors import StaleError
from tools.services.actor import Actor


def version_of(record: object) -> str:
    """`record` is made of dataclasses, models, lists and plain values, in a steady order."""
    return hashlib.sha256(to_json(record, bytes_mode="hex")).hexdigest()[:16]


@contextmanager
def unchanged(actor: Actor, seen: str | None, current: Callable[[], object]) -> Iterator[None]:
    """Make the block's changes only if `current()` still has the version that was `seen`.

    The block is one transaction, so it must not wait for a door. With None, nothing is compared.
    """
    with actor.store.writing():
        if seen is not None and seen != version_of(current()):
            raise StaleError("someone else changed this meanwhile, so nothing was saved")
        yield
