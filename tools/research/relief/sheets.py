"""The shapes that a print can be given, as heights in millimetres.

Paper does not stretch, so it is straight in one direction everywhere but at its creases. Some of
these shapes go further than that, as damp or much-handled paper does.
"""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator
from scipy.interpolate import LinearNDInterpolator
from scipy.spatial import KDTree

from device.pipeline.arrays import Floats
from tools.research.relief.grid import Grid, log_uniform

Sheet = Callable[[Generator, Grid], np.ndarray]


def flat(random: Generator, grid: Grid) -> np.ndarray:
    """With the faint waves of any real sheet."""
    mm = random.uniform(8, 25)
    return grid.noise(random, mm) * mm * random.uniform(0, 0.012)


def bent(random: Generator, grid: Grid) -> np.ndarray:
    """A cylinder, wave or cone about any axis, and a little cupped or saddled across it."""
    angle = _angle(random)
    across, along = grid.along(angle) - random.normal(0, 10), grid.along(angle + np.pi / 2)
    curvature = _sign(random) / log_uniform(random, 40, 400)
    match random.integers(4):
        case 0:
            heights = (1 - np.sqrt(np.maximum(1 - (across * curvature) ** 2, 0.2))) / curvature
        case 1:
            heights = curvature * across**2 / 2
        case 2:
            length = random.uniform(7, 35)
            heights = curvature * length**2 * np.sin(across / length + random.uniform(0, 7))
        case _:
            apex = random.uniform(45, 120)
            heights = curvature * apex * np.hypot(across, along - apex)
    cup = curvature * random.normal(0, 0.25) * (random.random() < 0.5)
    return heights + cup * along**2 / 2 + flat(random, grid)


def folded(random: Generator, grid: Grid) -> np.ndarray:
    """Up to four folds across the palm, or a fan of them from one point, sharp or rounded."""
    heights = bent(random, grid) * random.uniform(0, 1) ** 3
    rounding, angle = log_uniform(random, 0.2, 3), _angle(random)
    if random.random() < 0.15:
        u, v = grid.points - random.normal(0, 10, (2, 1, 1))
        rays = np.sort(random.uniform(-np.pi, np.pi, random.integers(3, 7)))
        rises = random.normal(random.normal(0, 0.1), 0.1, len(rays))
        fan = np.hypot(u, v) * np.interp(np.arctan2(v, u), rays, rises, period=2 * np.pi)
        return heights + grid.blur(fan, rounding)
    steepness, square = log_uniform(random, 0.03, 0.45), random.random() < 0.5
    for _ in range(random.choice([1, 1, 2, 2, 3, 4])):
        angle = angle + np.pi / 2 * random.choice([0, 1, 1]) if square else _angle(random)
        away = grid.along(angle) - random.normal(0, 12)
        slope = _sign(random, 0.6) * steepness * random.uniform(0.4, 1)
        reach = log_uniform(random, 6, 40) if random.random() < 0.3 else 1e4  # pressed flat again
        heights = heights + slope * reach * np.tanh(np.hypot(away, rounding) / reach)
    return heights


def creases(random: Generator, grid: Grid) -> np.ndarray:
    """Many straight creases, which run right across or fade out."""
    heights = np.zeros((grid.size, grid.size), np.float32)
    reach, length = log_uniform(random, 3, 100), log_uniform(random, 12, 200)
    for _ in range(round(log_uniform(random, 5, 30) * grid.side / 60)):
        angle, (at, middle) = random.uniform(0, np.pi), random.uniform(-0.6, 0.6, 2) * grid.side
        ridge = np.exp(np.abs(grid.along(angle) - float(at)) / -reach)
        fade = np.exp(-(((grid.along(angle + np.pi / 2) - float(middle)) / length) ** 2))
        heights += random.normal() * ridge * fade
    return heights


def facets(random: Generator, grid: Grid) -> np.ndarray:
    """Flat triangles between points at random heights."""
    corners = _scatter(random, grid, log_uniform(random, 7, 28))
    surface = LinearNDInterpolator(corners, random.normal(size=len(corners)), fill_value=0)
    return surface(*grid.points)


