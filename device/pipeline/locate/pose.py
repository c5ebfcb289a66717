"""Where a palm lies in an image, and how to look at it from there.

A pose is a 2×3 affine map from palm coordinates to pixels. In palm coordinates the crop is the
square from -½ to ½, with the fingers towards negative y.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from device.pipeline.arrays import Floats, Grey

Pose = NDArray[np.float64]
CORNERS = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])


def upright(centre: np.ndarray, down: np.ndarray) -> Pose:
    """A palm that faces the camera. `down` runs towards the wrist, as long as the crop's side."""
    return np.array([[down[1], down[0], centre[0]], [-down[0], down[1], centre[1]]], np.float64)


def chain(outer: Pose, inner: Pose) -> Pose:
    return outer[:, :2] @ inner + outer * (0, 0, 1)


def corners(pose: Pose) -> Floats:
    return (CORNERS @ pose[:, :2].T + pose[:, 2]).astype(np.float32)


def side(pose: Pose) -> float:
    """The side in pixels of a square with the crop's area."""
    return float(np.sqrt(abs(pose[0, 0] * pose[1, 1] - pose[0, 1] * pose[1, 0])))


def apart(one: Pose, other: Pose) -> float:
    """The mean distance between two crops' corners, in sides of the first."""
    return float(np.hypot(*(corners(one) - corners(other)).T).mean()) / side(one)


def untilted(pose: Pose) -> Pose:
    """The nearest pose that only turns, scales and shifts."""
    down = np.array([pose[0, 1] - pose[1, 0], pose[0, 0] + pose[1, 1]]) / 2
    return upright(pose[:, 2], down)


def tilt(pose: Pose) -> float:
    """The angle in degrees that would foreshorten a square this much."""
    longer, shorter = np.linalg.svd(pose[:, :2], compute_uv=False)
    return float(np.degrees(np.arccos(shorter / longer)))


def window(size: int, span: float = 1.0, rise: float = 0.0) -> Pose:
    """From the pixels of a view to palm coordinates. It is `span` wide, `rise` above the centre."""
    step = span / size
    first = (step - span) / 2
    return np.array([[step, 0, first], [0, step, first - rise]])


def view(image: Grey, to_image: Pose, size: int, border: int = cv2.BORDER_CONSTANT) -> Grey:
    """Resample a square without aliasing: take several samples for each pixel, and average them."""
    samples = min(max(1, int(np.ceil(side(to_image) - 0.25))), 6)  # 6 × 128 px spans most frames
    finer = np.array([[1, 0, (1 - samples) / 2], [0, 1, (1 - samples) / 2]]) / samples
    how = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    shape = size * samples, size * samples
    fine = cv2.warpAffine(image, chain(to_image, finer), shape, flags=how, borderMode=border)
    return np.asarray(cv2.resize(fine, (size, size), interpolation=cv2.INTER_AREA), np.uint8)
