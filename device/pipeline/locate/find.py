"""The first step: rough poses of whatever looks like a palm, from a thumbnail of the frame."""

import math
from collections.abc import Iterator
from itertools import islice

import cv2
import numpy as np

from device.pipeline.arrays import Floats, Grey
from device.pipeline.kernel import kernel
from device.pipeline.locate.levels import quantile
from device.pipeline.locate.network import Network
from device.pipeline.locate.pose import Pose, chain, halved, upright

# The thumbnails' shorter sides. The coarse one takes half the time of the next, and is enough for
# a plain palm, or one that fills the frame. The finest parts a small hand from clutter.
COARSE, FINER = 64, (96, 128)
PLAIN_ODDS = 4.0  # logarithmic. Most plain palms reach it in the coarse thumbnail.
MULTIPLE = 32  # the network halves its input five times
HALVED_FROM = 3.5  # times the thumbnail: exact halving is ten times faster than other shrinking
CELL = 16  # thumbnail pixels from one vote to the next
USUAL_SIDE = 24  # of a crop in the thumbnail; votes give the logarithm of the ratio
CANDIDATES = 3  # from each thumbnail
LEAST_ODDS = -5.0  # logarithmic. Low, since a close look is the better judge of a palm.


def find(frame: Grey, network: Network) -> Iterator[tuple[Pose, float]]:
    """Each with the log-odds that it is a palm, the likeliest first."""
    coarse = _candidates(*_thumbnail(frame, COARSE), network)
    first = list(islice(coarse, 1))
    if first and first[0][1] >= PLAIN_ODDS:
        yield first.pop()
    for short_side in FINER:
        yield from _candidates(*_thumbnail(frame, short_side), network)
    yield from first
    yield from coarse


def _candidates(small: Grey, to_frame: Pose, network: Network) -> Iterator[tuple[Pose, float]]:
    for odds, *numbers in _count_votes(*network(prepare(small)[None])).tolist():
        yield chain(to_frame, upright(numbers[:2], numbers[2:])), odds


@kernel("f8[:, ::1](f4[:, :, ::1], f4[:, :, ::1])")
def _count_votes(votes: Floats, opinion: Floats) -> np.ndarray:
    """A row for each candidate: its log-odds, its centre, and its side towards the wrist."""
    (_, rows, columns), found = votes.shape, np.empty((CANDIDATES, 5))
    cells = np.empty(
        (rows * columns, 7)
    )  # strength, x, y, direction, log size, the detector's odds
    for at in range(len(cells)):
        row, column = divmod(at, columns)
        for kind in range(6):
            cells[at, kind] = votes[kind, row, column]
        cells[at, 0], cells[at, 6] = math.exp(cells[at, 0]), -math.inf
        cells[at, 1] = (column + 0.5 + cells[at, 1]) * CELL - 0.5
        cells[at, 2] = (row + 0.5 + cells[at, 2]) * CELL - 0.5
        for anchor in range(len(opinion)):
            cells[at, 6] = max(cells[at, 6], opinion[anchor, row, column])
    for count in range(CANDIDATES):
        best, sums, detected = cells[0], np.zeros(6), -math.inf
        for cell in cells:
            best = cell if cell[0] > best[0] else best
        for cell in cells:
            if math.hypot(cell[1] - best[1], cell[2] - best[2]) < CELL * 0.75:
                detected = max(detected, cell[6])
                if cell[3] * best[3] + cell[4] * best[4] > 0:
                    for kind in range(6):
                        sums[kind] += cell[0] * (cell[kind] if kind else 1)
                    cell[0] = 0
        # The pretrained detector has seen more of the world than our votes, but less of grey.
        odds = math.log(sums[0]) + detected / 2
        if not odds >= LEAST_ODDS:
            return found[:count]
        scale = USUAL_SIDE * math.exp(sums[5] / sums[0]) / math.hypot(sums[3], sums[4])
        found[count] = odds, sums[1] / sums[0], sums[2] / sums[0], sums[3] * scale, sums[4] * scale
    return found


def prepare(small: Grey) -> Grey:
    """Brighten a dim thumbnail, and soften it: the network learnt from soft images."""
    gain = 235 / max(quantile(small[::2, ::2].flatten(), 0.99), 20)
    return np.asarray(
        cv2.GaussianBlur(cv2.convertScaleAbs(small, alpha=gain), (3, 3), 0.45), np.uint8
    )


def _thumbnail(frame: Grey, short_side: int) -> tuple[Grey, Pose]:
    shape = frame.shape
    room = [
        min(round(side / min(shape) * short_side / MULTIPLE) * MULTIPLE, 2 * short_side)
        for side in shape
    ]
    scale = min(room[0] / shape[0], room[1] / shape[1])
    height, width = (max(round(side * scale), 1) for side in shape)
    small = np.zeros(room, np.uint8)
    while frame.shape[1] >= HALVED_FROM * width and not (frame.shape[0] | frame.shape[1]) % 2:
        frame = halved(frame)
    small[:height, :width] = cv2.resize(frame, (width, height), interpolation=cv2.INTER_AREA)
    down, across = shape[0] / height, shape[1] / width
    return small, np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2]])
