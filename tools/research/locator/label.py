"""Model-labelled palms: MediaPipe's full landmark network, on the colour photographs."""

from dataclasses import dataclass

import cv2
import numpy as np

from device.pipeline.arrays import Grey
from device.pipeline.locate.network import Network
from device.pipeline.locate.pose import Pose, chain, upright, view, window
from tools.research.datasets import COEP, PalmFolder
from tools.research.locator.steady import steady
from tools.research.scenes.cutout import Cutout, cut_out, read_colour

WRIST, KNUCKLES = 0, [5, 9, 13, 17]  # among MediaPipe's 21 landmarks; index finger first
INPUT = 224
# The crop's side, over the geometric mean of the palm's length and the span between its outer
# finger valleys. With its top on the knuckles, this puts the mean lines where Tongji's crops do.
SIDE = 0.92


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
    halve = np.array([[0.5, 0, -0.25], [0, 0.5, -0.25]])
    examples = []
    for cutout, pose in zip(cutouts, steadied, strict=True):
        layers = np.dstack([cutout.pixels, cutout.hand, cutout.skin])
        half = cv2.resize(layers, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        examples.append(Labelled(palm, np.asarray(half, np.uint8), chain(halve, pose)))
    return examples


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
