from datetime import UTC, datetime
from functools import cache
from zoneinfo import ZoneInfo

import pytest

from device.formats.gallery import Contents
from device.models.load import default_model, load_extractor
from device.pipeline.match.gallery import Palm
from tools.demo.hands import Hand


@pytest.fixture(scope="session")
def palm_crop():
    """palm_crop(person, showing): a synthetic palm, cut out."""
    hand = cache(Hand)
    return cache(lambda person, showing: load_extractor().crop(hand(person).show(showing)).pixels)


@pytest.fixture(scope="session")
def contents_of(palm_crop):
    """A gallery's contents, from each person's terms."""

    @cache
    def palm(person):
        samples = (load_extractor().extract(palm_crop(person, n), cropped=True) for n in range(2))
        return Palm(10 + person, person, tuple(sample.template for sample in samples))

    def contents(members, zone="Europe/Berlin"):
        made = datetime(2030, 1, 1, tzinfo=UTC)
        return Contents(made, ZoneInfo(zone), members, list(map(palm, members)), default_model())

    return contents
