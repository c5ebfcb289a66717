"""Families of palm shapes. Each is built in its own way, so that one can test what others taught.

A family gives heights in millimetres at the points (u, v) of a palm whose thumb is on the left.
"""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np
import trimesh
from numpy.random import Generator
from scipy.interpolate import RBFInterpolator

from device.pipeline.arrays import Floats
from tools.research.relief.grid import Grid
from tools.research.relief.unseen import inflated, lofted

Family = Callable[[Generator, Floats, Floats], np.ndarray]

LIBHAND_RELIEF = 0.4  # by Grid.relief; 0.55 if the crop takes in the edge of the thumb
# For each mesh: its file, the map from its axes to (u, v, height), and the palm's middle there.
MESHES = {
    "libhand": ("libhand.ply", 56 * np.array([[0, 1, 0], [1, 0, 0], [0, 0, -1]]), (7, 6)),
    "webxr": ("webxr-right.glb", 1000 * np.array([[0, 0, 1], [0, 1, 0], [-1, 0, 0]]), (12, -8)),
}
MAP_MM = 300


def families(data: Path) -> dict[str, Family]:
    meshes = {name: partial(_mesh, data / "hand-meshes", name) for name in MESHES}
    modelled = (mounds, muscles, landmarks, lofted, inflated)
    return {**{family.__name__: family for family in modelled}, **meshes}


def palm(random: Generator, grid: Grid, family: Family, relief: float, variety: float) -> Floats:
    """A shape of a family with `relief` times LibHand's, placed and distorted by chance.

    `variety` is 1 for the differences expected between people, and more to go beyond them.
    """
    turn = random.normal(0, 0.12 * variety)
    size = np.exp(random.normal(0, 0.1 * variety) + random.normal(0, 0.05 * variety, 2))
    shift = random.normal(0, 3 * variety, 2)
    u, v = (
        grid.along(turn + axis * np.pi / 2) * float(size[axis])
        + float(shift[axis])
        + grid.noise(random, 14) * variety
        for axis in (0, 1)
    )
    heights = family(random, u, v)
    lumps = grid.noise(random, random.uniform(5, 12))
    share = random.uniform(0, 0.3 * variety)
    heights = heights / grid.relief(heights) + share * lumps / grid.relief(lumps)
    return (heights * relief * LIBHAND_RELIEF / np.hypot(1, share)).astype(np.float32)


def mounds(random: Generator, u: Floats, v: Floats) -> np.ndarray:
    """Bell-shaped mounds round a hollow, in any proportions."""
    between = random.uniform

    def mound(at_u: float, at_v: float, wide: float, long: float, turn: float = 0) -> np.ndarray:
        cos, sin = float(np.cos(turn)), float(np.sin(turn))
        x, y = u - at_u, v - at_v
        return np.exp(-(((x * cos + y * sin) / wide) ** 2 + ((y * cos - x * sin) / long) ** 2) / 2)

    thenar = between(-36, -15), between(6, 32), between(8, 19), between(11, 27), between(-0.7, 0.3)
    outer = between(17, 35), between(2, 28), between(6, 15), between(12, 30), between(-0.2, 0.3)
    hollow = between(-5, 6), between(-9, 8), between(9, 22), between(9, 24), between(-1, 1)
    heights = between(2, 10) * mound(*thenar) + between(1, 7) * mound(*outer)
    heights -= max(between(-2, 8), 0) * mound(*hollow)
    rise, level, long = max(between(-0.5, 4.5), 0), between(-38, -21), between(4.5, 11)
    if pads := int(random.choice([0, 0, 3, 4])):
        gap, arch = between(50, 76) / pads, between(0, 0.01)
        for at_u in ((np.arange(pads) - (pads - 1) / 2) * gap).tolist():
            pad = mound(at_u, level + arch * at_u**2, gap * between(0.3, 0.5), long)
            heights += rise * between(0.6, 1.2) * pad
    else:
        heights += rise * mound(between(-6, 6), level, between(18, 60), long, between(-0.1, 0.25))
    if random.random() < 0.3:  # the heel
        heights += between(0, 4) * mound(0, between(30, 44), between(15, 30), between(7, 13))
    if random.random() < 0.4:  # the hand's edges fall away
        edge = np.clip((np.abs(u) - between(18, 32)) / 20, 0, 1.2)
        heights -= between(2, 10) * edge**2
    return heights


