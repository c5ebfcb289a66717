"""Runs a search early, so that the first hand does not wait for libraries to set up."""

from functools import cache

from device.capture.shows import read_frame
from device.models.drawn import DRAWN
from device.models.load import load_extractor
from device.pipeline.extractor import Sample
from device.pipeline.match.gallery import Gallery
from device.pipeline.match.recogniser import Recogniser


def warm_up(recogniser: Recogniser, gallery: Gallery) -> None:
    """The hand is a drawing, and the decision is thrown away."""
    recogniser.identify(drawn_sample(), gallery)
    # Only a close call goes to the forest.
    recogniser.same_palm(drawn_sample(), drawn_sample().template)


@cache
def drawn_sample() -> Sample:
    """Making it loads the locator's networks."""
    return load_extractor().extract(read_frame(DRAWN[0]))
