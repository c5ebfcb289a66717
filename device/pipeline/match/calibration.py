"""The score's scale, and the threshold on it.

A score of s means that about one stranger's comparison in 10^s, or fewer, comes out as strong.
"""

import json
import math
from dataclasses import asdict, dataclass

# The stated rate is 1 false match in 10,000 searches. The tail is extrapolated, and cameras differ,
# so the threshold aims ten times lower.
AIMED_RATE = 1e-5
# A small gallery gets the threshold of one this large, not a looser one of its own.
FLOOR_PALMS = 1000


@dataclass(frozen=True)
class Calibration:
    """An exponential tail for strangers' evidence."""

    origin: float  # the evidence at which the tail, drawn backwards, has score 0
    decade: float  # the further evidence that is ten times rarer
    usual: float  # the evidence that the second strongest stranger on a shortlist seldom exceeds

    def __post_init__(self) -> None:
        if not (math.isfinite(self.origin + self.decade + self.usual) and self.decade > 0):
            raise ValueError(f"not a calibration: {self}")

    @classmethod
    def from_json(cls, text: str) -> "Calibration":
        return cls(**json.loads(text))

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    def score(self, evidence: float) -> float:
        return (evidence - self.origin) / self.decade

    def evidence(self, score: float) -> float:
        return self.origin + score * self.decade


def threshold(palms: int) -> float:
    """The score that a match needs in a search of so many palms."""
    return math.log10(max(palms, FLOOR_PALMS) / AIMED_RATE)
