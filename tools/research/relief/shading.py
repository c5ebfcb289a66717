"""How a scene's surface answers to each quarter of the ring.

The examples that the network is fitted on are shaded by other code and other formulas. Each
quarter is an arc of LEDs, matt surfaces follow Oren and Nayar, and highlights follow GGX.
"""

from dataclasses import dataclass

import numpy as np

from device.capture.relief.frames import DIRECTIONS
from device.pipeline.arrays import Floats
from tools.research.relief.grid import dot

RING_MM = 40.0
ARC = (-0.52, 0.0, 0.52)  # radians from a quarter's middle to each of its LEDs


@dataclass(frozen=True)
class Material:
    roughness: float  # of the matt part, in radians
    sheen: float  # the share of light that the surface mirrors when faced squarely
    spread: float  # of the highlight: GGX's α


def shade(points: Floats, material: Material) -> dict[str, Floats]:
    """For each quarter, the matt and the mirrored light that a white surface returns.

    `points` is 3 × rows × columns, in millimetres: x and y as in the image, z away from the lens.
    """
    along_rows, along_columns = np.gradient(points, axis=(1, 2))
    normal = np.cross(along_rows, along_columns, axis=0)
    normal /= np.linalg.norm(normal, axis=0) * -np.sign(normal[2])
    to_lens = -points / np.linalg.norm(points, axis=0)
    seen = np.maximum(dot(normal, to_lens), 0.05)
    rough, alpha = material.roughness**2, material.spread**2
    plain, backward = 1 - 0.5 * rough / (rough + 0.33), 0.45 * rough / (rough + 0.09)
    shaded = {}
    for quarter, (x, y) in DIRECTIONS.items():
        parts = np.zeros((2, *points.shape[1:]), np.float32)
        for angle in np.arctan2(y, x) + np.array(ARC):
            led = np.array([np.cos(angle), np.sin(angle), 0], np.float32) * RING_MM
            to_led = led[:, None, None] - points
            distance = np.sqrt(dot(to_led, to_led))
            to_led /= distance
            lit, between = np.maximum(dot(normal, to_led), 0), dot(to_led, to_lens)
            arriving = -to_led[2] / distance**2
            scatter = np.maximum(between - lit * seen, 0) / np.maximum(lit, seen)
            halfway = np.minimum((lit + seen) ** 2 / (2 + 2 * between), 1)
            facets = alpha / (halfway * (alpha - 1) + 1) ** 2
            parts[0] += arriving * lit * (plain + backward * scatter)
            parts[1] += arriving * (lit > 0) * material.sheen * facets / (4 * seen)
        shaded[quarter] = parts
    return shaded
