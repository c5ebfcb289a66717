import random
from dataclasses import replace

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from device.formats import gallery
from device.formats.envelope import DamagedError, GalleryError, MismatchError, unseal
from device.formats.gallery import apply, check_palms_open, unpack, unpack_with_parts
from device.formats.members import Terms
from device.formats.rules import DoorRules, Mode
from device.pipeline.match.calibration import Calibration
from device.pipeline.match.gallery import Palm
from tests.support.galleries import NONE_YET, part_of, sealed, unsealed

SITE, DOOR = Ed25519PrivateKey.generate(), X25519PrivateKey.generate()


class Forest:
    """Stands for a model, which takes long to load."""

    def __init__(self, document):
        self.document, self.calibration = document, Calibration(9, 9, 9)

    def to_bytes(self):
        return self.document


@pytest.fixture
def contents(contents_of, monkeypatch):
    monkeypatch.setattr(gallery, "Model", Forest)
    return replace(contents_of({1: Terms(), 2: Terms()}), model=Forest(b"first"))


def seal(contents, number):
    return bytearray(sealed(contents, number, SITE, DOOR.public_key()))


def envelope(file):
    return unsealed(file, SITE.public_key(), DOOR)


def stored(file):
    def read(length, at):
        return bytes(file[at : at + length])

    return unseal(read, len(file), SITE.public_key(), DOOR, NONE_YET, stored=True)


def told(contents):
    """All that a door could tell of it."""
    palms = {
        palm.id: (palm.person, palm.sketches.tobytes(), [t.to_bytes() for t in palm.templates])
        for palm in (entry.open() for entry in contents.palms)
    }
    return replace(contents, palms=palms, model=contents.model.to_bytes())


@pytest.mark.parametrize("seed", range(8))
def test_any_run_of_parts_gives_the_whole_gallery_and_leaves_nothing_else_readable(contents, seed):
    luck, templates = random.Random(seed), [t for p in contents.palms for t in p.templates]
    lines, wanted = contents.palms[0].lines, replace(contents, rules=DoorRules(mode=Mode.ANY))
    files = {1: seal(wanted, 1)}
    held, edition = unpack(first := envelope(files[1])), first.edition
    records = {one for own in held.records.values() for one in own}
    for number in range(2, 14):
        changed, dropped = (set(luck.sample(range(6), luck.randrange(3))) for _ in range(2))
        members = {id: terms for id, terms in wanted.members.items() if id not in dropped}
        members |= {id: Terms(card=luck.randrange(99)) for id in changed}
        palms = [palm for palm in wanted.palms if palm.person not in changed | dropped]
        palms += [
            Palm(
                100 + 2 * id + hand, id, tuple(luck.choices(templates, k=luck.randint(1, 3))), lines
            )
            for id in changed
            for hand in range(luck.randrange(3))
        ]
        luck.shuffle(palms)
        model = Forest(luck.randbytes(99)) if luck.random() < 0.3 else None
        stamps = {id: stamp for id, stamp in wanted.stamps.items() if id in members}
        stamps |= dict.fromkeys(changed, number)
        news = {"stamps": stamps, "fingerprint": str(number), "revocations": luck.randbytes(number)}
        wanted = replace(wanted, members=members, palms=palms, model=model or wanted.model, **news)
        files[number] = seal(
            part_of(wanted, edition, changed, dropped, model=model, **news), number
        )

        before, told_before = held, told(held)
        held, outdated = apply(held, edition, part := envelope(files[number]))
        edition = part.edition
        for one in outdated:
            one.keep()
            files[one.records.number][one.offset : one.end] = bytes(one.end - one.offset)
        assert told(before) == told_before  # as a search that is under way needs
        assert told(held) == told(wanted) == told(unpack(envelope(seal(wanted, 99))))
        whole, *parts = map(stored, files.values())
        restarted, again = unpack_with_parts(whole, parts)
        assert told(restarted) == told(wanted)
        assert [one.offset for one in again] == [one.offset for one in outdated]

        records |= (live := {one for own in held.records.values() for one in own})
        for one in records - live:
            with pytest.raises(DamagedError):
                one.records.read(one.length, one.offset)


def test_a_part_changes_only_the_gallery_that_it_was_made_for(contents):
    ours, twin = envelope(seal(contents, 1)), envelope(seal(contents, 1))
    first = envelope(seal(part_of(contents, ours.edition, [1]), 2))
    second = envelope(seal(part_of(contents, first.edition, dropped=[2]), 3))
    assert list(unpack_with_parts(ours, [first, second])[0].members) == [1]
    for whole, *parts in (
        (twin, first),
        (ours, second),
        (ours, second, first),
        (ours, first, first),
        (ours, twin),
        (first,),
    ):
        with pytest.raises(MismatchError):
            unpack_with_parts(whole, parts)


def test_no_changed_byte_of_a_stored_part_is_ever_used(contents):
    whole, luck = envelope(seal(contents, 1)), random.Random(0)
    file = seal(part_of(contents, whole.edition, [1], [2]), 2)
    for at in (
        *range(100),
        *luck.sample(range(len(file)), 100),
        *range(len(file) - 900, len(file), 9),
    ):
        spoilt = file[:at] + bytes([file[at] ^ 1 << luck.randrange(8)]) + file[at + 1 :]
        with pytest.raises(GalleryError):
            envelope(spoilt)
        with pytest.raises(GalleryError):
            check_palms_open(unpack_with_parts(whole, [stored(spoilt)])[0].palms)


def test_a_part_cannot_bring_a_palm_that_someone_else_keeps(contents):
    whole, own = envelope(seal(contents, 1)), contents.palms[0]
    twice = replace(contents, palms=[Palm(own.id, 2, own.templates, own.lines)])
    with pytest.raises(DamagedError, match="twice"):
        unpack_with_parts(whole, [envelope(seal(part_of(twice, whole.edition, [2]), 2))])
