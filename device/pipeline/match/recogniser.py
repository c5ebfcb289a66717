"""The search: shortlist, compare, vote, decide."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from device.pipeline.extractor import Sample
from device.pipeline.match.comparison import Comparison, compare, pursue_close_calls
from device.pipeline.match.decision import VOTED_EVIDENCE, Candidate, Decision, decide
from device.pipeline.match.gallery import Gallery, Palm
from device.pipeline.match.model import Model
from device.pipeline.template import Template

SHORTLIST = 6


@dataclass(frozen=True)
class Recogniser:
    model: Model

    def identify(self, probe: Sample, gallery: Gallery, *, every_rival: bool = False) -> Decision:
        """The second shortlist is used if nobody on the first passes, or to find every rival."""
        comparisons: list[Comparison] = []
        for shortlist in gallery.shortlists(probe.posed, SHORTLIST):
            comparisons += _compare_all(probe, shortlist)
            if (decision := self.judge(comparisons, len(gallery))).passing and not every_rival:
                break
        return decision

    def identify_again(self, probe: Sample, gallery: Gallery, last: Decision | None) -> Decision:
        """For another photograph of the same flash, which is compared with the last's shortlist.

        That saves the scans and decides nothing: the probe must pass by its own evidence, at the
        whole gallery's threshold, and against the same rivals.
        """
        if last is None:
            return self.identify(probe, gallery)
        return self.judge(_compare_all(probe, [one.palm for one in last.candidates]), len(gallery))

    def rivals(self, probe: Sample, gallery: Gallery) -> list[Candidate]:
        """Every enrolled palm that the probe passes as, best first."""
        return self.identify(probe, gallery, every_rival=True).passing

    def score(self, probe: Sample, palm: Palm) -> float:
        """The score against one palm, with no runners-up."""
        return self._alone(probe, palm).candidates[0].score

    def same_palm(self, probe: Sample, template: Template) -> bool:
        return self._alone(probe, Palm(0, 0, (template,))).matched

    def judge(self, comparisons: Sequence[Comparison], palms: int) -> Decision:
        """Decide on some comparisons, drawn from a gallery of so many palms."""
        voted = [one for one in comparisons if one.evidence >= VOTED_EVIDENCE]
        rows = [one.features for one in voted]
        shares = self.model.votes(np.stack(rows)).tolist() if rows else []
        votes = dict(zip(voted, shares, strict=True))
        judged = [(one.palm, one, votes.get(one, 0.0)) for one in comparisons]
        return decide(judged, self.model.calibration, palms)

    def _alone(self, probe: Sample, palm: Palm) -> Decision:
        return self.judge(_compare_all(probe, [palm]), 1)


def _compare_all(probe: Sample, shortlist: Sequence[Palm]) -> list[Comparison]:
    return pursue_close_calls([compare(probe, palm) for palm in shortlist])
