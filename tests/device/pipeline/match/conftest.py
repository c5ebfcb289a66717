from functools import cache

import pytest

from device.models.load import default_model, load_extractor
from device.pipeline.match.recogniser import Recogniser
from tools.demo.hands import Hand


@pytest.fixture(scope="session")
def sample():
    """One presentation of a synthetic hand."""
    return cache(lambda seed, showing=0: load_extractor().extract(Hand(seed).show(showing)))


@pytest.fixture(scope="session")
def recogniser():
    return Recogniser(default_model())
