"""`decisions.py FOLDER SIZE...`: times frames to decisions, with the code on PYTHONPATH.

For each line of input, which lists frames, it prints each frame's milliseconds in each gallery.
"""

import sys
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from galleries import read
from serving import milliseconds, serve

from device.models.load import load_extractor
from device.pipeline.match.gallery import Gallery
from device.pipeline.match.recogniser import Recogniser
from device.pipeline.retry import RetryError


def decide(recogniser, gallery, frame):
    """A frame that gets `retry` is left out: it ends early, and would flatter the figures."""
    try:
        spent, decision = milliseconds(
            lambda: recogniser.identify(load_extractor().extract(frame), gallery)
        )
    except RetryError:
        return np.nan, np.nan
    return spent, decision.matched


if __name__ == "__main__":
    cv2.setNumThreads(1)
    folder = Path(sys.argv[1])
    contents = [read(folder, int(size)) for size in sys.argv[2:]]
    timers = [partial(decide, Recogniser(one.model), Gallery(one.palms)) for one in contents]
    serve(folder / "grey.npy", timers)
