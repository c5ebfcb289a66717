"""What the principal lines cost, and how well the nearest mean knows a palm by them alone.

python tests/campaigns/benchmarks/lines.py DATA
"""

import sys
import time
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from device.pipeline.lines.compare import line_distances, line_features
from device.pipeline.lines.curve import LINES_SHAPE
from device.pipeline.lines.mean import mean_lines
from device.pipeline.lines.trace import trace_lines
from device.pipeline.locate.crop import whole
from tools.research.datasets import TONGJI, list_palms


@contextmanager
def timed(what, count):
    start = time.process_time()
    yield
    print(f"  {what}: {(time.process_time() - start) / count * 1e6:,.1f} µs")


def rank1(distances):
    palms = distances.shape[2]
    right = distances.sum(axis=1).argmin(axis=1) == np.arange(palms).repeat(len(distances) // palms)
    return f"{right.mean():.1%} ({right.sum()} of {len(right)})"


def main(data):
    cv2.setNumThreads(1)
    palms = [palm for palm in list_palms(data, TONGJI) if palm.fold == 1]
    paths = [path for palm in palms for path in palm.images[:15]]
    crops = [whole(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)) for path in paths]
    for name, as_published in (("Chains", True), ("Best paths", False)):
        print(name)
        with timed("tracing a crop", len(crops)):
            lines = np.array([trace_lines(crop, as_published) for crop in crops])
        print(f"  missing lines: {np.isnan(lines[..., 0, 0]).mean():.2%}")
        lines = lines.reshape(len(palms), 15, *LINES_SHAPE)
        with timed("three means of five samples", len(palms)):
            means = [mean_lines(list(own[:5]), as_published) for own in lines]
        with timed("the features of a comparison", len(palms)):
            for own, mean in zip(lines, means, strict=True):
                line_features(own[-1], mean)
        for protocol, first, last in (("within", 7, 10), ("across", 10, 15)):
            means = np.array([mean_lines(list(own[:first]), as_published) for own in lines])
            probes = lines[:, first:last].reshape(-1, *LINES_SHAPE)
            for shape_only in (True,) if as_published else (True, False):
                with timed("a distance", 3 * len(probes) * len(means)):
                    distances = line_distances(probes, means, shape_only)
                print(f"  {protocol}, {'shape' if shape_only else 'all'}: {rank1(distances)}")
            if not as_published:
                flat = probes * np.float32((1, 1, 0))
                print(f"  {protocol}, all but depth: {rank1(line_distances(flat, means))}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
