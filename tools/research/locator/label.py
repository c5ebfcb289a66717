"""Model-labelled palms: MediaPipe's full landmark network, on the colour photographs."""

from dataclasses import dataclass

import cv2
import numpy as np

from device.pipeline.arrays import Floats, Grey
from device.pipeline.locate.network import Network
from device.pipeline.locate.pose import Pose, chain, corners, upright, view, window
from tools.research.datasets import COEP, PalmFolder
from tools.research.scenes.cutout import Cutout, cut_out, read_colour

WRIST, KNUCKLES = 0, [5, 9, 13, 17]  # among MediaPipe's 21 landmarks; index finger first
INPUT = 224
# The crop's side, over the geometric mean of the palm's length and the span between its outer
# finger valleys. With its top on the knuckles, this puts the mean lines where Tongji's crops do.
SIDE = 0.92

SIZE = 96
WINDOW = window(SIZE, span=1.1)
LEAST_CORRELATION = 0.45  # below this, a fit may have locked on to the wrong creases
FURTHEST_MOVE = 0.2  # of the crop's side; landmarks are never this wrong
STOP = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 25, 1e-3


@dataclass(frozen=True)
class Labelled:
    palm: PalmFolder
    layers: Grey  # grey, hand and skin, at half the cut-out's size
    pose: Pose  # in those pixels


def label(palm: PalmFolder, landmarks: Network) -> list[Labelled]:
    colours = [read_colour(path) for path in palm.images]
    cutouts = [cut_out(colour) for colour in colours]
    down = np.array((1.0, 0.0) if palm.dataset == COEP else (0.0, -1.0))  # as each set was taken
    poses = [
        palm_pose(_landmarks(landmarks, colour, cutout, down))
        for colour, cutout in zip(colours, cutouts, strict=True)
    ]
    return labelled(palm, cutouts, poses)


def labelled(palm: PalmFolder, cutouts: list[Cutout], poses: list[Pose]) -> list[Labelled]:
    steadied = steady([cutout.pixels for cutout in cutouts], poses)
    return [halved(palm, cutout, pose) for cutout, pose in zip(cutouts, steadied, strict=True)]


def halved(palm: PalmFolder, cutout: Cutout, pose: Pose) -> Labelled:
    halve = np.array([[0.5, 0, -0.25], [0, 0.5, -0.25]])
    layers = np.dstack([cutout.pixels, cutout.hand, cutout.skin])
    half = cv2.resize(layers, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return Labelled(palm, np.asarray(half, np.uint8), chain(halve, pose))


def palm_pose(points: np.ndarray) -> Pose:
    index, middle, ring, little = points[KNUCKLES]
    top = points[KNUCKLES].mean(axis=0)
    across, along = (ring + little - index - middle) / 2, points[WRIST] - top
    width, length = np.hypot(*across), np.hypot(*along)
    square = np.array([-across[1], across[0]]) / width
    down = square * np.sign(square @ along) + along / length
    down *= SIDE * np.sqrt(width * length) / np.hypot(*down)
    return upright(top + down / 2, down)


def _landmarks(network: Network, colour: Grey, cutout: Cutout, down: np.ndarray) -> np.ndarray:
    """Start from the silhouette, then frame the hand as the network expects, and also mirrored."""
    points = np.argwhere(cutout.skin[::4, ::4])[:, ::-1] * 4.0
    points = _look(network, colour, _framing(points, down, margin=1.3))
    framing = _framing(points, points[WRIST] - points[KNUCKLES[1]], margin=1.45)
    return (_look(network, colour, framing) + _look(network, colour, framing * (-1, 1, 1))) / 2


def _framing(points: np.ndarray, down: np.ndarray, margin: float) -> Pose:
    axes = upright(np.zeros(2), down / np.hypot(*down))[:, :2]
    turned = points @ axes
    centre = axes @ (turned.min(axis=0) + turned.max(axis=0)) / 2
    return upright(centre, axes[:, 1] * np.ptp(turned, axis=0).max() * margin)


def _look(network: Network, colour: Grey, framing: Pose) -> np.ndarray:
    to_image = chain(framing, window(INPUT))
    (points,) = network(view(colour, to_image, INPUT).transpose(2, 0, 1))
    return (points.reshape(21, 3)[:, :2] - 0.5) @ to_image[:, :2].T + to_image[:, 2]


def steady(images: list[Grey], poses: list[Pose]) -> list[Pose]:
    """Makes one palm's labels agree, by registering its images on the skin's creases.

    Landmarks wander as the fingers spread, and a network trained on them would wander too.
    """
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
