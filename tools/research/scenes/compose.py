"""A cut-out hand, turned, tilted, scaled and relit in front of a background that is new to it."""

import cv2
import numpy as np
from numpy.random import Generator

from device.pipeline.arrays import Grey
from tools.research.scenes.backgrounds import unseen_background
from tools.research.scenes.cutout import HEIGHT, WIDTH, Cutout

DISTANCE = 700  # from lens to hand, in pixels of the cut-out: a lens about 50° wide


def shift(x: float, y: float) -> np.ndarray:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], np.float64)


def turn(angle: float, scale: float = 1.0) -> np.ndarray:
    cos, sin = scale * np.cos(angle), scale * np.sin(angle)
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])


def tilt(angle: float, axis: float, distance: float = DISTANCE) -> np.ndarray:
    """How a flat thing at the origin looks once tipped about an axis in its own plane."""
    tipped = np.array([[1, 0, 0], [0, np.cos(angle), 0], [0, np.sin(angle) / distance, 1]])
    return turn(axis) @ tipped @ turn(-axis)


def light(random: Generator, width: int, height: int, unevenness: float) -> np.ndarray:
    """A smooth field of gains around 1."""
    coarse = np.exp(random.uniform(-unevenness, unevenness, (3, 3))).astype(np.float32)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def busy_scene(hand: Cutout, random: Generator) -> tuple[Grey, np.ndarray]:
    """The frame, and the homography that took the cut-out into it."""
    moments = cv2.moments(hand.skin)
    centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    place = np.array([WIDTH, HEIGHT]) / 2 + random.uniform(-40, 40, 2)
    pose = (
        shift(*place)
        @ turn(random.uniform(0, 2 * np.pi), random.uniform(0.6, 1.4))
        @ tilt(np.radians(random.uniform(0, 30)), random.uniform(0, np.pi))
        @ shift(*-centre)
    )
    size = WIDTH, HEIGHT
    pixels = cv2.warpPerspective(hand.pixels, pose, size, borderMode=cv2.BORDER_REPLICATE)
    cover = cv2.GaussianBlur(cv2.warpPerspective(hand.hand, pose, size), (3, 3), 0) / np.float32(
        255
    )
    relit = (pixels / np.float32(255)) ** random.uniform(0.7, 1.5) * light(random, *size, 0.25)
    relit *= 255 * random.uniform(0.45, 1.0)
    scene = cover * relit + (1 - cover) * unseen_background(random, *size)
    return _photographed(scene, random), pose


def empty_scene(random: Generator) -> Grey:
    behind = unseen_background(random, WIDTH, HEIGHT)
    lit = behind * light(random, WIDTH, HEIGHT, 0.25) * random.uniform(0.5, 1.2)
    return _photographed(lit, random)


def _photographed(scene: np.ndarray, random: Generator) -> Grey:
    noise = 1.5 * random.standard_normal(scene.shape, np.float32)
    return np.asarray((scene + noise).round().clip(0, 255), np.uint8)
