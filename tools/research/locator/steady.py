"""Makes the labels of one palm agree, by registering its images on the skin's own creases.

Landmarks wander as the fingers spread. A network taught by them would learn to wander too.
"""

import cv2
import numpy as np

from device.pipeline.arrays import Floats, Grey
from device.pipeline.locate.pose import Pose, chain, corners, view, window

SIZE = 96
WINDOW = window(SIZE, span=1.1)
LEAST_CORRELATION = 0.45  # below this, a fit may have locked on to the wrong creases
FURTHEST_MOVE = 0.2  # of the crop's side; landmarks are never this wrong
STOP = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 25, 1e-3


def steady(images: list[Grey], poses: list[Pose]) -> list[Pose]:
    """Poses that all show the same skin: the mean of what the given ones show."""
    creases = [_creases(image, pose) for image, pose in zip(images, poses, strict=True)]
    anchor = int(np.argmax([sum((one * other).sum() for other in creases) for one in creases]))
    moves = {index: _register(creases[anchor], other) for index, other in enumerate(creases)}
    found = {index: move for index, move in moves.items() if move is not None}
    if not found:
        return poses
    mean = np.mean([cv2.invertAffineTransform(move) for move in found.values()], axis=0)
    return [
        chain(pose, chain(found[index], mean)) if index in found else pose
        for index, pose in enumerate(poses)
    ]


def _creases(image: Grey, pose: Pose) -> Floats:
    pixels = view(image, chain(pose, WINDOW), SIZE, cv2.BORDER_REPLICATE).astype(np.float32)
    detail = cv2.GaussianBlur(pixels, (0, 0), 1.0) - cv2.GaussianBlur(pixels, (0, 0), 4.0)
    return np.tanh(detail / (3 * np.median(np.abs(detail)) + 1e-3))


def _register(anchor: Floats, other: Floats) -> Pose | None:
    """From the anchor's palm coordinates to the other's."""
    margin = SIZE // 8
    fits = cv2.matchTemplate(other, anchor[margin:-margin, margin:-margin], cv2.TM_CCOEFF_NORMED)
    x, y = cv2.minMaxLoc(fits)[3]
    start = np.array([[1, 0, x - margin], [0, 1, y - margin]], np.float32)
    try:
        correlation, warp = cv2.findTransformECC(anchor, other, start, cv2.MOTION_AFFINE, STOP)
    except cv2.error:  # it diverged
        return None
    move = chain(
        chain(WINDOW, warp.astype(np.float64)), np.asarray(cv2.invertAffineTransform(WINDOW))
    )
    furthest = np.abs(corners(move) - corners(np.eye(2, 3))).max()
    return move if correlation > LEAST_CORRELATION and furthest < FURTHEST_MOVE else None
