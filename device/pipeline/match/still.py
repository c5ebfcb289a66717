"""Discount what stands still before the camera.

Dust and a sensor's own pattern lie at the same place in every frame, so they make any two images
agree at one known displacement. Taking that agreement out leaves what moved with the hand.
"""

import numpy as np

from device.pipeline.arrays import Floats
from device.pipeline.kernel import kernel
from device.pipeline.match.alignment import BLOCKS, CENTRES, REACH, WINDOW

# A hand that has not moved at all must still match, and identical images reach a similarity of
# 1.15. So where even the sketches, which a fine pattern barely changes, are as alike as one palm's,
# only so much is put down to the camera. Between the two sketch distances the limit fades away.
SKETCH_DISTANCES, MOST = (0.17, 0.27), (0.5, 1.2)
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


@kernel("f8(f4[:, :, :, ::1], f4[:, ::1], f4[:, ::1], f8)", fastmath=True)
def discount(surfaces: Floats, warp: Floats, still: Floats, sketch_distance: float) -> float:
    """Subtract each block's peak at the still displacement, in place. Returns its mean height."""
    unlike = (sketch_distance - SKETCH_DISTANCES[0]) / (SKETCH_DISTANCES[1] - SKETCH_DISTANCES[0])
    most, total = MOST[0] + max(unlike, 0) * (MOST[1] - MOST[0]), 0.0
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
                    surfaces[by, bx, dy, dx] -= min(max(height, 0), most) * shape
    return total / BLOCKS**2
