"""`shortlist.py DATA [N]`: how often the true palm is not on a shortlist among 10,000.

It searches for every Nth of Tongji's later images: as it is, and under two of the changes in
`conditions.py`, which lies beside the data sets. It fails if a target is missed.
"""

import runpy
import sys
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import cv2
import numpy as np

from device.pipeline.locate.crop import whole
from device.pipeline.match.gallery import Gallery
from device.pipeline.match.recogniser import SHORTLIST
from device.pipeline.shortlist.posed import Posed
from device.pipeline.shortlist.sketch import scanned, sketch
from device.pipeline.texture.code import Spectrum, rough_code
from tests.campaigns.benchmarks import distractors
from tools.evaluation.rates import Rate
from tools.research.datasets import TONGJI, list_palms

PALMS = 10_000
MOST_LOST = {"clean": 0.001, "mottled": 0.01, "cupped": 0.01}


@dataclass
class Listed:
    id: int
    person: int
    sketches: np.ndarray

    def open(self):
        return self.id


def sketches(crops):
    return np.array([sketch(rough_code(Spectrum(whole(crop).filled()))) for crop in crops])


def is_lost(gallery, id, pixels):
    crop = whole(pixels)
    posed = Posed(None, Spectrum(crop.filled()), crop.skin)  # a shortlist needs no rough code
    return id not in chain.from_iterable(gallery.shortlists(posed, SHORTLIST))


def main(data, every=1):
    cv2.setNumThreads(1)
    changes = runpy.run_path(str(data.resolve().parent / "conditions.py"))
    changes["clean"] = lambda crop, _: crop
    gallery = Gallery(
        Listed(id, id, sketches(scanned(np.array(crops))))
        for id, (_, crops) in enumerate(distractors.palms(data, PALMS))
    )
    probes = [
        (id, crop)
        for id, palm in enumerate(list_palms(data, TONGJI))
        for crop in distractors.crops(palm.probes, np.asarray)
    ][::every]
    missed = False
    for name, most in MOST_LOST.items():
        random = np.random.default_rng(0)
        count = sum(is_lost(gallery, id, changes[name](crop, random)) for id, crop in probes)
        lost = Rate(count, len(probes))
        print(f"Not on the shortlist among {PALMS:,}, {name}: {lost}. The target is {most:.1%}.")
        missed |= lost.share > most
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), *map(int, sys.argv[2:])))
