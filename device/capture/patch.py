"""Finding one piece of a frame again in another frame."""

from dataclasses import dataclass

import cv2
import numpy as np

from device.capture.ambient import Region
from device.pipeline.arrays import Floats, Grey

SAMPLES = 64  # across a palm's crop, so about 1 mm each
CREASES = (0.7, 2.5)  # samples: the band in which a palm's own pattern lies
# Of the local brightness. Creases have less contrast, so no glint or outline outweighs them.
MOST_CONTRAST = 0.04
BLACK = 8.0  # grey levels, under which contrast is mostly noise


@dataclass(frozen=True)
class Square:
    """An upright square in a frame, in pixels."""

    x: float  # of its centre
    y: float
    side: float

    @classmethod
    def of(cls, corners: Floats) -> "Square":
        """The square with the centre and the size of a palm's crop."""
        x, y = corners.mean(axis=0).tolist()
        return cls(x, y, float(np.sqrt(abs(cv2.contourArea(corners)))))

    def moved(self, x: float, y: float) -> "Square":
        return Square(self.x + x, self.y + y, self.side)

    def scaled(self, factor: float) -> "Square":
        return Square(self.x, self.y, self.side * factor)

    def region(self, shape: tuple[int, ...]) -> Region:
        """The part that is inside a frame of this shape; at least one pixel."""

        def span(centre: float, length: int) -> slice:
            first = min(max(round(centre - self.side / 2), 0), length - 1)
            return slice(first, max(round(centre + self.side / 2), first + 1))

        return span(self.y, shape[0]), span(self.x, shape[1])


@dataclass(frozen=True)
class Found:
    square: Square
    likeness: float  # the correlation of whichever half, upper or lower, is less alike


class Skin:
    """The creases in the middle of a palm. `find` says where they are in another frame."""

    INNER = 48  # samples a side that are compared: this much of the crop is skin at any angle

    def __init__(self, frame: Grey, palm: Square) -> None:
        self.palm = palm
        self._creases = _creases(frame, palm, self.INNER)

    def find(self, frame: Grey, reach: int, near: Square | None = None) -> Found:
        """Search `reach` samples to each side of where the palm was, or of `near`."""
        near = near or self.palm
        view = _creases(frame, near, self.INNER + 2 * reach)
        scores = cv2.matchTemplate(view, self._creases, cv2.TM_CCOEFF_NORMED)
        x, y = (index + 1 for index in cv2.minMaxLoc(scores[1:-1, 1:-1])[3])
        across, down = x + _peak(*scores[y, x - 1 : x + 2]), y + _peak(*scores[y - 1 : y + 2, x])
        middle = (self.INNER - 1) / 2
        there = cv2.getRectSubPix(view, (self.INNER,) * 2, (across + middle, down + middle))
        # A rolling shutter can give a frame the top of one thing and the bottom of another.
        likeness = min(map(_correlation, np.vsplit(there, 2), np.vsplit(self._creases, 2)))
        step = near.side / SAMPLES
        return Found(near.moved((across - reach) * step, (down - reach) * step), likeness)


def detail(frame: Grey, palm: Square) -> float:
    """The RMS of what is as fine as creases in the middle of a palm, in grey levels."""
    fine, coarse = _bands(frame, palm, Skin.INNER)
    return float((fine - coarse).std())


def _creases(frame: Grey, palm: Square, samples: int) -> Floats:
    fine, coarse = _bands(frame, palm, samples)
    contrast = (fine - coarse) / (coarse + BLACK)
    return np.asarray(np.clip(contrast, -MOST_CONTRAST, MOST_CONTRAST), np.float32)


def _bands(frame: Grey, palm: Square, samples: int) -> tuple[np.ndarray, np.ndarray]:
    """Cut out so many samples a side round the palm's centre, and blur them twice."""
    finer = min(max(round(palm.side / SAMPLES), 1), 6)  # pixels that are averaged, a side
    size, step = samples * finer, palm.side / SAMPLES / finer
    first = (size - 1) / 2 * step
    to_frame = np.array([[step, 0, palm.x - first], [0, step, palm.y - first]])
    how = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    cut = cv2.warpAffine(frame, to_frame, (size, size), None, how, cv2.BORDER_REPLICATE)
    small = cv2.resize(cut.astype(np.float32), (samples, samples), interpolation=cv2.INTER_AREA)
    fine, coarse = (cv2.GaussianBlur(small, (0, 0), sigma) for sigma in CREASES)
    return fine, coarse


def _correlation(one: np.ndarray, other: np.ndarray) -> float:
    one, other = (part.ravel() - part.mean() for part in (one, other))
    return float(one @ other / np.sqrt((one @ one) * (other @ other) + 1e-12))


def _peak(before: float, at: float, after: float) -> float:
    """The offset of the top of three scores. Capped contrast makes a pointed peak, not a round."""
    return float(np.clip((after - before) / max(2 * (at - min(before, after)), 1e-6), -0.5, 0.5))
