"""Discount what stands still before the camera.

Dust and a sensor's own pattern lie at the same place in every frame, so they make any two images
agree at one known displacement. Taking that agreement out leaves what moved with the hand.
"""

import numpy as np

from device.pipeline.arrays import Floats
from device.pipeline.kernel import kernel
from device.pipeline.match.alignment import BLOCKS, CENTRES, REACH, WINDOW

# The most similarity that is put down to the camera. Identical images reach 1.15, so a hand that
# has not moved at all still matches.
MOST = 0.5
PEAK_VARIANCE = 2.25  # squared pixels: the width of the filters' autocorrelation


@kernel("f4[:, ::1](f4[:, ::1], f4[:, ::1])")
def still_warp(template: Floats, probe: Floats) -> Floats:
    """From two crops' placements, the map from template to probe for whatever did not move."""
    warp = np.empty((2, 3), np.float32)
    determinant = probe[0, 0] * probe[1, 1] - probe[0, 1] * probe[1, 0]
    for column in range(3):
        x = template[0, column] - (column == 2) * probe[0, 2]
        y = template[1, column] - (column == 2) * probe[1, 2]
        warp[0, column] = (probe[1, 1] * x - probe[0, 1] * y) / determinant
        warp[1, column] = (probe[0, 0] * y - probe[1, 0] * x) / determinant
    return warp


@kernel("f8(f4[:, :, :, ::1], f4[:, ::1], f4[:, ::1])", fastmath=True)
def discount(surfaces: Floats, warp: Floats, still: Floats) -> float:
    """Subtract each block's peak at the still displacement, in place. Returns its mean height."""
    total = 0.0
    for by in range(BLOCKS):
        for bx in range(BLOCKS):
            x = REACH + still[0, 2] - warp[0, 2]
            y = REACH + still[1, 2] - warp[1, 2]
            for axis, centre in enumerate((CENTRES[bx], CENTRES[by])):
                x += (still[0, axis] - warp[0, axis]) * centre
                y += (still[1, axis] - warp[1, axis]) * centre
            if not (-1.5 < x < WINDOW + 0.5 and -1.5 < y < WINDOW + 0.5):
                continue
            left, top = min(max(round(x), 0), WINDOW - 1), min(max(round(y), 0), WINDOW - 1)
            height = surfaces[by, bx, top, left]
            total += height
            for dy in range(max(top - 3, 0), min(top + 4, WINDOW)):
                for dx in range(max(left - 3, 0), min(left + 4, WINDOW)):
                    shape = np.exp(-((dx - x) ** 2 + (dy - y) ** 2) / (2 * PEAK_VARIANCE))
                    surfaces[by, bx, dy, dx] -= min(max(height, 0), MOST) * shape
    return total / BLOCKS**2
