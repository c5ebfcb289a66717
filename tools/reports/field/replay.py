"""Whom a logged burst would have been taken for, with other scores or another threshold. No I/O."""

from collections.abc import Sequence
from typing import NamedTuple

from device.pipeline.match.burst import Consensus, margin

UNKNOWN = "?"
# The log does not say how many frames a burst was allowed, which is 2 to 10.
LEAST_MARGIN, MOST_MARGIN = margin(2), margin(10)


class Frame(NamedTuple):
    """Its best candidate, and the bounds of their score."""

    person: str
    least: float
    most: float


def replay(
    frames: Sequence[Frame], runner_up: float, threshold: float, *, whole: bool
) -> str | None:
    """The person, None for nobody, or UNKNOWN. A burst that was decided early is not `whole`."""
    surely, perhaps = Consensus[str](), Consensus[str]()  # on the scores' lower and upper bounds
    for frame in frames:
        may_have_ended = perhaps.enough_passed
        surely.add([(frame.person, frame.least)], threshold, threshold - LEAST_MARGIN)
        perhaps.add([(frame.person, frame.most)], threshold, threshold - MOST_MARGIN)
        if surely.ambiguous and not may_have_ended:
            return None
        if surely.enough_passed:
            contested = perhaps.ambiguous or runner_up >= threshold - MOST_MARGIN
            return UNKNOWN if contested else surely.person
    return None if whole and not perhaps.enough_passed else UNKNOWN
