"""The best smooth path through the ridges, in the corridor where anatomy puts one line.

A threshold breaks a line in different places in every image. A best path bridges the faint parts
and starts and ends at the same stations each time.
"""

import numpy as np

from device.pipeline.arrays import Floats, Mask
from device.pipeline.kernel import kernel
from device.pipeline.lanes import LANES, each, greater, load, store
from device.pipeline.lines.curve import POINTS
from device.pipeline.lines.ridges import sample, template

STEPS, LOOKS = 20, 3  # a path is 20 straight steps, and the filter is read 3 times along each
STRAY, SWERVE = 30, 5  # most pixels off the guide, and most pixels sideways in one step
OFFSETS, SLOPES = 2 * STRAY + 1, 2 * SWERVE + 1
# What a step pays, per square pixel, for lying off the guide, for crossing its direction and for
# changing its own. A step on a clear crease earns about 1. Chosen for the same trace in both
# capture sessions, also in crops cut differently. Halving or doubling one changes little.
OFF_GUIDE, ASKEW, BEND = 0.0005, 0.05, 0.1
SATURATION = 0.4  # r counts as r / (1 + 0.4 |r|), so that a long line beats a short dark blot
STIFFNESS = 20  # smooths the steps' corners away, and leaves bends longer than about 20 pixels
_BARRED = np.float32(-1e9)
_WIDTH = 4 * LANES  # OFFSETS, and a few barred ones to fill the vectors
_ROW = _WIDTH + 2 * SWERVE
_ASIDE = np.arange(_WIDTH) - STRAY
_PLACES = np.where(_ASIDE <= STRAY, -OFF_GUIDE * _ASIDE**2, _BARRED).astype(np.float32)


def _smoother() -> np.ndarray:
    """The matrix from a path's corners to POINTS smooth offsets. It keeps parabolas as they are."""
    corners, points = np.linspace(0, 1, STEPS + 1), np.linspace(0, 1, POINTS)
    joined = np.array([np.interp(points, corners, one) for one in np.eye(STEPS + 1)]).T
    jerk = np.diff(np.eye(POINTS), 3, axis=0)
    return np.linalg.solve(np.eye(POINTS) + STIFFNESS * jerk.T @ jerk, joined)


_SMOOTHER = _smoother()


class Corridor:
    """The band around a guide: the parabola through a typical line's start, middle and end."""

    def __init__(self, guide: Floats) -> None:
        parabola = np.polyfit([0, 0.5, 1], guide, 2)
        chord = guide[2] - guide[0]
        self._sideways = (np.array([-chord[1], chord[0]]) / np.hypot(*chord)).astype(np.float32)

        def at(shares: np.ndarray) -> np.ndarray:
            return np.vander(shares, 3) @ parabola

        def fanned(vectors: np.ndarray, most: int, count: int) -> Floats:
            aside = np.arange(-most, count - most)[:, None] * self._sideways
            return np.ascontiguousarray(vectors[:, None] + aside, np.float32)

        self._guide = at(np.linspace(0, 1, POINTS))
        looks = at((np.arange(STEPS * LOOKS) + 0.5) / (STEPS * LOOKS))
        self._looks = fanned(looks, STRAY + SWERVE, _ROW)
        self._templates = template(
            fanned(np.diff(at(np.linspace(0, 1, STEPS + 1)), axis=0), SWERVE, SLOPES)
        )

    def follow(self, hessian: Floats, usable: Mask) -> tuple[float, Floats]:
        """The best path's score, and its POINTS points."""
        scores = _score_paths(sample(hessian, self._looks, usable), self._templates)
        return _walk_back(scores, self._guide, self._sideways)


@kernel("f4[:, :, ::1](f4[:, :, ::1], f4[:, :, ::1])", fastmath=True)
def _score_paths(strip: Floats, templates: Floats) -> Floats:
    """The best score of a path after each step, by its last slope and its offset plus SWERVE."""
    scores = np.full((STEPS + 1, SLOPES, _ROW), _BARRED, np.float32)
    scores[0, :, SWERVE : SWERVE + OFFSETS] = 0
    plane = STEPS * LOOKS * _ROW
    for step in range(STEPS):
        for slope in range(SLOPES):
            aside = slope - SWERVE
            for v in range(0, _WIDTH, LANES):
                now = each(_BARRED)
                for previous in range(max(slope - 2, 0), min(slope + 3, SLOPES)):
                    before = load(scores, (step * SLOPES + previous) * _ROW + SWERVE - aside + v)
                    price = BEND * (slope - previous) ** 2 + ASKEW * aside**2
                    now = greater(now, before - each(price))
                for look in range(LOOKS):
                    first = SWERVE - round(aside * (1 - (look + 0.5) / LOOKS))
                    at, r = (step * LOOKS + look) * _ROW + first + v, each(0.0)
                    for k in range(3):
                        r = r + each(templates[step, slope, k]) * load(strip, k * plane + at)
                    size = greater(r, each(0.0) - r)
                    now = now + r / (each(float(LOOKS)) + each(LOOKS * SATURATION) * size)
                at = ((step + 1) * SLOPES + slope) * _ROW + SWERVE + v
                store(scores, at, now + load(_PLACES, v))
    return scores


@kernel("Tuple((f8, f4[:, ::1]))(f4[:, :, ::1], f8[:, ::1], f4[::1])")
def _walk_back(scores: Floats, guide: np.ndarray, sideways: np.ndarray) -> tuple[float, Floats]:
    """The best path's score, and its points."""
    offsets = np.zeros(POINTS)
    slope, v = divmod(int(np.argmax(scores[STEPS])), _ROW)
    total = scores[STEPS, slope, v]
    for step in range(STEPS, -1, -1):
        for point in range(POINTS):
            offsets[point] += _SMOOTHER[point, step] * (v - SWERVE - STRAY)
        if step > 0:
            v -= slope - SWERVE
            best, chosen = -np.inf, slope
            for previous in range(max(slope - 2, 0), min(slope + 3, SLOPES)):
                score = scores[step - 1, previous, v] - BEND * (slope - previous) ** 2
                if score > best:
                    best, chosen = score, previous
            slope = chosen
    points = np.empty((POINTS, 2), np.float32)
    for point in range(POINTS):
        for axis in range(2):
            points[point, axis] = guide[point, axis] + offsets[point] * sideways[axis]
    return total, points
