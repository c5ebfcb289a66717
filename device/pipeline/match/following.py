"""Follow the skin: move a template's net over the probe until its blocks fit."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from device.pipeline.arrays import Floats
from device.pipeline.extractor import Sample
from device.pipeline.locate.crop import SIZE, SURROUND
from device.pipeline.match.agreement import Bits, bits, block_evidence
from device.pipeline.match.alignment import REACH, Shifts, similarities, smooth_shifts, summits
from device.pipeline.match.net import (
    BLOCKS,
    FLAT,
    Net,
    affine_of,
    first_net,
    interpolation,
    sketch_along,
    smoothed,
    spread_over,
)
from device.pipeline.match.pattern import Pattern, Rigid, best_rigid
from device.pipeline.shortlist.parts import part_distances
from device.pipeline.shortlist.sketch import distance
from device.pipeline.template import Template
from device.pipeline.texture.code import Code, Spectrum, encode

# The net is stiff at first, so that the blocks that have been found lead the others to their place.
STIFFNESSES, SUPPLE = (3, 1, 0.5), (0.3, 0.3, 0.3)
USUAL_HEIGHT, LEAST_PULL = 0.3, 0.02  # a block pulls with the square of its similarity, over this

_TO_PIXELS = interpolation(np.arange(SIZE))


@dataclass(frozen=True, eq=False)
class Alignment:
    probe: Sample
    template: Template
    pattern: Pattern | None  # that has been taken out
    net: Net
    surfaces: Floats
    shifts: Shifts  # each block's further displacement, plus REACH
    blocks: Floats  # each block's evidence
    evidence: float  # their mean

    @property
    def places(self) -> Net:
        """Where each block was found."""
        return self.net + (self.shifts - REACH).astype(np.float32)

    @property
    def warp(self) -> Floats:
        """The nearest affine map, from the template's (x, y) to the probe's."""
        return affine_of(self.net)

    @cached_property
    def sketch_distance(self) -> float:
        """How far the coarse lines differ along the net."""
        return distance(sketch_along(self.probe.rough, self.net), self.template.sketch)

    @cached_property
    def bits(self) -> Bits:
        ours, theirs = self.probe.code, self.template
        return Bits(*bits(ours.signs, ours.sure, ours.deep, theirs.signs, theirs.sure, self.net))

    @cached_property
    def rigid(self) -> Rigid:
        return best_rigid(self.probe, self.template, self.places, self.blocks)

    @property
    def stretch_gain(self) -> float:
        """The similarity that the net gains over a rigid shift."""
        return float((self.surfaces[:, :, REACH, REACH] - self.rigid.heights).sum()) / BLOCKS**2


def start(probe: Sample, template: Template, pattern: Pattern | None = None) -> Alignment:
    """Try the blocks about the places that the sketch's parts have found."""
    distances = part_distances(probe.posed.shifted, template.sketch)
    net = first_net(pattern.without(distances, probe) if pattern else distances)
    return align(probe, template, net, pattern)


def align(probe: Sample, template: Template, net: Net, pattern: Pattern | None = None) -> Alignment:
    """Try each block about its place in the net."""
    return _align(probe, probe.code, template, net, pattern)


def follow(alignment: Alignment, stiffnesses: tuple[float, ...] = STIFFNESSES) -> Alignment:
    """Bend the net towards where the blocks were found, and try them again, a few times."""
    for stiffness in stiffnesses:
        net = _bent(alignment, stiffness)
        alignment = align(alignment.probe, alignment.template, net, alignment.pattern)
    return alignment


def recut(alignment: Alignment) -> Alignment:
    """Cut the probe again along the net, so that its creases run as the template's do.

    It also brings in the skin that lay just outside the probe's crop.
    """
    probe, net = alignment.probe, _bent(alignment, SUPPLE[-1])
    pixels, skin = probe.crop.surrounded()
    x, y = spread_over(net + np.float32(SURROUND), _TO_PIXELS)
    pixels = np.asarray(cv2.remap(pixels, x, y, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE))
    code = encode(Spectrum(pixels), cv2.remap(skin.view(np.uint8), x, y, cv2.INTER_NEAREST) > 0)
    return replace(_align(probe, code, alignment.template, FLAT, alignment.pattern), net=net)


def _bent(alignment: Alignment, stiffness: float) -> Net:
    moves, heights = summits(alignment.surfaces, alignment.shifts)
    pulls = np.square(np.maximum(heights, 0) / USUAL_HEIGHT) + LEAST_PULL
    return smoothed(alignment.net + moves, pulls.astype(np.float32, copy=False), stiffness)


def _align(
    probe: Sample, code: Code, template: Template, net: Net, pattern: Pattern | None
) -> Alignment:
    surfaces = similarities(code.signs, code.sure, template.signs, template.sure, net)
    if pattern:
        pattern.subtract(surfaces, code, net)
    shifts = smooth_shifts(surfaces)
    blocks, evidence = block_evidence(surfaces, shifts)
    return Alignment(probe, template, pattern, net, surfaces, shifts, blocks, evidence)
