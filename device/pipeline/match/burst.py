"""Combines the decisions on a burst's frames into one for the presentation. No I/O.

The field report replays logged bursts with this rule, so importing it loads no kernels.
"""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Generic, TypeVar

if TYPE_CHECKING:
    from device.pipeline.match.decision import Decision

AGREEING = 2
Person = TypeVar("Person")


class Consensus(Generic[Person]):
    """Two frames must pass as one person, and none as anyone else."""

    def __init__(self) -> None:
        self._passes: list[Person] = []
        self._contenders: set[Person] = set()

    def add(
        self, scores: Sequence[tuple[Person, float]], threshold: float, rival_threshold: float
    ) -> None:
        """Count one frame's scores, best first. A rival needs less than a pass does."""
        self._passes += [person for person, score in scores[:1] if score >= threshold]
        self._contenders |= {person for person, score in scores if score >= rival_threshold}

    @property
    def enough_passed(self) -> bool:
        return len(self._passes) >= AGREEING

    @property
    def ambiguous(self) -> bool:
        return len(self._contenders) > 1

    @property
    def person(self) -> Person | None:
        return self._passes[0] if self.enough_passed and not self.ambiguous else None


def margin(most_frames: int) -> float:
    """How far a burst's threshold is above that of a single search.

    Frames of one hand are far from independent, so the second is not counted on for safety. Instead
    each must pass a threshold at which a false match is `most_frames` times rarer: however the
    frames are related, the presentation then errs no more often than one search does.
    """
    return math.log10(most_frames)


class Burst(Consensus[int]):
    """The searches of one presentation. Call `take` with each frame's until it is `settled`."""

    def __init__(self, most_frames: int) -> None:
        super().__init__()
        self.most_frames = most_frames
        self.decisions: list[Decision] = []

    def take(self, decision: "Decision") -> None:
        if self.settled:
            raise ValueError("the presentation has been decided")
        self.decisions.append(decision)
        scores = [(one.palm.person, one.score) for one in decision.candidates]
        self.add(scores, self.threshold(decision), decision.threshold)

    def threshold(self, decision: "Decision") -> float:
        return decision.threshold + margin(self.most_frames)

    @property
    def settled(self) -> bool:
        return self.enough_passed or self.ambiguous or len(self.decisions) >= self.most_frames

    @property
    def deciding(self) -> "Decision | None":
        """The frame that the verdict turns on: the second strongest, or the only one."""
        ranked = sorted(self.decisions, key=lambda one: -(one.score or 0))
        return ranked[:AGREEING][-1] if ranked else None