def muscles(random: Generator, u: Floats, v: Floats) -> np.ndarray:
    """Rounded bellies along the bones, over a cupped base, with a furrow where two meet."""
    between = random.uniform
    power, softness = between(0.8, 2.2), between(0.5, 2.0)

    def belly(start: tuple, end: tuple, radius: float, rise: float) -> np.ndarray:
        (x, y), (far_x, far_y) = random.normal((start, end), 3.0).tolist()
        dx, dy = far_x - x, far_y - y
        share = np.clip(((u - x) * dx + (v - y) * dy) / (dx * dx + dy * dy), 0, 1)
        away = ((u - x - share * dx) ** 2 + (v - y - share * dy) ** 2) / radius**2
        return rise * np.maximum(1 - away, 0) ** power * (1 - 0.8 * (share - 0.5) ** 2)

    bellies = [
        belly((-18, 32), (-36, 6), between(18, 30), between(5, 14)),
        belly((22, 34), (32, -6), between(15, 25), between(3, 8)),
        belly((-26, -32), (30, -25), between(11, 20), between(1, 5)),
        belly((-14, 42), (16, 42), between(12, 20), between(1, 7)),
    ]
    flesh = softness * np.logaddexp.reduce(np.array(bellies) / softness, axis=0)
    return flesh + between(-0.001, 0.004) * u**2 + between(-0.001, 0.003) * v**2


# u, v, and the least and greatest height, for points that one can find on one's own hand.
LANDMARKS = np.array(
    [
        (0, -2, -3, 0),  # the hollow
        (-13, -12, -1, 1.5),  # between the thumb's crease and the first finger
        (3, 17, 0, 2.5),  # the furrow between the two eminences
        (2, 38, 3, 7),  # the heel
        (-22, 22, 7, 13),  # the top of the thenar
        (-30, 4, 3, 8),
        (-44, 22, 2, 9),
        (-40, -14, -3, 1),  # the thumb's web
        (24, 20, 4, 8),  # the top of the hypothenar
        (26, -2, 2, 5),
        (42, 14, -3, 2),  # the hand's edge
        (42, -18, -3, 1),
        (-22, -28, 2, 5),  # the pads
        (-2, -31, 1.5, 4),
        (19, -25, 2, 5),
        (0, -16, -1, 1),  # the transverse creases
        (-20, -45, -1, 2),  # the roots of the fingers
        (18, -43, -1, 2),
        (-22, 52, -1, 3),  # the wrist
        (22, 52, -1, 3),
    ]
)


def landmarks(random: Generator, u: Floats, v: Floats) -> np.ndarray:
    """A thin plate bent through anatomical landmarks."""
    places = random.normal(LANDMARKS[:, :2], 2.0)
    plate = RBFInterpolator(places, random.uniform(LANDMARKS[:, 2], LANDMARKS[:, 3]), smoothing=20)
    return plate(np.column_stack([u.ravel(), v.ravel()])).reshape(u.shape)


def _mesh(folder: Path, name: str, random: Generator, u: Floats, v: Floats) -> np.ndarray:
    """A mesh's palm, from as sharp as it was modelled to softened by 4 mm."""
    heights = _height_map(folder, name, float(random.choice([1.0, 1.5, 2.5, 4.0])))
    x, y = MAP_MM / 2 + u, MAP_MM / 2 + v
    return cv2.remap(heights, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


@cache
def _height_map(folder: Path, name: str, softening: float) -> Floats:
    if softening:
        sharp = _height_map(folder, name, 0)
        return np.asarray(cv2.GaussianBlur(sharp, (0, 0), softening), np.float32)
    file, axes, middle = MESHES[name]
    mesh = trimesh.load_mesh(folder / file)
    triangles = mesh.triangles @ axes.T - (*middle, 0)
    parts = int(np.ceil(2 * np.percentile(np.ptp(triangles, axis=1).max(axis=1), 99)))
    heights = np.full((MAP_MM, MAP_MM), -np.inf, np.float32)
    for first in range(parts + 1):
        for second in range(parts + 1 - first):
            points = np.array([first, second, parts - first - second]) / parts @ triangles
            column, row = np.rint(points[:, :2] + MAP_MM / 2).astype(int).T
            np.maximum.at(heights, (row, column), points[:, 2])
    # The photograph has its own outline, so the shape is carried on smoothly beyond the mesh's.
    hand = cv2.erode(np.isfinite(heights).astype(np.float32), np.ones((5, 5)))
    known = np.where(hand > 0, heights - heights[MAP_MM // 2, MAP_MM // 2], 0)
    beyond = cv2.GaussianBlur(known, (0, 0), 4) / (cv2.GaussianBlur(hand, (0, 0), 4) + 1e-4)
    return np.where(hand > 0, known, beyond).astype(np.float32)
