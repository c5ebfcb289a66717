"""`galleries.py FOLDER SIZE...`: the benchmark's sealed galleries, by the code on PYTHONPATH.

That may be the release's, so only what both versions have is used. The input is pickles: a list of
each member's frames, then one distractor's crops at a time. A gallery that is in FOLDER already is
kept, as a site keeps its templates until the recipe changes.
"""

import os
import pickle
import sys
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from itertools import chain
from pathlib import Path
from unittest.mock import patch
from zoneinfo import ZoneInfo

import cv2
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from device.formats.envelope import Edition, Sealer, unseal
from device.formats.gallery import Contents, pack, unpack
from device.formats.members import Terms
from device.models.load import default_model, load_extractor
from device.pipeline import extractor
from device.pipeline.locate.crop import whole
from device.pipeline.match.gallery import Palm
from device.pipeline.recipe import RECIPE
from device.pipeline.retry import RetryError

# They protect nothing: the gallery is sealed so that decrypting its palms is timed.
SITE = Ed25519PrivateKey.from_private_bytes(bytes(32))
DOOR = X25519PrivateKey.from_private_bytes(bytes(32))


def path_of(folder, size):
    return folder / f"recipe-{RECIPE}-{size}.gallery"


def read(folder, size):
    """Its palms stay in the file until they are opened."""
    path = path_of(folder, size)
    pread = partial(os.pread, os.open(path, os.O_RDONLY))
    contents = unpack(unseal(pread, path.stat().st_size, SITE.public_key(), DOOR, Edition()))
    return replace(contents, model=default_model())


def members():
    for frames in pickle.load(sys.stdin.buffer):
        templates = []
        for frame in frames:
            with suppress(RetryError):
                templates.append(load_extractor().extract(frame).template)
        if templates:
            yield Palm(0, 0, tuple(templates))


def distractors(count, lender):
    """They borrow a member's lines and textures, which take long and change no search's work."""
    lent, describe = lender.templates[0], load_extractor().describe
    with (
        patch.object(extractor, "trace_lines", lambda *_: lent.lines),
        patch.object(extractor, "summarise", lambda *_: lent.texture),
    ):
        for crops in (pickle.load(sys.stdin.buffer) for _ in range(count)):
            yield Palm(0, 0, tuple(describe(whole(crop)).template for crop in crops), lender.lines)


def write(path, palms, size):
    numbered = (replace(palm, id=n, person=n, mean=palm.lines) for n, palm in enumerate(palms))
    people = {person: Terms(card=person) for person in range(size)}
    contents = Contents(datetime.now(UTC), ZoneInfo("UTC"), people, numbered, default_model())
    with (unfinished := path.with_suffix(".part")).open("wb") as out:
        pack(contents, Sealer(out, 1, SITE, DOOR.public_key()))
    unfinished.rename(path)


def main(folder, sizes):
    cv2.setNumThreads(1)
    if not path_of(folder, largest := max(sizes)).exists():
        enrolled = list(members())
        others = distractors(largest - len(enrolled), enrolled[0])
        write(path_of(folder, largest), chain(enrolled, others), largest)
    for size in (size for size in sizes if not path_of(folder, size).exists()):
        palms = read(folder, largest).palms[:size]
        write(path_of(folder, size), (palm.open() for palm in palms), size)


if __name__ == "__main__":
    main(Path(sys.argv[1]), [*map(int, sys.argv[2:])])
