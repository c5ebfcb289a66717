"""The search: shortlist, compare, vote, decide."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from device.pipeline.extractor import Sample
from device.pipeline.match.comparison import compare
from device.pipeline.match.decision import Candidate, Decision, decide
from device.pipeline.match.gallery import Gallery, Palm
from device.pipeline.match.model import Model
from device.pipeline.template import Template

SHORTLIST = 6


@dataclass(frozen=True)
class Recogniser:
    model: Model

    def identify(self, probe: Sample, gallery: Gallery) -> Decision:
        return self._judge(probe, gallery.nearest(probe.posed, SHORTLIST), len(gallery))

    def rivals(self, probe: Sample, gallery: Gallery) -> list[Candidate]:
        """Every enrolled palm that the probe passes as, best first."""
        return self.identify(probe, gallery).passing

    def score(self, probe: Sample, palm: Palm) -> float:
        """The score against one palm, with no runners-up."""
        return self._judge(probe, [palm], 1).candidates[0].score

    def same_palm(self, probe: Sample, template: Template) -> bool:
        return self._judge(probe, [Palm(0, 0, (template,))], 1).matched

    def _judge(self, probe: Sample, shortlist: Sequence[Palm], palms: int) -> Decision:
        comparisons = [compare(probe, palm) for palm in shortlist]
        rows = [comparison.features for comparison in comparisons]
        votes = self.model.votes(np.stack(rows)).tolist() if rows else []
        judged = list(zip(shortlist, comparisons, votes, strict=True))
        return decide(judged, self.model.calibration, palms)
