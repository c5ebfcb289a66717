"""The first step: rough poses of whatever looks like a palm, from a thumbnail of the frame."""

from collections.abc import Iterator

import cv2
import numpy as np

from device.pipeline.arrays import Grey
from device.pipeline.locate.network import Network
from device.pipeline.locate.pose import Pose, chain, upright

SHORT_SIDE = 96  # of the thumbnail: a usable palm is large
# Used only if that shows no palm: a finer one parts a small hand from clutter, and in a coarser
# one a palm that fills the frame has the usual size.
FURTHER_SIDES = 128, 64
MULTIPLE = 32  # the network halves its input five times
CELL = 16  # thumbnail pixels from one vote to the next
USUAL_SIDE = 24  # of a crop in the thumbnail; votes give the logarithm of the ratio
CANDIDATES = 3  # from each thumbnail
LEAST_ODDS = -5.0  # logarithmic. Low, since a close look is the better judge of a palm.


def find(frame: Grey, network: Network) -> Iterator[tuple[Pose, float]]:
    """Each with the log-odds that it is a palm, the strongest votes first."""
    for short_side in SHORT_SIDE, *FURTHER_SIDES:
        yield from _candidates(*_thumbnail(frame, short_side), network)


def _candidates(small: Grey, to_frame: Pose, network: Network) -> Iterator[tuple[Pose, float]]:
    votes, opinion = network(prepare(small)[None])
    rows, columns = np.indices(votes.shape[1:])
    strength = np.exp(votes[0].astype(np.float64))
    x, y = (columns + 0.5 + votes[1]) * CELL - 0.5, (rows + 0.5 + votes[2]) * CELL - 0.5
    for _ in range(CANDIDATES):
        best = strength.argmax()
        near = np.hypot(x - x.flat[best], y - y.flat[best]) < CELL * 0.75
        alike = near & (votes[3] * votes[3].flat[best] + votes[4] * votes[4].flat[best] > 0)
        weights = strength * alike
        if not weights.any():
            return
        # The pretrained detector has seen more of the world than our votes, but less of grey.
        odds = float(np.log(weights.sum()) + opinion[:, near].max() / 2)
        if odds < LEAST_ODDS:
            return
        mean = (np.array([x, y, *votes[3:]]) * weights).sum(axis=(1, 2)) / weights.sum()
        down = mean[2:4] / np.hypot(*mean[2:4]) * USUAL_SIDE * np.exp(mean[4])
        yield chain(to_frame, upright(mean[:2], down)), odds
        strength[alike] = 0


def prepare(small: Grey) -> Grey:
    """Brighten a dim thumbnail, and soften it: the network learnt from soft images."""
    gain = 235 / max(float(np.percentile(small[::2, ::2], 99)), 20)
    return np.asarray(
        cv2.GaussianBlur(cv2.convertScaleAbs(small, alpha=gain), (3, 3), 0.45), np.uint8
    )


def _thumbnail(frame: Grey, short_side: int) -> tuple[Grey, Pose]:
    shape = np.array(frame.shape)
    room = np.minimum(
        np.round(shape / shape.min() * short_side / MULTIPLE) * MULTIPLE, 2 * short_side
    )
    height, width = np.maximum(np.round(shape * (room / shape).min()), 1).astype(int)
    small = np.zeros(room.astype(int), np.uint8)
    small[:height, :width] = cv2.resize(frame, (width, height), interpolation=cv2.INTER_AREA)
    down, across = shape / (height, width)
    return small, np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2]])
