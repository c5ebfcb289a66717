from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from device.formats.envelope import DamagedError
from device.formats.gallery import pack, unpack
from device.formats.members import Terms
from device.pipeline.match.calibration import Calibration
from device.pipeline.match.model import Model

MEMBERS = {1: Terms(card=0, last_day=date(2031, 1, 1), hours=((60, 120),)), 2: Terms(hours=())}


def test_everything_comes_back_and_no_mean_is_computed_again(contents_of, monkeypatch):
    contents = contents_of(MEMBERS)
    monkeypatch.delattr("device.pipeline.match.gallery.mean_lines")
    back = unpack(pack(contents))
    assert (back.members, back.time_zone) == (MEMBERS, contents.time_zone)
    for mine, theirs in zip(contents.palms, back.palms, strict=True):
        assert (mine.id, mine.person) == (theirs.id, theirs.person)
        np.testing.assert_array_equal(mine.lines, theirs.lines)
        assert [t.to_bytes() for t in mine.templates] == [t.to_bytes() for t in theirs.templates]


def test_the_sites_calibration_outranks_the_forests(contents_of):
    empty = contents_of({})
    model = Model.from_bytes(empty.model.to_bytes())
    model.calibration = stricter = Calibration(9, 9, 9)
    assert unpack(pack(replace(empty, model=model))).model.calibration == stricter


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: data[:-1],
        lambda data: data + b"x",
        lambda data: data[:2000],
        lambda data: b"",
        lambda data: data.replace(b"Europe/Berlin", b"Europe/Berlix"),
        lambda data: data.replace(b'"person":2', b'"person":3'),
        lambda data: data.replace(b'"last_day"', b'"last_dax"'),
    ],
    ids=["short", "long", "no model", "empty", "zone", "nobody's palm", "unknown restriction"],
)
def test_signed_but_unusable_contents(contents_of, spoil):
    with pytest.raises(DamagedError):
        unpack(spoil(pack(contents_of(MEMBERS))))
