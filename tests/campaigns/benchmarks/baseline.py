"""Mokni's identification as published, in plain NumPy, SciPy and scikit-learn.

A probe's three lines are compared with every palm's three means, and a forest with one class a
palm votes on those distances and the fractal grid. It is written to be quick: the dynamic
programming runs on many palms at once, in single precision, and only once for each pair.
"""

import sys
import warnings
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from math import gcd, sqrt
from pathlib import Path
from statistics import median
from time import perf_counter

import cv2
import numpy as np
from scipy import ndimage, sparse, spatial
from threadpoolctl import threadpool_limits

from device.models.load import load_extractor
from device.pipeline.lines.compare import line_distances
from device.pipeline.lines.mean import mean_lines
from device.pipeline.lines.ridges import ALONG, SIDE, SIGMA, STRONG, WEAK
from device.pipeline.lines.trace import trace_lines
from device.pipeline.locate.crop import whole
from device.pipeline.retry import RetryError
from device.pipeline.texture.fractal import BOXES, CELL, GRID, binarise
from tests.campaigns.benchmarks import distractors
from tests.campaigns.benchmarks.speed import SMALL, frame_of, hands
from tools.evaluation.methods.mokni import TREES, identity_forest

BATCH = 128  # curves at a time, so that a row of the search stays in the cache
GROWN = 5  # of the 250 trees: each holds a count of every palm in every node


@dataclass(frozen=True)
class Search:
    points: int
    moves: tuple  # each takes so many sides of one curve to so many of the other


# The paper gives neither number. These are the defaults of fdasrsf, the SRVF framework's library.
PUBLISHED = Search(100, tuple((a, b) for a in range(1, 8) for b in range(1, 8) if gcd(a, b) == 1))
THRIFTY = Search(49, ((1, 1), (1, 2), (2, 1), (2, 3), (3, 2), (3, 4), (4, 3)))


class Baseline:
    def __init__(self, palms):
        """`palms` are lists of crops. Enrolment is not timed, so it uses the product's kernels."""
        traced = [[trace_lines(crop, as_published=True) for crop in crops] for crops in palms]
        means = np.array([mean_lines(lines, as_published=True) for lines in traced])
        distances = line_distances(np.array([lines[0] for lines in traced]), means, True)
        rows = np.c_[distances.reshape(len(palms), -1), [fractal(crops[0]) for crops in palms]]
        forest = identity_forest(rows.shape[1], as_published=True, trees=GROWN)
        with warnings.catch_warnings(action="ignore"):  # of one row a class
            self.forest = forest.fit(rows, np.arange(len(palms)))
        curves = np.nan_to_num(means[..., 0] + 1j * means[..., 1]).T  # points × lines × palms
        self.means = {
            search: np.array([[srvf(c, search.points) for c in curves[:, n].T] for n in range(3)])
            for search in (PUBLISHED, THRIFTY)
        }

    def seconds(self, frame, search):
        """From a frame to a vote, or None if a line is missing, which would spare it a third."""
        began = perf_counter()
        crop = load_extractor().crop(frame)
        if len(found := lines(crop)) < 3:
            return None
        distances = [
            elastic(srvf(line, search.points), means, search.moves)
            for line, means in zip(found, self.means[search], strict=True)
        ]
        row = np.concatenate([*distances, fractal(crop)])[None].astype(np.float32)
        votes = 0
        for tree in range(TREES):
            votes += self.forest.estimators_[tree % GROWN].predict_proba(row, check_input=False)
        return perf_counter() - began


