"""Compare a probe with one palm, and say how in numbers that the forest can judge."""

import math
from dataclasses import dataclass

import numpy as np

from device.pipeline.arrays import Floats
from device.pipeline.extractor import Sample
from device.pipeline.lines.compare import LINE_FEATURES, line_features
from device.pipeline.match import agreement
from device.pipeline.match.alignment import Shifts, refit, similarities, smooth_shifts
from device.pipeline.match.gallery import Palm
from device.pipeline.match.still import discount, still_warp
from device.pipeline.shortlist import POSES, WORDS, closest_pose, distance_at
from device.pipeline.template import Template
from device.pipeline.texture.summary import texture_distances

TEMPLATES_TRIED = 3
# Share of the sketch's bits. A palm's further templates are not worth aligning beyond this, which
# is where most strangers lie.
PLAUSIBLE = 0.385
# Evidence of a palm's closest template, at the first try. Five in six shortlisted strangers stay
# below the first, which is a third of what a match needs, and further work seldom adds 0.04. The
# second is over twice what it needs.
EARLY_REJECT_EVIDENCE, EARLY_ACCEPT_EVIDENCE = 0.055, 0.35

CODE_FEATURES = (
    "evidence",
    "sketch_distance",
    "aligned_sketch_distance",  # high where a fine pattern, not the palm, has led the alignment
    "still_similarity",
    *agreement.GEOMETRY,
    *agreement.BITS,
)
FEATURES = (*CODE_FEATURES, *LINE_FEATURES, "fractal", "bsif", "spiral")


@dataclass(frozen=True, eq=False)
class Alignment:
    template: Template
    warp: Floats  # affine, from the template's (x, y) to the probe's
    shifts: Shifts  # each block's further displacement, plus REACH
    blocks: Floats  # each block's evidence
    evidence: float  # their mean
    surfaces: Floats
    still_similarity: float


@dataclass(frozen=True, eq=False)
class Comparison:
    features: Floats  # as FEATURES names them
    alignment: Alignment

    @property
    def evidence(self) -> float:
        return float(self.features[0])


def compare(probe: Sample, palm: Palm, *, thorough: bool = False) -> Comparison:
    """Models are fitted to `thorough` ones: stopping early would bend the strangers' tail."""
    stops = (-math.inf, math.inf) if thorough else (EARLY_REJECT_EVIDENCE, EARLY_ACCEPT_EVIDENCE)
    best, distance = _best_alignment(probe, palm, *stops)
    code, template = probe.code, best.template
    features = (
        best.evidence,
        distance,
        distance_at(code.rough, best.warp, template.sketch),
        best.still_similarity,
        *agreement.geometry(best.surfaces, best.shifts, best.blocks),
        *agreement.bits(
            code.signs, code.sure, template.signs, template.sure, best.warp, best.shifts
        ),
        *line_features(probe.template.lines, palm.lines, best.warp).tolist(),
        *texture_distances(probe.template.texture, template.texture),
    )
    return Comparison(np.array(features, np.float32), best)


def _best_alignment(
    probe: Sample, palm: Palm, reject_below: float, accept_above: float
) -> tuple[Alignment, float]:
    """With the sketch distance of its template."""
    found = [closest_pose(probe.posed, sketch) for sketch in palm.sketches]
    ranked = sorted((bits / (64 * WORDS), index, pose) for index, (bits, pose) in enumerate(found))
    tried: list[tuple[Alignment, float]] = []
    for distance, index, pose in ranked[:TEMPLATES_TRIED]:
        if tried and (
            distance >= PLAUSIBLE or not reject_below < tried[0][0].evidence < accept_above
        ):
            break
        tried.append((_align(probe, palm.templates[index], POSES[pose], distance), distance))
    first, distance = max(tried, key=lambda one: one[0].evidence)
    if first.evidence <= reject_below:
        return first, distance
    warp = refit(first.surfaces, first.shifts, first.warp)
    return _align(probe, first.template, warp, distance), distance


def _align(probe: Sample, template: Template, warp: Floats, sketch_distance: float) -> Alignment:
    surfaces = similarities(probe.code.signs, probe.code.sure, template.signs, template.sure, warp)
    still = still_warp(template.placement, probe.template.placement)
    still_similarity = discount(surfaces, warp, still, sketch_distance)
    shifts = smooth_shifts(surfaces)
    blocks, evidence = agreement.block_evidence(surfaces, shifts)
    return Alignment(template, warp, shifts, blocks, evidence, surfaces, still_similarity)
