"""Find a palm from the outline of a hand with spread fingers, against a plain background."""

from itertools import combinations

import cv2
import numpy as np

from device.pipeline.arrays import Floats, Grey
from device.pipeline.locate.crop import SIZE, Crop
from device.pipeline.retry import Reason, RetryError

WORKING_SIDE = 400
# In units of the distance between the outer finger valleys, as in the crops of public sets.
CROP_SIDE, CROP_GAP = 1.25, 0.15
SMALLEST_CROP = 64  # pixels of the frame; below this the fine lines are not resolved


class Locator:
    def locate(self, frame: Grey) -> Crop:
        scale = min(1.0, WORKING_SIDE / max(frame.shape))
        if min(frame.shape) * scale < 32:
            raise RetryError(Reason.NO_HAND)
        small = cv2.resize(frame, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        try:
            hand = _silhouette(np.asarray(cv2.GaussianBlur(small, (3, 3), 0), np.uint8))
            corners = _palm_square(hand)
        except RetryError:
            if np.percentile(small, 99) < 30:
                raise RetryError(Reason.TOO_DARK) from None
            raise
        return _cut(frame, hand, corners, scale)


def _silhouette(small: Grey) -> Grey:
    level, _ = cv2.threshold(small, 0, 255, cv2.THRESH_BINARY | cv2.THRESH_OTSU)
    rim = np.concatenate([small[0], small[-1], small[:, 0], small[:, -1]])
    background = np.median(rim)
    # Nearer the background than Otsu's level, to keep fingers that are in shade.
    shapes = (small > 0.65 * level + 0.35 * background) ^ (background > level)
    opened = cv2.morphologyEx(shapes.astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    count, labels, stats, _ = cv2.connectedComponentsWithStats(opened)
    if count < 2:
        raise RetryError(Reason.NO_HAND)
    return np.uint8(255) * (labels == 1 + stats[1:, cv2.CC_STAT_AREA].argmax())


def _valleys(outline: Floats, centre: Floats, radius: float) -> Floats:
    """Where the gaps that point at the palm come closest to it."""
    reach = np.linalg.norm(outline - centre, axis=1)
    span = max(2, min(round(0.35 * radius), len(outline) // 3))
    around = np.lib.stride_tricks.sliding_window_view(np.pad(reach, span, "wrap"), 2 * span + 1)
    rise = np.minimum(around[:, 0], around[:, -1]) - reach
    found = (around.argmin(axis=1) == span) & (rise > 0.3 * span) & (reach < 2 * radius)
    return outline[found]


def _bearing(one: Floats, other: Floats) -> float:
    return float(abs(np.angle(complex(*one) / complex(*other))))


def _palm_square(hand: Grey) -> Floats:
    depth = cv2.distanceTransform(np.pad(hand, 1), cv2.DIST_L2, 5)[1:-1, 1:-1]
    radius = float(depth.max())
    centre = np.argwhere(depth > 0.8 * radius).mean(axis=0)[::-1].astype(np.float32)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(0.11 * radius) + 1,) * 2)
    fingers = cv2.morphologyEx(hand, cv2.MORPH_OPEN, disc)  # without what is thinner than a finger
    # Holes count too: fingers that touch, or a peg between them, close a gap off.
    outlines, _ = cv2.findContours(fingers, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    long = [line[:, 0].astype(np.float32) for line in outlines if len(line) > 0.15 * radius]
    valleys = [valley for line in long for valley in _valleys(line, centre, radius)]
    valleys.sort(key=lambda valley: float(np.linalg.norm(valley - centre)))
    valleys = [  # of two along one gap, the one nearer the palm
        valley
        for index, valley in enumerate(valleys)
        if not any(_bearing(valley - centre, nearer - centre) < 0.2 for nearer in valleys[:index])
    ]
    if not 3 <= len(valleys) <= 12:
        raise RetryError(Reason.NO_HAND)

    # The three valleys between the fingers are evenly spaced and in line; the thumb's is not.
    def misfit(three: tuple[Floats, ...]) -> float:
        first, middle, last = three
        width = np.linalg.norm(last - first) / radius
        bend = np.linalg.norm(first + last - 2 * middle) / radius
        reach = np.linalg.norm(np.array(three) - centre, axis=1).max() / radius
        return float(bend + abs(width - 1.1) + max(0, reach - 1.4))

    threes = [t[i:] + t[:i] for t in combinations(valleys, 3) for i in range(3)]
    first, _, last = best = min(threes, key=misfit)
    if misfit(best) > 1.4:
        raise RetryError(Reason.NO_HAND)
    across, middle = last - first, (first + last) / 2
    down = np.array([-across[1], across[0]])
    if down @ (centre - middle) < 0:
        across, down = -across, -down
    unit = [(-0.5, 0), (0.5, 0), (0.5, 1), (-0.5, 1)]
    corners = middle + CROP_GAP * down + CROP_SIDE * np.array(unit) @ np.stack([across, down])
    return corners.astype(np.float32)


def _cut(frame: Grey, hand: Grey, corners: Floats, scale: float) -> Crop:
    in_frame = (corners + 0.5) / np.float32(scale)
    side = np.linalg.norm(in_frame[1] - in_frame[0])
    if side < SMALLEST_CROP:
        raise RetryError(Reason.TOO_FAR)

    def sample(image: Grey, square: Floats, size: int) -> np.ndarray:
        target = np.array([(0, 0), (size, 0), (size, size)], np.float32)
        warp = cv2.getAffineTransform(square[:3], target)
        return cv2.warpAffine(image, warp, (size, size))

    full = sample(frame, in_frame, max(SIZE, round(side)))
    pixels = np.asarray(cv2.resize(full, (SIZE, SIZE), interpolation=cv2.INTER_AREA), np.uint8)
    skin = sample(hand, corners, SIZE) == 255
    if skin.mean() < 0.7:
        raise RetryError(Reason.OFF_CENTRE)
    return Crop(pixels, skin, in_frame)
