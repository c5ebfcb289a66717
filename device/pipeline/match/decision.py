"""From comparisons and the model's votes to scores, and from scores to a match or none."""

from collections.abc import Sequence
from dataclasses import dataclass

from device.pipeline.match.calibration import Calibration, threshold
from device.pipeline.match.comparison import Comparison
from device.pipeline.match.gallery import Palm

# The vote can only take evidence away, so no model lets in whom the geometry alone would refuse.
# Between these votes the weight rises from one at which no evidence passes, to 1. They are high,
# as a stranger behind a strong pattern can have any evidence, and often gets a vote above a half.
# They are far apart, so that evidence which is barely enough needs a nearly certain vote.
DOUBT, BELIEF, LEAST_WEIGHT = 0.72, 0.92, 0.15
# Below this, which is far below any threshold, the model is not asked and the weight is the least.
VOTED_EVIDENCE = 0.12
RUNNER_UP = 1  # which of the other people's palms, from 0: the strongest may be a duplicate


@dataclass(frozen=True)
class Candidate:
    palm: Palm
    score: float
    vote: float  # 0 if the model was not asked
    comparison: Comparison
    evidence: float  # the comparison's, less what the runners-up share; before the vote


@dataclass(frozen=True)
class Decision:
    candidates: tuple[Candidate, ...]  # best first
    threshold: float

    @property
    def best(self) -> Candidate | None:
        return self.candidates[0] if self.candidates else None

    @property
    def score(self) -> float | None:
        return self.candidates[0].score if self.candidates else None

    @property
    def passing(self) -> list[Candidate]:
        return [candidate for candidate in self.candidates if candidate.score >= self.threshold]

    @property
    def matched(self) -> bool:
        """A probe that passes as two people is neither."""
        return len({candidate.palm.person for candidate in self.passing}) == 1


def weigh(evidence: float, vote: float) -> float:
    """The evidence, as far as the model believes it."""
    belief = min(max((vote - DOUBT) / (BELIEF - DOUBT), 0), 1) * (evidence >= VOTED_EVIDENCE)
    return evidence * (LEAST_WEIGHT + (1 - LEAST_WEIGHT) * belief)


def decide(
    judged: Sequence[tuple[Palm, Comparison, float]], calibration: Calibration, palms: int
) -> Decision:
    """Score a shortlist of (palm, comparison, vote), drawn from a gallery of so many palms."""
    candidates = []
    for palm, comparison, vote in judged:
        # If the runners-up look like the probe too, that much of the likeness is not the palm's.
        others = [theirs.evidence for other, theirs, _ in judged if other.person != palm.person]
        others.sort(reverse=True)
        shared = others[RUNNER_UP] - calibration.usual if len(others) > RUNNER_UP else 0
        evidence = comparison.evidence - max(shared, 0)
        score = calibration.score(weigh(evidence, vote))
        candidates.append(Candidate(palm, score, vote, comparison, evidence))
    candidates.sort(key=lambda candidate: -candidate.score)
    return Decision(tuple(candidates), threshold(palms))
