"""Find a pattern that two images share, and take it out of their comparison.

Dust and a sensor's own pattern belong to the camera, so they make any two of its images agree under
one rigid shift, where skin would have turned and stretched. A hand that lay still agrees that way
too, but then so do its creases. Nothing here needs another palm, or anything learnt of the camera.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from device.pipeline.arrays import Floats, Words
from device.pipeline.extractor import Sample
from device.pipeline.locate.crop import SIZE
from device.pipeline.match import agreement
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
    FLAT,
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
        slopes = affine_of(self.moves)[:, :2] * SIZE
        scatter = np.abs(self.moves - self.moves.mean(axis=(0, 1))).mean()
        return float(np.linalg.norm(slopes)), float(scatter), float(self.heights.std())


def still_warp(template: Floats, probe: Floats) -> Floats:
    """From two crops' placements, the map from template to probe for whatever did not move."""
    (a, b, x), (c, d, y) = probe.tolist()
    inverse = np.array([[d, -b], [-c, a]]) / (a * d - b * c)
    return (inverse @ (template - [[0, 0, x], [0, 0, y]])).astype(np.float32)


def best_rigid(probe: Sample, template: Template, places: Net, blocks: Floats) -> Rigid:
    """Look near where the blocks with most evidence were found.

    The shift is left open, since images that were cut or steadied elsewhere do not show it.
    """
    still = net_of(still_warp(template.placement, probe.placement))
    best = blocks >= np.sort(blocks, axis=None)[-(BLOCKS**2) // 3]
    offsets = np.sort((places - still)[best], axis=0)
    net = still + np.rint(offsets[len(offsets) // 2])
    surfaces = similarities(probe.code.signs, probe.code.sure, template.signs, template.sure, net)
    y, x = divmod(int(surfaces.sum(axis=(0, 1)).argmax()), WINDOW)
    shifts = np.full(FLAT.shape, (x, y))
    (moves, heights), shift = summits(surfaces, shifts), np.array([x, y], np.float32) - REACH
    return Rigid(net + shift, moves - shift, heights, agreement.block_evidence(surfaces, shifts)[1])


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
