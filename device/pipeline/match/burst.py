"""From the decisions on a burst's frames to one verdict on the presentation. No I/O."""

import math

from device.pipeline.match.decision import Decision

AGREEING = 2


class Tally:
    """Two frames must pass as one person, and none as anyone else.

    Frames of one hand are far from independent, so the second is not counted on for safety. Instead
    each must pass a threshold at which a false match is `most_frames` times rarer: however the
    frames are related, the presentation then errs no more often than one search does.
    """

    def __init__(self, most_frames: int) -> None:
        self.most_frames = most_frames
        self.decisions: list[Decision] = []

    def add(self, decision: Decision) -> None:
        if self.settled:
            raise ValueError("the presentation has been decided")
        self.decisions.append(decision)

    def threshold(self, decision: Decision) -> float:
        return decision.threshold + math.log10(self.most_frames)

    @property
    def ambiguous(self) -> bool:
        return len({c.palm.person for one in self.decisions for c in one.passing}) > 1

    @property
    def person(self) -> int | None:
        votes = [
            one.best.palm.person
            for one in self.decisions
            if one.best and one.best.score >= self.threshold(one)
        ]
        return votes[0] if len(votes) >= AGREEING and not self.ambiguous else None

    @property
    def settled(self) -> bool:
        return self.person is not None or self.ambiguous or len(self.decisions) >= self.most_frames

    @property
    def deciding(self) -> Decision | None:
        """The frame that the verdict turns on: the second strongest, or the only one."""
        ranked = sorted(self.decisions, key=lambda one: -(one.score or 0))
        return ranked[:AGREEING][-1] if ranked else None
