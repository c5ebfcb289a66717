"""One random training example for each of the two networks: an image, and what to answer."""

import cv2
import numpy as np
from numpy.random import Generator

from device.pipeline.arrays import Grey
from device.pipeline.locate import find, refine
from device.pipeline.locate.pose import Pose, chain, upright
from tools.research.locator.augment import draw, draw_nothing
from tools.research.locator.label import Labelled
from tools.research.scenes.compose import tilt, turn

Example = tuple[Grey, list[np.ndarray]]
MASK = refine.PATCH // 4


def finder_example(hand: Labelled, random: Generator) -> Example:
    """The answer is the palm's centre, direction and log size, and whether there is one."""
    size = find.FINER[0]
    side = np.exp(random.triangular(np.log(7), np.log(26), np.log(85)))
    angle = random.uniform(0, 2 * np.pi)
    down = np.array([np.cos(angle), np.sin(angle)])
    margin = min(0.4 * side, 25) * random.uniform(0, 1.5)
    centre = random.uniform(margin, size - margin, 2)
    present = random.random() < 0.8
    if present:
        image, _ = draw(hand, chain(upright(centre, down * side), _tilted(random)), size, random)
    else:
        image = draw_nothing(size, random)
    if random.random() < 0.2:  # the padding of a frame of another shape
        axis = random.integers(2)
        edge = max(int(centre[axis] + side / 2), size - random.integers(1, 24))
        (image if axis else image.T)[edge:] = 0
    answer = np.array([*centre, *down, np.log(side / find.USUAL_SIDE), present])
    return find.prepare(image), [answer]


def refiner_example(hand: Labelled, random: Generator) -> Example:
    """The answers are the correction and whether there is a palm to correct to, and the skin."""
    size, kind = refine.PATCH, random.random()
    error = 0.05 if random.random() < 0.6 else 0.2  # a second look, or a first
    angle, scale, *offset = random.normal(0, error, 4) * (1.6, 0.8, 1, 1)
    if kind < 0.03:  # the wrong way round
        angle = random.uniform(0.6, 1.4) * np.pi
    elif kind < 0.06:  # fingers, forearm, or what is beside the hand
        angle, offset = random.uniform(0, 2 * np.pi), turn(random.uniform(0, 7))[0, :2] * 1.4
    wrong = turn(angle, np.exp(scale))[:2]
    wrong[:, 2] = offset
    correction = chain(wrong, _tilted(random))
    pose = chain(np.asarray(cv2.invertAffineTransform(refine.WINDOW)), correction)
    if kind < 0.7:
        image, skin = draw(hand, pose, size, random)
    else:
        image, skin = draw_nothing(size, random), np.zeros((size, size), "f4")
    rows, columns = np.indices(image.shape)
    edges = (0.55, 0.33, 0.09, 0.03) if kind < 0.7 else (0.4, 0.25, 0.2, 0.15)  # of the frame
    for _ in range(random.choice(4, p=edges)):
        across, down = turn(random.uniform(0, 2 * np.pi))[0, :2]
        beyond = (columns - pose[0, 2]) * across + (rows - pose[1, 2]) * down
        outside = beyond > size * random.triangular(0.02, 0.35, 0.5)
        image[outside] = skin[outside] = 0
    answer = np.array([*(correction - refine.STILL).ravel(), 0.06 <= kind < 0.7])
    mask = cv2.resize(skin, (MASK, MASK), interpolation=cv2.INTER_AREA)
    return refine.expose(image), [answer, mask[None]]


def _tilted(random: Generator) -> Pose:
    """Foreshortening at the same mean size. Steep tilts are there to be recognised as such."""
    angle = np.radians(random.uniform(0, 35) if random.random() < 0.88 else random.uniform(35, 65))
    return tilt(angle, random.uniform(0, np.pi))[:2] * 2 / (1 + np.cos(angle))
