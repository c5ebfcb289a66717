"""Mokni's texture: a 10 × 10 grid of box-counting dimensions, on a 150 × 150 crop."""

import cv2
import numpy as np

from device.pipeline.arrays import Floats, Mask
from device.pipeline.filters import blurred
from device.pipeline.kernel import kernel
from device.pipeline.locate.crop import Crop

SIDE = 150
GRID = 10
CELL = SIDE // GRID
BOXES = (1, 3, 5)  # the sides that tile a cell exactly

# Creases are 2–6 px wide: the first blur removes sensor noise, the second estimates the shading.
NOISE_SIGMA, SHADING_SIGMA = 1.0, 4.0
# Marking a fixed share makes the grid independent of exposure and contrast. With fewer marks
# most cells are empty, and with more they are all alike.
DARK_SHARE = 0.3
# The paper names neither its low-pass filter nor its edge detector. Of five settings of Canny's,
# these served it best: the blur, and the share of pixels too weak to start an edge.
EDGE_SIGMA, WEAK_SHARE = 2.5, 0.8
_LOGARITHMS = np.log1p(np.arange(256), dtype=np.float32)


def fractal_grid(crop: Crop, *, as_published: bool = False) -> Floats:
    """GRID × GRID dimensions, from 0 (an empty cell) to 2 (a full one)."""
    return box_dimensions(binarise(crop, as_published=as_published))


def binarise(crop: Crop, *, as_published: bool = False) -> Mask:
    """The SIDE × SIDE marks that are measured: the locally darkest skin, or the paper's edges."""
    pixels = cv2.resize(crop.pixels, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
    if as_published:
        return _edges(pixels)
    skin = crop.skin_at(SIDE)
    if not skin.any():
        return skin
    smooth = blurred(np.asarray(cv2.LUT(pixels, _LOGARITHMS), np.float32), NOISE_SIGMA)
    relief = smooth - blurred(smooth, SHADING_SIGMA)
    depths = relief.flatten() if skin.all() else relief[skin]
    cut = int(DARK_SHARE * depths.size)
    depths.partition(cut)
    return skin & (relief < depths[cut])


def _edges(pixels: np.ndarray) -> Mask:
    smooth = cv2.GaussianBlur(16 * pixels.astype(np.float32), (0, 0), EDGE_SIGMA)  # 4 more bits
    dx, dy = cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1)
    high = float(np.quantile(np.hypot(dx, dy), WEAK_SHARE))
    return (
        cv2.Canny(dx.astype(np.int16), dy.astype(np.int16), 0.4 * high, high, L2gradient=True) > 0
    )


@kernel("float32[:, ::1](boolean[:, ::1])")
def box_dimensions(marks: Mask) -> Floats:
    """For each cell, the least-squares slope of log(boxes with a mark) on log(1 / box side)."""
    logs = -np.log(np.array(BOXES, np.float64))
    logs -= logs.mean()
    spread = (logs * logs).sum()
    grid = np.zeros((marks.shape[0] // CELL, marks.shape[1] // CELL), np.float32)
    for row in range(grid.shape[0]):
        for column in range(grid.shape[1]):
            for scale, box in enumerate(BOXES):
                filled = 0
                for top in range(row * CELL, (row + 1) * CELL, box):
                    for left in range(column * CELL, (column + 1) * CELL, box):
                        marked = False
                        for y in range(top, top + box):
                            for x in range(left, left + box):
                                marked |= marks[y, x]
                        filled += marked
                if filled:
                    grid[row, column] += logs[scale] * np.log(filled) / spread
    return grid
