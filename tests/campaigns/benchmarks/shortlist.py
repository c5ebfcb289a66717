"""What the shortlist loses, and how fast it scans.

Run it as `python -m tests.campaigns.benchmarks.shortlist DATA`.

It fails if the true palm is kept less than 99.9% of the time among 10,000.
"""

import sys
import time
from dataclasses import dataclass
from pathlib import Path

import cv2
import numba
import numpy as np

from device.pipeline.lanes import WORD_LANES, byte_counts, each, load, store
from device.pipeline.locate.crop import whole
from device.pipeline.match.gallery import ROUNDS, Gallery
from device.pipeline.match.recogniser import SHORTLIST
from device.pipeline.shortlist.coarse import coarse_scan, coarse_sketch
from device.pipeline.shortlist.posed import Posed
from device.pipeline.shortlist.sketch import scanned, sketch
from device.pipeline.texture.code import Spectrum, rough_code
from tests.campaigns.benchmarks import distractors
from tools.evaluation.rates import Rate
from tools.research.datasets import TONGJI, list_palms

PALMS, MOST_LOST = 10_000, 0.001


@dataclass
class Listed:
    id: int
    person: int
    sketches: np.ndarray

    def open(self):
        return self.id


def rough(pixels):
    return rough_code(Spectrum(whole(pixels).filled()))


@numba.njit
def count_only(words, rounds):
    """The scan's instructions and nothing else, on words that stay in the nearest cache."""
    total = each(0)
    for turn in range(rounds):
        for at in range(0, len(words), WORD_LANES):
            total = total + byte_counts(load(words, at) ^ each(turn))
    store(words, 0, total)


def gigabits(work, words):
    def once():
        began = time.perf_counter()
        work()
        return time.perf_counter() - began

    return 64 * words / min(once() for _ in range(50)) / 1e9


def main(data):
    cv2.setNumThreads(1)
    real = list_palms(data, TONGJI)
    listed = [
        Listed(index, index, np.array([sketch(rough(crop)) for crop in crops]))
        for index, (_, crops) in enumerate(distractors.palms(data, PALMS))
    ]
    gallery, coarse_sketches = (
        Gallery(listed),
        np.array([coarse_sketch(scanned(palm.sketches)) for palm in listed]),
    )
    passed_on = (SHORTLIST + ROUNDS[-1][1]) / PALMS + ROUNDS[-1][2]
    lost = outranked = Rate(0, 0)
    for index, palm in enumerate(real):
        for crop in distractors.crops(palm.probes, np.asarray):
            posed = Posed(rough(crop))
            lost += Rate(int(all(index not in s for s in gallery.shortlists(posed, SHORTLIST))), 1)
            every_pose = np.hstack([posed.coarse(poses) for poses, *_ in ROUNDS])
            bits = coarse_scan(every_pose, coarse_sketches[: len(real)])
            outranked += Rate(int(np.sum(bits <= bits[index]) - 1 > passed_on * (len(real) - 1)), 1)

    words = np.ones(1024, np.uint64)
    speed = gigabits(
        lambda: coarse_scan(every_pose, coarse_sketches), coarse_sketches.size * every_pose.shape[1]
    )
    limit = gigabits(lambda: count_only(words, 50_000), 50_000 * len(words))
    print(f"The coarse scan compares {speed:.0f} Gbit/s: {speed / limit:.0%} of the {limit:.0f}")
    print("that this core counts with nothing else to do.")
    print(
        f"The coarse scan would lose it if all {PALMS:,} were as alike as real palms: {outranked}"
    )
    print(f"The shortlist lost the true palm among {len(gallery):,}: {lost}")
    return int(lost.share > MOST_LOST)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
