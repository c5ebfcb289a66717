"""Time from a 640×480 frame to a decision, against 400 palms of 5 images, on one core."""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import time

import cv2
import numpy as np

from device.models.load import default_model, load_extractor
from device.pipeline.locate.quality import inspect
from device.pipeline.match.gallery import Gallery, Palm
from device.pipeline.match.recogniser import Recogniser
from tools.demo.hands import Hand

PALMS, IMAGES, DRAWN = 400, 5, 40


def main():
    cv2.setNumThreads(1)
    extractor, recogniser = load_extractor(), Recogniser(default_model())
    drawn = [
        tuple(extractor.extract(Hand(seed).show(showing)).template for showing in range(IMAGES))
        for seed in range(DRAWN)
    ]
    # Each hand is enrolled ten times over. That fills the shortlist with close matches, which take
    # the longest to compare.
    gallery = Gallery(Palm(index, index % DRAWN, drawn[index % DRAWN]) for index in range(PALMS))
    frames = [Hand(seed).show(IMAGES + showing) for seed in range(DRAWN) for showing in range(5)]

    marks, matched = [], 0
    for frame in frames:
        times = [time.perf_counter()]
        crop = extractor.crop(frame)
        times.append(time.perf_counter())
        sample = extractor.describe(inspect(crop))
        times.append(time.perf_counter())
        matched += recogniser.identify(sample, gallery).matched
        marks.append([*times, time.perf_counter()])
    stages = 1000 * np.diff(marks)
    print(f"{len(frames)} synthetic frames, {matched} matched, {PALMS} palms of {IMAGES} images")
    names = ("locate", "describe", "search", "frame to decision")
    for name, ms in zip(names, [*stages.T, stages.sum(axis=1)], strict=True):
        print(f"{name:18} median {np.median(ms):5.1f} ms, 99% {np.percentile(ms, 99):5.1f} ms")


if __name__ == "__main__":
    main()
