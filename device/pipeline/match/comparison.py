"""Compare a probe with one palm, and say how in numbers that the forest can judge."""

from dataclasses import dataclass

import numpy as np

from device.pipeline.arrays import Floats
from device.pipeline.extractor import Sample
from device.pipeline.match import agreement
from device.pipeline.match.alignment import Shifts, refit, similarities, smooth_shifts
from device.pipeline.match.gallery import Palm
from device.pipeline.match.shortlist import POSES, WORDS, scan
from device.pipeline.match.still import discount, still_warp
from device.pipeline.template import Template

TEMPLATES_TRIED = 3
# Share of the sketch's bits. A palm's further templates are not worth aligning beyond this, which
# is where most strangers lie.
PLAUSIBLE = 0.385

FEATURES = ("evidence", "sketch_distance", "still_similarity", *agreement.GEOMETRY, *agreement.BITS)


@dataclass(frozen=True, eq=False)
class Alignment:
    template: Template
    warp: Floats  # affine, from the template's (x, y) to the probe's
    shifts: Shifts  # each block's further displacement, plus REACH
    blocks: Floats  # each block's evidence
    surfaces: Floats
    still_similarity: float


@dataclass(frozen=True, eq=False)
class Comparison:
    features: Floats  # as FEATURES names them
    alignment: Alignment

    @property
    def evidence(self) -> float:
        return float(self.features[0])


def compare(probe: Sample, palm: Palm) -> Comparison:
    bits, poses = scan(probe.posed, palm.sketches)
    distances = bits / (64 * WORDS)
    closest, *others = np.argsort(distances, kind="stable")[:TEMPLATES_TRIED]
    tried = [closest, *(index for index in others if distances[index] < PLAUSIBLE)]
    firsts = [_align(probe, palm.templates[index], POSES[poses[index]]) for index in tried]
    first = max(firsts, key=lambda alignment: alignment.blocks.sum())
    best = _align(probe, first.template, refit(first.surfaces, first.shifts, first.warp))

    code, template = probe.code, best.template
    features = (
        best.blocks.mean(),
        distances[closest],
        best.still_similarity,
        *agreement.geometry(best.surfaces, best.shifts, best.blocks),
        *agreement.bits(
            code.signs, code.sure, template.signs, template.sure, best.warp, best.shifts
        ),
    )
    return Comparison(np.array(features, np.float32), best)


def _align(probe: Sample, template: Template, warp: Floats) -> Alignment:
    surfaces = similarities(probe.code.signs, probe.code.sure, template.signs, template.sure, warp)
    still = discount(surfaces, warp, still_warp(template.placement, probe.template.placement))
    shifts = smooth_shifts(surfaces)
    blocks = agreement.block_evidence(surfaces, shifts)
    return Alignment(template, warp, shifts, blocks, surfaces, still)
