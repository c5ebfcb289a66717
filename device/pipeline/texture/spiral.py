"""Attallah's spiral: four moments of each block, from the centre of the crop outwards."""

import cv2
import numpy as np

from device.pipeline.arrays import Floats
from device.pipeline.kernel import kernel
from device.pipeline.locate.crop import SIZE, Crop
from device.pipeline.texture.bsif import WINDOW as BLOCK

GRID = SIZE // BLOCK  # 7: odd, so there is a central block
MARGIN = (SIZE - GRID * BLOCK) // 2
MOMENTS = 4  # variance, mean, skewness, kurtosis


def spiral_order(side: int) -> list[tuple[int, int]]:
    """The (row, column) of each block of an odd grid: the centre, then clockwise ring by ring."""
    row = column = side // 2
    down, right = 0, 1
    order = [(row, column)]
    for leg in range(2 * side - 1):
        for _ in range(min(leg // 2 + 1, side - 1)):
            row, column = row + down, column + right
            order.append((row, column))
        down, right = right, -down
    return order


ORDER = np.array(spiral_order(GRID))
_CORNERS = MARGIN + BLOCK * ORDER
# The paper gives no weights. These fall from 1 to 1/2: the rim moves most when the hand does.
WEIGHTS = np.linspace(1, 0.5, GRID * GRID, dtype=np.float32)


def spiral_moments(crop: Crop, *, as_published: bool = False) -> Floats:
    """GRID² × MOMENTS, weighted. The paper's are of grey levels; ours are of the crop scaled to
    zero mean and unit variance, so that exposure cancels."""
    pixels = crop.pixels.astype(np.float32)
    if not as_published:
        mean, spread = cv2.meanStdDev(crop.pixels, mask=crop.skin.view(np.uint8))
        pixels -= mean.item()
        pixels *= 1 / max(spread.item(), 1)
        pixels[~crop.skin] = 0
    return block_moments(pixels, _CORNERS) * WEIGHTS[:, None]


@kernel("float32[:, ::1](float32[:, ::1], int64[:, ::1])", fastmath=True)
def block_moments(pixels: Floats, corners: np.ndarray) -> Floats:
    """The moments of the block at each (top, left). A flat block has no skewness or kurtosis."""
    moments = np.zeros((len(corners), MOMENTS), np.float32)
    values = np.empty(BLOCK * BLOCK, np.float64)
    for block in range(len(corners)):
        top, left = np.uint32(corners[block, 0]), np.uint32(corners[block, 1])
        for y in range(BLOCK):
            for x in range(BLOCK):
                values[y * BLOCK + x] = pixels[top + y, left + x]
        mean = second = third = fourth = 0.0
        for at in range(BLOCK * BLOCK):
            mean += values[at]
        mean /= len(values)
        for at in range(BLOCK * BLOCK):
            offset = values[at] - mean
            second += offset**2
            third += offset**3
            fourth += offset**4
        variance = second / len(values)
        moments[block, 0], moments[block, 1] = variance, mean
        if variance > 1e-12:
            moments[block, 2] = third / len(values) / variance**1.5
            moments[block, 3] = fourth / len(values) / variance**2
    return moments
