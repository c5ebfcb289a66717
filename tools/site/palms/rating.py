"""How well the images of one palm will serve on another day.

docs/measurements/enrolment.md compares the grades with the misses that follow.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import cv2
import numpy as np

from device.pipeline.arrays import Floats
from device.pipeline.locate.crop import Crop

# Real palms have a detail of about 0.28, and 99% of each public set have more than the least.
LEAST_DETAIL, FAIR_DETAIL, GOOD_DETAIL = 0.17, 0.20, 0.23
SAME_POSE = 0.92  # correlation of two crops. Frames of a hand that is held still reach about 0.95.
POSE_REACH = 12  # pixels by which one crop may be shifted against the other
SAME_PLACE = 0.12  # of the crop's side: how far a hand that is held still drifts in the frame
UNMOVED, SAME_SKIN = 0.05, 0.5  # a hand that has not moved has one pose, however noisy its frames
ADVISED_POSES = 3  # with fewer, a slightly different pose is often turned away

BETTER_CAMERA = "use a reader, or a phone's main camera in good light"
LITTLE_DETAIL = f"The images show few of the palm's fine wrinkles: {BETTER_CAMERA}."
ONE_POSE = "The images are nearly identical: add other poses, lowering the hand between them."
FEW_IMAGES = f"Add more images: {ADVISED_POSES} to 5 a hand work best."


class Grade(StrEnum):
    GOOD = "good"
    FAIR = "fair"
    POOR = "poor"


@dataclass(frozen=True)
class Rating:
    grade: Grade
    poses: int  # images that are not nearly the same as an earlier one
    detail: float  # of the best image
    advice: tuple[str, ...]  # sentences that say what would improve the grade


def rate(crops: Sequence[Crop]) -> Rating:
    poses: list[Crop] = []
    for crop in crops:
        if is_new_pose(crop, poses):
            poses.append(crop)
    best = max(map(detail, crops), default=0.0)
    grade = grade_of(best)
    advice = [LITTLE_DETAIL] if crops and grade is not Grade.GOOD else []
    if len(crops) < ADVISED_POSES:
        advice.append(FEW_IMAGES)
    if len(poses) == 1 < len(crops):
        advice.append(ONE_POSE)
    if len(crops) < ADVISED_POSES or len(poses) == 1:
        grade = Grade.FAIR if grade is Grade.GOOD else Grade.POOR
    return Rating(grade, len(poses), round(best, 3), tuple(advice))


def grade_of(detail: float) -> Grade:
    return (
        Grade.GOOD if detail >= GOOD_DETAIL else Grade.FAIR if detail >= FAIR_DETAIL else Grade.POOR
    )


def detail(crop: Crop) -> float:
    """How much of the skin shows wrinkles.

    A camera's denoising keeps the deep creases sharp and leaves blotches between them. So this
    takes medians, which the deep creases do not move, and weighs the fine bands by how far they run
    in lines, which noise does not. It grows only with the root of the contrast, since a palm that
    is dim or dark, and sharp, matches well.
    """

    def typical(values: np.ndarray) -> float:
        return float(np.median(np.abs(values[::2, ::2][crop.skin[::2, ::2]])))

    pixels = crop.filled()
    one, two, four = (_blur(pixels, sigma) for sigma in (1, 2, 4))
    finest, fine, coarse = map(typical, (pixels - one, one - two, two - four))
    return typical(_coherence(one)) * math.sqrt(finest * fine / (coarse + 1e-3))


def is_new_pose(crop: Crop, others: Sequence[Crop]) -> bool:
    """Whether, since each of the others, the hand has moved or its skin has changed shape."""
    middle = _creases(crop)[POSE_REACH:-POSE_REACH, POSE_REACH:-POSE_REACH]

    def is_same(other: Crop) -> bool:
        moved = np.hypot(*(other.corners - crop.corners).T).mean() / math.dist(*crop.corners[:2])
        if moved > SAME_PLACE:
            return False
        likeness = cv2.matchTemplate(_creases(other), middle, cv2.TM_CCOEFF_NORMED).max()
        return bool(likeness >= (SAME_POSE if crop.given or moved > UNMOVED else SAME_SKIN))

    return not any(map(is_same, others))


def _coherence(pixels: Floats) -> Floats:
    """From 0 to 1: how far the ridges and valleys near each pixel share one direction."""
    xx, yy, xy = (cv2.Sobel(pixels, -1, *order) for order in ((2, 0), (0, 2), (1, 1)))
    cos, sin = xx - yy, 2 * xy  # of twice the direction, times the ridge's strength
    aligned = np.hypot(_blur(cos * cos - sin * sin, 3), _blur(2 * cos * sin, 3))
    return np.asarray(aligned / (_blur(cos * cos + sin * sin, 3) + 1e-6), np.float32)


def _creases(crop: Crop) -> Floats:
    return _blur(crop.filled(), 1) - _blur(crop.filled(), 4)


def _blur(values: np.ndarray, sigma: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(values, (0, 0), sigma), np.float32)
