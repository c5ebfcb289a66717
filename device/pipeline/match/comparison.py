"""Compare a probe with palms, and say how in numbers that the forest can judge.

Each palm gets a quick comparison. Only the close calls among them are pursued.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from device.pipeline.arrays import Floats, Indices
from device.pipeline.extractor import Sample
from device.pipeline.lines.compare import LINE_FEATURES, line_features
from device.pipeline.match import agreement
from device.pipeline.match.following import STIFFNESSES, SUPPLE, Alignment, follow, recut, start
from device.pipeline.match.gallery import Palm
from device.pipeline.match.guard import discord, guarded, unshared_evidence
from device.pipeline.match.net import net_of
from device.pipeline.match.pattern import Rigid
from device.pipeline.shortlist.parts import elastic_scan
from device.pipeline.shortlist.sketch import WORDS
from device.pipeline.template import Template
from device.pipeline.texture.summary import texture_distances

PURSUED = 2  # palms of one shortlist, at most
TEMPLATES_TRIED = 3
# The evidence from which a palm is followed, and from which the probe is cut again. Four in five
# strangers' searches stop below the first, and hardly a member who could still pass stops at
# either. From the last, which is half as much again as a match needs, one step is enough.
FOLLOW_EVIDENCE, RECUT_EVIDENCE, AMPLE_EVIDENCE = 0.075, 0.105, 0.32

CODE_FEATURES = (
    "evidence",
    "sketch_distance",
    "aligned_sketch_distance",  # high where a fine pattern, not the palm, has led the alignment
    *agreement.GEOMETRY,
    *agreement.Bits._fields,
    "discord",
    "rigid_share",
    "stretch_gain",
    *Rigid.FEATURES,
    "unshared_evidence",
    "bending",  # pixels from the nearest affine map: a pattern that turns with a crop has few
    "pattern_share",  # that was taken out
)
FEATURES = (*CODE_FEATURES, *LINE_FEATURES, "fractal", "bsif", "spiral")


@dataclass(frozen=True, eq=False)
class Comparison:
    palm: Palm
    alignment: Alignment
    distances: Indices  # to each of the palm's sketches, in bits

    @property
    def evidence(self) -> float:
        return self.alignment.evidence

    @cached_property
    def pursued(self) -> "Comparison":
        return self.pursue(RECUT_EVIDENCE)

    def pursue(self, recut_from: float) -> "Comparison":
        """Follow the skin. If that leaves doubt, try other templates, and cut the probe again."""
        first = self.alignment
        steps = STIFFNESSES if first.evidence < AMPLE_EVIDENCE else STIFFNESSES[1:2]
        best = guarded(follow(first, steps))
        if best.evidence < AMPLE_EVIDENCE:
            order = np.argsort(self.distances, kind="stable")[1:TEMPLATES_TRIED]
            others = [_first_try(first.probe, self.palm.templates[index]) for index in order]
            if (other := _best(first, *others)) is not first:
                best = _best(best, guarded(follow(other)))
        if recut_from <= best.evidence < AMPLE_EVIDENCE:
            best = _best(best, guarded(recut(follow(best, SUPPLE))))
        return replace(self, alignment=best)

    @cached_property
    def features(self) -> Floats:
        """As FEATURES names them."""
        found = self.alignment
        ours, warp = found.probe.template, found.warp
        features = (
            found.evidence,
            self.distances.min() / (64 * WORDS),
            found.sketch_distance,
            *agreement.geometry(found.surfaces, found.shifts, found.blocks),
            *found.bits,
            discord(found),
            found.rigid.evidence / max(found.evidence, FOLLOW_EVIDENCE),
            found.stretch_gain,
            *found.rigid.features(),
            unshared_evidence(found),
            np.abs(found.net - net_of(warp)).mean(),
            found.pattern.shares.mean() if found.pattern else 0,
            *line_features(ours.lines, self.palm.lines, warp).tolist(),
            *texture_distances(ours.texture, found.template.texture),
        )
        return np.array(features, np.float32)


def compare(probe: Sample, palm: Palm) -> Comparison:
    """The quick comparison: one try of the palm's closest template."""
    distances = elastic_scan(probe.posed.shifted, palm.sketches)
    return Comparison(palm, _first_try(probe, palm.templates[distances.argmin()]), distances)


def pursue_close_calls(comparisons: Sequence[Comparison]) -> list[Comparison]:
    """The same comparisons, with the strongest few pursued unless they are hopeless."""
    ranked = sorted(comparisons, key=lambda one: -one.evidence)
    return [
        one.pursued if rank < PURSUED and one.evidence >= FOLLOW_EVIDENCE else one
        for rank, one in enumerate(ranked)
    ]


def _first_try(probe: Sample, template: Template) -> Alignment:
    return guarded(start(probe, template), followed=False)


def _best(*alignments: Alignment) -> Alignment:
    return max(alignments, key=lambda one: one.evidence)
