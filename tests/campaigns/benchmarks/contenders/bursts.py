"""`bursts.py FOLDER SIZE`: times a door's first photograph of a palm, and its later ones.

Each frame becomes three flashes in a dark room, of a hand that drifts. The time runs from the lit
frames to the decision, so it includes registering them and adding them up.
"""

import sys
from functools import partial
from itertools import count
from pathlib import Path

import cv2
import numpy as np
from galleries import read
from serving import milliseconds, serve

from device.capture.flash import REFERENCES, whole_ring
from device.capture.patch import Square
from device.capture.photographs import PalmFlash
from device.capture.presence import PalmFinder
from device.capture.relief.frames import LitFrame
from device.models.load import load_extractor
from device.pipeline.locate.quality import inspect
from device.pipeline.match.burst import Burst
from device.pipeline.match.gallery import Gallery
from device.pipeline.match.recogniser import Recogniser
from device.pipeline.retry import RetryError

MOST_FRAMES, FLASHES = 5, 3
DRIFT, BETWEEN_FLASHES = 1, 4  # pixels


def flashes(frame):
    """Each one's frames."""
    moves, dark = count(0, DRIFT), np.zeros_like(frame)
    for flash in range(FLASHES):
        unlit = [LitFrame(dark, at, frozenset()) for at in range(REFERENCES)]
        yield unlit + [
            LitFrame(np.roll(frame, next(moves) + flash * BETWEEN_FLASHES, 1), at, lit)
            for at, lit in enumerate(whole_ring(), REFERENCES)
        ]


def decisions(recogniser, gallery, taken):
    """As the scanner and `examine` come by them."""
    extractor, palm = load_extractor(), None
    for frames in taken:
        first, rest = frames[: REFERENCES + 1], frames[REFERENCES + 1 :]
        palm = PalmFinder(extractor.locator).find(first[-1].pixels, palm and palm.corners)
        if not (palm and palm.crop):
            return
        last = None
        for crop in PalmFlash(first, iter(rest), Square.of(palm.corners), palm.crop).crops():
            last = recogniser.identify_again(extractor.describe(inspect(crop)), gallery, last)
            yield last


def present(recogniser, gallery, frame):
    """The first photograph's time, and the mean of the later ones'."""
    coming = decisions(recogniser, gallery, list(flashes(frame)))
    burst, times = Burst(MOST_FRAMES), []
    try:
        while not burst.settled:
            spent, decision = milliseconds(lambda: next(coming, None))
            if decision is None:
                return np.nan, np.nan
            burst.take(decision)
            times.append(spent)
    except RetryError:
        return np.nan, np.nan
    return times[0], np.mean(times[1:] or np.nan)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    contents = read(folder := Path(sys.argv[1]), int(sys.argv[2]))
    timer = partial(present, Recogniser(contents.model), Gallery(contents.palms))
    serve(folder / "grey.npy", [timer])
