"""Where a palm lies in an image, and how to look at it from there.

A pose is a 2×3 affine map from palm coordinates to pixels. In palm coordinates the crop is the
square from -½ to ½, with the fingers towards negative y. Poses are worked on as plain floats,
since a call to numpy costs more than all their arithmetic.
"""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from device.pipeline.arrays import Floats, Grey
from device.pipeline.kernel import kernel

Pose = NDArray[np.float64]
Point = np.ndarray | Sequence[float]
CORNERS = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])
TO_HALVED = np.array([[0.5, 0, -0.25], [0, 0.5, -0.25]])  # from an image's pixels


def upright(centre: Point, down: Point) -> Pose:
    """A palm that faces the camera. `down` runs towards the wrist, as long as the crop's side."""
    return np.array([[down[1], down[0], centre[0]], [-down[0], down[1], centre[1]]], np.float64)


def chain(outer: Pose, inner: Pose) -> Pose:
    (a, b, c), (d, e, f) = inner.tolist()
    return np.array(
        [(x * a + y * d, x * b + y * e, x * c + y * f + z) for x, y, z in outer.tolist()]
    )


def corners(pose: Pose) -> Floats:
    return np.array(_corners(pose), np.float32)


def of_corners(points: Floats) -> Pose:
    origin, right, _, down = points.astype(np.float64)
    return np.column_stack([right - origin, down - origin, (right + down) / 2])


def _corners(pose: Pose) -> list[tuple[float, float]]:
    (a, b, c), (d, e, f) = pose.tolist()
    return [(a * x + b * y + c, d * x + e * y + f) for x, y in CORNERS.tolist()]


def side(pose: Pose) -> float:
    """The side in pixels of a square with the crop's area."""
    (a, b, _), (d, e, _) = pose.tolist()
    return math.sqrt(abs(a * e - b * d))


def apart(one: Pose, other: Pose) -> float:
    """The mean distance between two crops' corners, in sides of the first."""
    return sum(map(math.dist, _corners(one), _corners(other))) / 4 / side(one)


def untilted(pose: Pose) -> Pose:
    """The nearest pose that only turns, scales and shifts."""
    (a, b, x), (d, e, y) = pose.tolist()
    return upright((x, y), ((b - d) / 2, (a + e) / 2))


def tilt(pose: Pose) -> float:
    """The angle in degrees that would foreshorten a square this much."""
    (a, b, _), (d, e, _) = pose.tolist()
    turning, mirroring = math.hypot(a + e, d - b), math.hypot(a - e, d + b)
    return math.degrees(math.acos(abs(turning - mirroring) / (turning + mirroring)))


def window(size: int, span: float = 1.0, rise: float = 0.0) -> Pose:
    """From the pixels of a view to palm coordinates. It is `span` wide, `rise` above the centre."""
    step = span / size
    first = (step - span) / 2
    return np.array([[step, 0, first], [0, step, first - rise]])


def halved(image: Grey) -> Grey:
    return np.asarray(cv2.resize(image, None, None, 0.5, 0.5, cv2.INTER_AREA), np.uint8)


def view(
    image: Grey, to_image: Pose, size: int, border: int = cv2.BORDER_CONSTANT, spare: float = 0.25
) -> Grey:
    """Resample a square without aliasing: take several samples for each pixel, and average them.

    A pixel that spans n of the image's gets n - `spare` samples each way, rounded up.
    """
    samples = min(max(1, math.ceil(side(to_image) - spare)), 6)  # 6 × 128 px spans most frames
    step, first = 1 / samples, (1 - samples) / 2 / samples
    finer = np.array([[step, 0, first], [0, step, first]])
    how = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    shape = size * samples, size * samples
    fine = cv2.warpAffine(image, chain(to_image, finer), shape, flags=how, borderMode=border)
    if samples > 2 and fine.ndim == 2:  # OpenCV is quick only at halving
        return _averaged(np.asarray(fine), samples)
    return np.asarray(cv2.resize(fine, (size, size), interpolation=cv2.INTER_AREA), np.uint8)


@kernel("u1[:, ::1](u1[:, ::1], i8)")
def _averaged(fine: Grey, samples: int) -> Grey:
    size, share = len(fine) // samples, np.float32(1 / samples**2)
    small, sums = np.empty((size, size), np.uint8), np.empty(len(fine), np.uint16)
    for y in range(size):
        sums[:] = 0
        for down in range(samples):
            row = fine[y * samples + down]
            for x in range(len(row)):
                sums[x] += row[x]
        for x in range(size):
            total = 0
            for across in range(samples):
                total += sums[np.uint64(x * samples + across)]
            small[y, x] = np.rint(np.float32(total) * share)
    return small
