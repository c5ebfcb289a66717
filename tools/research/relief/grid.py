"""The square of points on which a shape's heights are worked out."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.random import Generator

from device.pipeline.arrays import Floats

CROP_MM = 60.0  # the side of an average palm's crop


@dataclass(frozen=True)
class Grid:
    """Millimetres from the crop's middle: u to its right, v to the wrist, heights to the lens."""

    side: float
    size: int

    @property
    def step(self) -> float:
        return self.side / self.size

    @cached_property
    def points(self) -> Floats:
        """u and v, as 2 × size × size."""
        line = (np.arange(self.size) + 0.5) * self.step - self.side / 2
        return np.array(np.meshgrid(line, line), np.float32)

    def along(self, angle: float) -> Floats:
        """Each point's distance from the middle in one direction."""
        u, v = self.points
        return u * np.float32(np.cos(angle)) + v * np.float32(np.sin(angle))

    def blur(self, heights: np.ndarray, mm: float) -> Floats:
        sigma = max(mm / self.step, 0.01)
        return np.asarray(cv2.GaussianBlur(heights.astype(np.float32), (0, 0), sigma), np.float32)

    def noise(self, random: Generator, mm: float) -> Floats:
        """White noise smoothed at σ = `mm`, with a variance of 1."""
        cells = int(np.ceil(2 * self.side / mm))
        white = random.standard_normal((cells + 12, cells + 12), np.float32)
        smooth = cv2.GaussianBlur(white, (0, 0), 2) * 7.1
        x, y = (self.points + self.side / 2) * np.float32(2 / mm) + 5.5
        return np.asarray(cv2.remap(smooth, x, y, cv2.INTER_CUBIC), np.float32)

    def slopes(self, heights: np.ndarray) -> Floats:
        """Along u and along v."""
        return np.array(np.gradient(heights, self.step)[::-1], np.float32)

    def relief(self, heights: np.ndarray) -> float:
        """The RMS slope over the crop, smoothed at 2 mm, once a plane is taken off the slopes."""
        inside = np.abs(self.points).max(axis=0) < CROP_MM / 2
        slopes = np.array([self.blur(slope, 2)[inside] for slope in self.slopes(heights)])
        slopes -= slopes.mean(axis=1, keepdims=True)
        for axis in self.points[:, inside]:
            slopes -= np.outer(slopes @ axis / (axis @ axis), axis)
        return float(np.sqrt(np.square(slopes).sum(axis=0).mean()))


def log_uniform(random: Generator, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def dot(one: Floats, other: Floats) -> Floats:
    """Of two fields of vectors, at each point."""
    return np.einsum("k...,k...->...", one, other)
