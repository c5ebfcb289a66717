"""The skin of a synthetic right palm: its lines, wrinkles and mottling.

Positions are in millimetres from the middle of the palm, as its owner sees it: x runs towards
the thumb and y towards the wrist.
"""

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from device.pipeline.arrays import Floats

Points = NDArray[np.float64]

REACH = 80  # millimetres of skin drawn on each side of the middle
DENSITY = 4  # pixels a millimetre: twice what a frame shows
SIDE = 2 * REACH * DENSITY
SUBPIXEL_BITS = 4

HEART_LINE = [(-44, -19), (-20, -18), (4, -21), (19, -37)]
HEAD_LINE = [(42, -17), (18, -15), (-6, -5), (-28, 10)]
LIFE_LINE = [(42, -15), (12, -8), (-3, 18), (3, 47)]
FATE_LINE = [(-5, 44), (-8, 24), (-4, 2), (-1, -20)]
THUMB_CREASE = [(43, -1), (38, 8), (40, 18), (47, 26)]
WRIST_CREASES = [[(-32, y), (-10, y - 4), (10, y - 4), (32, y + 1)] for y in (56, 63)]


def draw_skin(random: np.random.Generator) -> Floats:
    """The share of light that each point reflects, around 1."""
    principal, wrinkles, fine = np.zeros((3, SIDE, SIDE), np.uint8)
    for line in (HEART_LINE, HEAD_LINE, LIFE_LINE):
        curve = _bezier(line + random.normal(0, 3.2, (4, 2)))
        _stroke(principal, _waver(curve, random), 255, 5)
        for fork in curve[random.integers(4, len(curve) - 4, 5)]:
            _stroke(wrinkles, _wrinkle(fork, random.uniform(5, 14), random), 220, 3)
    for line in (FATE_LINE, THUMB_CREASE, *WRIST_CREASES):
        curve = _bezier(line + random.normal(0, 1.8, (4, 2)))
        _stroke(wrinkles, _waver(curve, random), random.uniform(150, 255), 4)
    for layer, count, longest, width in ((wrinkles, 150, 26, 3), (fine, 900, 11, 2)):
        for middle in random.uniform(-55, 55, (count, 2)):
            curve = _wrinkle(middle, random.uniform(longest / 3, longest), random)
            _stroke(layer, curve, random.uniform(70, 255), width)

    skin = 1 + sum(
        depth * _mottle(grain, random) for grain, depth in ((9, 0.02), (2.2, 0.018), (0.7, 0.016))
    )
    for layer, softness, depth in (
        (principal, 0.45, 0.46),
        (wrinkles, 0.3, 0.2),
        (fine, 0.25, 0.1),
    ):
        skin *= 1 - depth * cv2.GaussianBlur(layer / np.float32(255), (0, 0), softness * DENSITY)
    return np.asarray(skin, np.float32)


def fixed_point(points: ArrayLike) -> NDArray[np.int32]:
    """Positions as OpenCV's drawing functions take them with `shift=SUBPIXEL_BITS`."""
    return np.rint(np.asarray(points) * 2**SUBPIXEL_BITS).astype(np.int32)


def _bezier(controls: Points) -> Points:
    t = np.linspace(0, 1, 33)[:, None]
    a, b, c, d = controls
    return (1 - t) ** 3 * a + 3 * t * (1 - t) ** 2 * b + 3 * t**2 * (1 - t) * c + t**3 * d


def _waver(curve: Points, random: np.random.Generator) -> Points:
    return curve + random.normal(0, 0.16, curve.shape).cumsum(axis=0)


def _wrinkle(middle: Points, length: float, random: np.random.Generator) -> Points:
    angle = random.uniform(0, np.pi)
    straight = np.outer(np.linspace(-length, length, 4) / 2, (np.cos(angle), np.sin(angle)))
    return _bezier(middle + straight + random.normal(0, length / 14, (4, 2)))[::4]


def _stroke(layer: NDArray[np.uint8], curve: Points, strength: float, width: int) -> None:
    """Draw a crease that is widest in its first half and fades towards its end."""
    points = fixed_point((curve + REACH) * DENSITY)
    for share, part, thinner in ((1, 0.6, 2), (0.85, 0.85, 1), (0.6, 1, 0)):
        stretch = points[: max(2, round(share * len(points)))]
        thickness = max(1, width - 1 - thinner)
        cv2.polylines(
            layer, [stretch], False, strength * part, thickness, cv2.LINE_AA, SUBPIXEL_BITS
        )


def _mottle(grain: float, random: np.random.Generator) -> Floats:
    """Smooth noise of unit strength, in blotches about `grain` millimetres across."""
    cells = round(2 * REACH / grain)
    noise = random.standard_normal((cells, cells), np.float32)
    return np.asarray(cv2.resize(noise, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC), np.float32)
