"""Seeded synthetic hands. They exercise the plumbing and say nothing about accuracy.

A hand is modelled as a right hand, and mirrored if it is a left one. Positions are in millimetres
from the middle of the palm, as its owner sees it: x runs towards the thumb and y towards the wrist.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from device.pipeline.arrays import Floats, Grey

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

WIDTH, HEIGHT = 640, 480
SCALE = 2.3  # pixels a millimetre: the fingertips stay in the frame at any rotation
PIVOT = (5, -42)  # the point of the hand that lies in the middle of the frame

# Thumb to little finger: root (x, y), degrees from upright, length, radius at the root.
FINGERS = [
    (30, 22, 50, 72, 14.5),
    (30, -38, 14, 79, 10.0),
    (9, -42, 1, 86, 10.0),
    (-12, -39, -12, 81, 9.5),
    (-31, -31, -29, 65, 8.7),
]
OUTLINE = [
    *[(41, -44), (21, -50), (-2, -51), (-23, -45), (-41, -35)],  # under the fingers
    *[(-44, -15), (-46, 12), (-41, 38), (-30, 55), (-30, 75), (-41, 260)],  # down the outer edge
    *[(41, 260), (30, 75), (30, 57), (46, 38), (56, 16), (52, -2), (42, -6), (41, -22)],
]
# The pads of the palm: middle (x, y), radius, height. The negative one is its hollow.
PADS = [(25, 26, 19, 7), (-28, 22, 17, 5), (-2, -2, 18, -4), (20, -35, 12, 2), (-20, -30, 13, 2)]


@dataclass(frozen=True)
class Hand:
    """One hand of an imaginary person. The two hands of a seed share a shape but not their skin."""

    seed: int
    left: bool = False

    def show(self, presentation: int = 0, *, angle: float | None = None) -> Grey:
        """A 640×480 frame. Each presentation has its own pose, light and noise.

        `angle` sets the rotation, in degrees clockwise from fingers upwards.
        """
        random = np.random.default_rng((self.seed, self.left, 2, presentation))
        turn = random.uniform(-25, 25)
        pose = self._pose(turn if angle is None else angle, random)
        cover, creases, relief = self._body(pose, random)
        to_skin = np.array([(1 / DENSITY, 0, -REACH), (0, 1 / DENSITY, -REACH), (0, 0, 1)])
        skin = cv2.warpAffine(self._skin, pose @ to_skin, (WIDTH, HEIGHT), borderValue=1)
        hand = random.uniform(165, 195) * _light(relief, random) * skin * (1 - 0.3 * creases)
        scene = cover * hand + (1 - cover) * random.uniform(12, 28)
        seen = cv2.GaussianBlur(scene, (0, 0), 0.5) + random.normal(0, 1.3, scene.shape)
        return np.clip(np.rint(seen), 0, 255).astype(np.uint8)

    @cached_property
    def _skin(self) -> Floats:
        return _draw_skin(np.random.default_rng((self.seed, self.left, 1)))

    def _pose(self, degrees: float, random: np.random.Generator) -> Points:
        """The affine map from millimetres to the frame."""
        cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        breadth = np.random.default_rng((self.seed, 0, 3)).uniform(0.95, 1.05)
        shape = np.diag((-breadth if self.left else breadth, 1))
        linear = SCALE * random.uniform(0.9, 1.02) * np.array([(cos, -sin), (sin, cos)]) @ shape
        middle = np.array((WIDTH, HEIGHT)) / 2 + random.uniform(-1, 1, 2) * (25, 10)
        return np.column_stack((linear, middle - linear @ PIVOT))

    def _body(self, pose: Points, random: np.random.Generator) -> tuple[Floats, Floats, Floats]:
        """How much of each pixel the hand covers, its fingers' creases, and its height."""
        build = np.random.default_rng((self.seed, 0, 0))
        scale = float(np.hypot(*pose[:, 1]))
        cover, creases = np.zeros((2, HEIGHT, WIDTH), np.uint8)

        def place(points: Points) -> np.ndarray:
            return _fixed_point(points @ pose[:, :2].T + pose[:, 2])

        outline = _round_off(OUTLINE + build.normal(0, 0.6, (len(OUTLINE), 2)))
        cv2.fillPoly(cover, [place(outline)], 255, cv2.LINE_AA, SUBPIXEL_BITS)
        for finger, (x, y, degrees, length, radius) in enumerate(FINGERS):
            along = np.linspace(0, 1, 41)
            bend = 14 if finger == 0 else build.normal(0, 3)
            heading = np.radians(degrees + random.normal(0, 1.2) + bend * (along - 0.5))
            step = length * build.uniform(0.95, 1.03) / len(along)
            spine = (x, y) + step * np.column_stack((np.sin(heading), -np.cos(heading))).cumsum(0)
            joints = (0.66,) if finger == 0 else (0.2, 0.5, 0.77)
            knuckles = sum(0.04 * np.exp(-(((along - joint) / 0.09) ** 2)) for joint in joints)
            radii = radius * (1 - (0.42 if finger == 0 else 0.27) * along + knuckles)
            for middle, size in zip(place(spine), _fixed_point(radii * scale), strict=True):
                cv2.circle(cover, tuple(middle), int(size), 255, -1, cv2.LINE_AA, SUBPIXEL_BITS)
            for joint in joints:
                for at in round(joint * 40) + np.array((0, build.integers(1, 3))):
                    across = radii[at] * np.array((np.cos(heading[at]), np.sin(heading[at])))
                    crease = spine[at] + np.outer((-0.9, 0, 0.9), across)
                    points = [place(crease + build.normal(0, 0.4, (3, 2)))]
                    cv2.polylines(creases, points, False, 255, 1, cv2.LINE_AA, SUBPIXEL_BITS)

        inset = cv2.distanceTransform((cover > 127).astype(np.uint8), cv2.DIST_L2, 5) / scale
        relief = np.sqrt(12**2 - (12 - np.minimum(inset, 12)) ** 2)  # edges round off over 12 mm
        rows, columns = np.ogrid[:HEIGHT, :WIDTH]
        for x, y, radius, height in PADS:
            column, row = pose @ (x, y, 1)
            spread = 2 * (radius * scale) ** 2
            bump = np.exp(-((rows - row) ** 2) / spread) * np.exp(
                -((columns - column) ** 2) / spread
            )
            relief += height * bump
        return _soften(cover / 255, 0.7), _soften(creases / 255, 0.9), _soften(relief * scale, 2)


def _round_off(polygon: Points) -> Points:
    """Cut a polygon's corners until it is smooth (Chaikin's method)."""
    for _ in range(3):
        edges = np.roll(polygon, -1, axis=0) - polygon
        polygon = np.stack((polygon + edges / 4, polygon + edges * 3 / 4), axis=1).reshape(-1, 2)
    return polygon


def _light(relief: Floats, random: np.random.Generator) -> Floats:
    """Matte shading under a lamp somewhere near the camera."""
    down, across = np.gradient(relief)
    x, y = random.uniform(-0.3, 0.3, 2)
    facing = (1 - x * across - y * down) / np.sqrt((1 + across**2 + down**2) * (1 + x**2 + y**2))
    return np.asarray(0.35 + 0.65 * np.maximum(facing, 0), np.float32)


def _soften(image: np.ndarray, sigma: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(image.astype(np.float32), (0, 0), sigma), np.float32)


def _draw_skin(random: np.random.Generator) -> Floats:
    """Lines, wrinkles and mottling, as the share of light that each point reflects, around 1."""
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


def _fixed_point(points: ArrayLike) -> NDArray[np.int32]:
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
    points = _fixed_point((curve + REACH) * DENSITY)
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
