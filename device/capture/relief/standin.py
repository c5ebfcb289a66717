"""Gives a plain image the relief of a palm, so that it can stand for a hand in the simulator."""

import cv2
import numpy as np

from device.capture.relief.frames import DIRECTIONS
from device.pipeline.arrays import Floats

# Each is a centre, two widths and a height, in sides of the crop from its middle.
MOUNDS = (
    (-0.36, 0.30, 0.20, 0.30, 0.10),  # the thenar
    (0.38, 0.22, 0.15, 0.34, 0.06),  # the hypothenar
    (0.00, -0.50, 0.50, 0.12, 0.04),  # the pads under the fingers
    (0.02, -0.02, 0.20, 0.22, -0.04),  # the hollow
)
OBLIQUITY = 40 / 140  # a quarter's distance from the lens, over the palm's
DISTANCE = 140 / 60  # of the palm, in sides of the crop
STEP = 8  # pixels between the points at which the shape is worked out


def with_relief(light: Floats, corners: Floats | None, *, flat: bool = False) -> dict[str, Floats]:
    """What each quarter adds to an image, in amounts of light. The four add up to `light`.

    `corners` are those of the palm's crop, or None if the image is a crop already. With
    `flat`, the image is a print on a flat sheet instead.
    """
    height, width = light.shape
    if corners is None:
        corners = np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32)
    origin, right, _, down = corners
    sides = np.column_stack([right - origin, down - origin])
    rows, columns = max(height // STEP, 32), max(width // STEP, 32)
    x, y = (np.arange(columns) + 0.5) * width / columns, (np.arange(rows) + 0.5) * height / rows
    points = np.stack(np.meshgrid(x - origin[0], y - origin[1]))
    u, v = np.tensordot(np.linalg.inv(sides), points, 1) - 0.5
    shape = sum(
        rise * np.exp(-(((u - at_u) / wide) ** 2 + ((v - at_v) / long) ** 2) / 2)
        for at_u, at_v, wide, long, rise in (() if flat else MOUNDS)
    )
    # Near lights fall off across a flat surface as far ones would across this dome.
    dome = -1.5 * DISTANCE * np.log1p((u * u + v * v) / DISTANCE**2)
    shape = (shape + dome) * np.sqrt(abs(np.linalg.det(sides)))
    slope_y, slope_x = (
        cv2.resize(slope.astype(np.float32), (width, height)) for slope in np.gradient(shape, y, x)
    )
    return {
        quarter: light * (1 - OBLIQUITY * (dx * slope_x + dy * slope_y)) / np.float32(4)
        for quarter, (dx, dy) in DIRECTIONS.items()
    }