def lines(crop):
    """The longest chains that the steerable filter and hysteresis leave, as x + iy."""
    grey = cv2.resize(crop.filled(), (SIDE, SIDE))
    xx, xy, yy = (ndimage.gaussian_filter(grey, SIGMA, o) for o in ((0, 2), (1, 1), (2, 0)))
    middle, spread = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
    strength = (middle + spread - ALONG * (middle - spread)) / np.sqrt(np.mean(spread**2) * 2)
    across = np.arctan2(2 * xy, xx - yy) / 2
    at, step = np.indices(grey.shape), np.array([np.sin(across), np.cos(across)])
    beside = [ndimage.map_coordinates(strength, at + way * step, order=1) for way in (-1, 1)]
    labels, _ = ndimage.label(
        (strength >= np.maximum(*beside)) & (strength > WEAK), np.ones((3, 3))
    )
    sizes = np.bincount(labels.ravel())
    strong = sorted(set(labels[strength > STRONG]) - {0}, key=lambda label: -sizes[label])
    return [_longest_path(np.argwhere(labels == label)) for label in strong[:3]]


def _longest_path(pixels):
    tree = spatial.cKDTree(pixels)
    graph = tree.sparse_distance_matrix(tree, 1.5).tocsr()
    end = sparse.csgraph.breadth_first_order(graph, 0)[0][-1]
    order, before = sparse.csgraph.breadth_first_order(graph, end)
    path = [order[-1]]
    while path[-1] != end:
        path.append(before[path[-1]])
    return ndimage.uniform_filter1d(pixels[path] @ (1j, 1), 5)


def fractal(crop):
    marks = binarise(crop, as_published=True)
    boxes = [
        marks.reshape(GRID, CELL // box, box, GRID, CELL // box, box).any((2, 5)).sum((1, 3))
        for box in BOXES
    ]
    return np.polyfit(-np.log(BOXES), np.log(np.maximum(boxes, 1)).reshape(len(BOXES), -1), 1)[0]


def srvf(curve, points):
    along = np.r_[0, np.abs(np.diff(curve)).cumsum()]
    sides = np.diff(np.interp(np.linspace(0, along[-1], points), along, curve))
    q = sides / np.sqrt(np.abs(sides) + 1e-12)
    return (q / (np.linalg.norm(q) + 1e-12)).astype(np.complex64)


def elastic(q, means, moves):
    """The geodesic distance from one SRVF to each row of `means`: turned, then reparameterised."""
    turned = means * np.exp(1j * np.angle(means.conj() @ q))[:, None]
    pieces = {move: list(_pieces(*move)) for move in moves}
    batches = np.split(turned, range(BATCH, len(turned), BATCH))
    products = np.concatenate([_best_product(q, batch.T, pieces) for batch in batches])
    return np.arccos(products.clip(-1, 1))


def _best_product(q, others, pieces):
    n = len(q)
    fit = np.multiply.outer(q.real, others.real.copy()) + np.multiply.outer(
        q.imag, others.imag.copy()
    )
    best = np.full((n + 1, n + 1, others.shape[1]), -9, np.float32)
    best[0, 0] = 0
    for i in range(1, n + 1):
        for (a, b), crossed in pieces.items():
            if a <= i:
                score = best[i - a, :-b].copy()
                for row, column, weight in crossed:
                    score += weight * fit[i - a + row, column : column + n + 1 - b]
                np.maximum(best[i, b:], score, out=best[i, b:])
    return best[n, n]


def _pieces(a, b):
    """The cells that a move crosses, and the weight of each in the inner product."""
    for row, column in np.ndindex(a, b):
        if (shared := min((row + 1) * b, (column + 1) * a) - max(row * b, column * a)) > 0:
            yield row, column, shared / sqrt(a * b)


def main(data):
    """The median of three frames, as its work does not depend on the frame."""
    cv2.setNumThreads(1)
    baseline = Baseline([[*map(whole, crops[:2])] for _, crops in distractors.palms(data, SMALL)])

    def timings(search):
        for image in (image for hand in hands(data) for image in hand.probes):
            with suppress(RetryError):
                if seconds := baseline.seconds(frame_of(image), search):
                    yield 1000 * seconds

    for name, search in ("As published", PUBLISHED), ("Thrifty", THRIFTY):
        print(f"{name}: {median(islice(timings(search), 3)):,.0f} ms among {SMALL:,} palms")


if __name__ == "__main__":
    with threadpool_limits(1):
        main(Path(sys.argv[1]))
