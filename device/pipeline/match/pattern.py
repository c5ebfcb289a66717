"""Find a pattern that two images share, and take it out of their comparison.

Dust and a sensor's own pattern belong to the camera, so they make any two of its images agree under
one rigid shift, where skin would have turned and stretched. A hand that lay still agrees that way
too, but then so do its creases. Nothing here needs another palm, or anything learnt of the camera.
"""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from device.pipeline.arrays import Floats, Words
from device.pipeline.extractor import Sample
from device.pipeline.kernel import kernel
from device.pipeline.locate.crop import SIZE
from device.pipeline.locate.pose import chain
from device.pipeline.match.agreement import block_evidence
from device.pipeline.match.alignment import (
    BLOCK_BITS,
    REACH,
    WINDOW,
    cell_places,
    similarities,
    summits,
)
from device.pipeline.match.net import (
    BLOCK_CELLS,
    BLOCKS,
    Net,
    affine_of,
    net_of,
    sketch_along,
)
from device.pipeline.shortlist import parts
from device.pipeline.shortlist.sketch import distance
from device.pipeline.template import Template
from device.pipeline.texture.code import Code

LEAST_LEFT = 0.5  # of a block's code that is put down to skin: enlarging less would enlarge noise


@dataclass(frozen=True, eq=False)
class Rigid:
    """How a template agrees with the probe under the best mere shift of the camera's frame."""

    FEATURES: ClassVar = ("rigid_slope", "rigid_scatter", "rigid_unevenness")

    net: Net
    moves: Floats  # to each block's own peak, by a fraction of a pixel
    heights: Floats  # each block's similarity
    evidence: float

    def features(self) -> tuple[float, float, float]:
        """Even a hand on pegs turns and stretches by a part of a pixel. A pattern does not."""
        return _irregularity(self.moves, self.heights)


@kernel("UniTuple(f8, 3)(f4[:, :, ::1], f4[:, ::1])")
def _irregularity(moves: Floats, heights: Floats) -> tuple[float, float, float]:
    slopes, slope, scatter = affine_of(moves), 0.0, 0.0
    for axis in range(2):
        slope += slopes[axis, 0] ** 2 + slopes[axis, 1] ** 2
        mean = moves[:, :, axis].mean()
        for move in moves[:, :, axis].flat:
            scatter += abs(move - mean)
    return SIZE * math.sqrt(slope), scatter / moves.size, heights.std()


def still_warp(template: Floats, probe: Floats) -> Floats:
    """From two crops' placements, the map from template to probe for whatever did not move."""
    (a, b, x), (c, d, y) = probe.tolist()
    area = a * d - b * c
    inverse = np.array([[d, -b, b * y - d * x], [-c, a, c * x - a * y]]) / area
    return chain(inverse, template.astype(np.float64)).astype(np.float32)


def best_rigid(probe: Sample, template: Template, places: Net, blocks: Floats) -> Rigid:
    """Look near where the blocks with most evidence were found.

    The shift is left open, since images that were cut or steadied elsewhere do not show it.
    """
    still = net_of(still_warp(template.placement, probe.placement))
    best = blocks >= np.sort(blocks, axis=None)[-(BLOCKS**2) // 3]
    offsets = np.sort((places - still)[best], axis=0)
    net = still + np.rint(offsets[len(offsets) // 2])
    surfaces = similarities(probe.code.signs, probe.code.sure, template.signs, template.sure, net)
    return Rigid(*_best_shift(net, surfaces))


@kernel("Tuple((f4[:, :, ::1], f4[:, :, ::1], f4[:, ::1], f8))(f4[:, :, ::1], f4[:, :, :, ::1])")
def _best_shift(net: Net, surfaces: Floats) -> tuple[Net, Floats, Floats, float]:
    """The fields of `Rigid`."""
    total, shifts = np.zeros(WINDOW**2, np.float32), np.empty(net.shape, np.int64)
    for surface in surfaces.reshape(BLOCKS**2, WINDOW**2):
        for at in range(WINDOW**2):
            total[at] += surface[at]
    shifts[:, :, 1], shifts[:, :, 0] = divmod(np.argmax(total), WINDOW)
    (moves, heights), shifted = summits(surfaces, shifts), net.copy()
    for place in np.ndindex(net.shape):
        shifted[place] += shifts[place] - REACH
        moves[place] -= shifts[place] - REACH
    return shifted, moves, heights, block_evidence(surfaces, shifts)[1]


@dataclass(frozen=True, eq=False)
class Pattern:
    """The probe's own code, cut as a template where the pattern has put the real one.

    It holds the same pattern as the template does. So comparing it with the probe shows what the
    pattern adds at every shift, the peak as well as the ripples around it, and that is subtracted.
    """

    signs: Words
    sure: Words
    shares: Floats  # how much of each block it is
    sketch: Words
    sketch_share: float

    @classmethod
    def of(cls, probe: Sample, template: Template, rigid: Rigid) -> "Pattern":
        at = cell_places(rigid.net)
        signs, sure = probe.code.signs.take(at), probe.code.sure.take(at)
        cells = np.bitwise_count(sure).reshape(BLOCKS, BLOCK_CELLS, BLOCKS, BLOCK_CELLS)
        own = np.maximum(cells.sum(axis=(1, 3)), 1) * (2 / BLOCK_BITS)
        shares = np.clip(rigid.heights / own, 0, 1).astype(np.float32)
        sketch = sketch_along(probe.rough, rigid.net)
        return cls(signs, sure, shares, sketch, max(1 - 2 * distance(sketch, template.sketch), 0))

    def subtract(self, surfaces: Floats, code: Code, net: Net) -> None:
        added = similarities(code.signs, code.sure, self.signs, self.sure, net)
        shares = self.shares[:, :, None, None]
        surfaces -= shares * added
        surfaces /= np.maximum(1 - shares**2, LEAST_LEFT)  # the skin's part of the code, in full

    def without(self, distances: parts.Distances, probe: Sample) -> parts.Distances:
        """The distances of a template's parts, as they would be with no pattern."""
        added = parts.part_distances(probe.posed.shifted, self.sketch) - np.float32(parts.CHANCE)
        clean = distances - np.float32(self.sketch_share) * added + np.float32(0.5)
        return np.clip(clean, 0, 2 * parts.CHANCE).astype(np.uint8)