def cells(random: Generator, grid: Grid) -> np.ndarray:
    """A network of ridges or valleys, from the distances to scattered points."""
    tree = KDTree(_scatter(random, grid, log_uniform(random, 9, 30)))
    first, second = tree.query(grid.points.transpose(1, 2, 0), 2)[0].transpose(2, 0, 1)
    return _sign(random) * (first if random.random() < 0.5 else second - first)


def ridges(random: Generator, grid: Grid) -> np.ndarray:
    """Winding creases at up to three scales."""
    mm = log_uniform(random, 4, 16)
    scales = [mm / 2**octave for octave in range(random.integers(1, 4))]
    return np.sum([_sign(random) * mm * np.abs(grid.noise(random, mm)) for mm in scales], axis=0)


def lumps(random: Generator, grid: Grid) -> np.ndarray:
    """Smooth bumps with no creases at all. Paper can hardly do this, so it is the hardest case."""
    mm = log_uniform(random, 2.5, 10)
    return grid.noise(random, mm) + random.uniform(0, 0.3) * grid.noise(random, mm / 2)


def waves(random: Generator, grid: Grid) -> np.ndarray:
    """Smooth bumps as wide as a palm's mounds, which only their places tell from them."""
    return grid.noise(random, random.uniform(7, 14))


def dents(random: Generator, grid: Grid) -> np.ndarray:
    """Overlapping pyramids pushed in from either side, as a fist leaves them."""
    heights = np.zeros((grid.size, grid.size), np.float32)
    gap = log_uniform(random, 12, 30)
    for centre in _scatter(random, grid, gap):
        sides = random.integers(3, 6)
        angles = (np.arange(sides) + random.uniform(-0.3, 0.3, sides)) * 2 * np.pi / sides
        angles += random.uniform(0, 7)
        faces = np.column_stack([np.cos(angles), np.sin(angles)]) * random.uniform(0.6, 1.4)
        away = np.tensordot(faces, grid.points - centre[:, None, None], 1).max(axis=0)
        heights += random.normal() * np.maximum(gap * random.uniform(0.5, 1.1) - away, 0)
    return heights


CRUMPLES: dict[str, Sheet] = {
    kind.__name__: kind for kind in (creases, facets, cells, ridges, lumps, waves, dents)
}


def crumpled(random: Generator, grid: Grid, kind: Sheet) -> np.ndarray:
    """From nearly smoothed out to as uneven as a palm."""
    heights = grid.blur(kind(random, grid), log_uniform(random, 0.3, 2.0))
    heights *= log_uniform(random, 0.025, 0.25) / max(grid.relief(heights), 1e-6)
    return heights + bent(random, grid) * random.uniform(0, 1) ** 3


def cut_out(random: Generator, grid: Grid, least_mm: float, most_mm: float) -> Floats:
    """1 where a rectangle or oval cut from a print covers the hand, and 0 round it."""
    turn, power = random.normal(0, 0.1), random.choice([2.5, 4, 20])
    u, v = (
        np.abs(grid.along(turn + axis) - random.normal(0, 2)) / random.uniform(least_mm, most_mm)
        for axis in (0, np.pi / 2)
    )
    inside = (2 * u) ** power + (2 * v) ** power < 1
    return np.asarray(cv2.GaussianBlur(inside.astype(np.float32), (3, 3), 0.5), np.float32)


def _scatter(random: Generator, grid: Grid, gap: float) -> np.ndarray:
    side = grid.side + 2 * gap
    return random.uniform(-side / 2, side / 2, (round((side / gap) ** 2), 2))


def _angle(random: Generator) -> float:
    """People bend and fold along a sheet's edges more often than not."""
    if random.random() < 0.5:
        return random.uniform(0, np.pi)
    return float(random.integers(2) * np.pi / 2 + random.normal(0, 0.12))


def _sign(random: Generator, hollow: float = 0.5) -> int:
    return 1 if random.random() < hollow else -1
