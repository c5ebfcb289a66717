from dataclasses import replace
from datetime import date, datetime

import numpy as np
import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from device.formats.envelope import DamagedError, GalleryError, Sealer
from device.formats.galleries import manifest
from device.formats.members import Terms
from device.formats.rules import DoorRules, Mode
from device.pipeline.match.calibration import Calibration
from device.pipeline.match.gallery import MAX_TEMPLATES
from device.pipeline.match.model import Model
from tests.support.galleries import opened, sealed

SITE, DOOR = Ed25519PrivateKey.generate(), X25519PrivateKey.generate()
MEMBERS = {1: Terms(card=0, last_day=date(2031, 1, 1), hours=((60, 120),)), 2: Terms(hours=())}


def there_and_back(contents):
    return opened(sealed(contents, 1, SITE, DOOR.public_key()), SITE.public_key(), DOOR)[1]


def test_everything_comes_back_and_no_mean_is_computed_again(contents_of, monkeypatch):
    contents = replace(contents_of(MEMBERS), fingerprint="abc", revocations=b"\0\xff")
    monkeypatch.delattr("device.pipeline.match.gallery.mean_lines")
    back = there_and_back(contents)
    assert replace(back, palms=contents.palms, model=contents.model) == contents
    for mine, entry in zip(contents.palms, back.palms, strict=True):
        theirs = entry.open()
        assert (mine.id, mine.person) == (theirs.id, theirs.person)
        np.testing.assert_array_equal(mine.lines, theirs.lines)
        assert [t.to_bytes() for t in mine.templates] == [t.to_bytes() for t in theirs.templates]


def test_a_doors_rules_come_back_and_members_with_no_palm_only_if_a_mode_needs_none(contents_of):
    visitor = Terms(visitor=True, pin="ab", last_day=datetime(2030, 6, 4, 17), unlock_seconds=9)
    rules = DoorRules(
        holidays=(date(2030, 1, 1),),
        schedule=((540, 1020),),
        first_in=True,
        mode=Mode.PALM_AND_PIN,
        timed_modes=((((480, 1080),), Mode.ANY),),
        pin_salt="salt",
    )
    contents = replace(contents_of(MEMBERS), members=MEMBERS | {3: visitor})
    back = there_and_back(replace(contents, rules=rules))
    assert (back.rules, back.members) == (rules, contents.members)
    assert there_and_back(contents).members == MEMBERS


def test_the_format_has_the_sizes_of_the_pipeline(contents_of):
    palm = contents_of(MEMBERS).palms[0]
    sizes = palm.lines.astype("<f4").nbytes, palm.sketches[0].nbytes, MAX_TEMPLATES
    assert sizes == (manifest.MEAN_BYTES, manifest.SKETCH_BYTES, manifest.MAX_TEMPLATES)


def test_the_sites_calibration_outranks_the_forests(contents_of):
    empty = contents_of({})
    model = Model(empty.model.to_bytes())
    model.calibration = stricter = Calibration(9, 9, 9)
    assert there_and_back(replace(empty, model=model)).model.calibration == stricter


def test_a_door_refuses_more_palms_than_it_is_made_for(contents_of, monkeypatch):
    monkeypatch.setattr("device.formats.envelope.MOST_PALMS", 1)
    with pytest.raises(GalleryError, match="at most 1 palms, and this gallery has 2"):
        there_and_back(contents_of(MEMBERS))


def of_members(spoil):
    return "add", lambda data: spoil(data) if b'"terms"' in data else data


SPOILT = {
    "short": ("finish", lambda data: data[:-1]),
    "empty": ("finish", lambda data: b""),
    "zone": ("finish", lambda data: data.replace(b"Europe/Berlin", b"Europe/Berlix")),
    "nobody's palm": ("finish", lambda data: data.replace(b'"person":2', b'"person":3')),
    "a palm twice": ("finish", lambda data: data.replace(b'"id":12', b'"id":11')),
    "another's sketch": of_members(lambda data: bytes(256) + data[256:]),
    "no sketches": of_members(lambda data: data[512:]),
    "unknown restriction": of_members(lambda data: data.replace(b'"last_day"', b'"last_dax"')),
    "no model": ("add", lambda data: data[:2000] if len(data) > 100_000 else data),
    "a short palm": ("add", lambda data: data[:-1]),
    "no templates": ("add", lambda data: bytes(len(data))),
}


@pytest.mark.parametrize(("part", "spoil"), SPOILT.values(), ids=SPOILT)
def test_signed_but_unusable_contents(contents_of, monkeypatch, part, spoil):
    write = getattr(Sealer, part)
    monkeypatch.setattr(Sealer, part, lambda sealer, data: write(sealer, spoil(data)))
    with pytest.raises(DamagedError):
        there_and_back(contents_of(MEMBERS))
