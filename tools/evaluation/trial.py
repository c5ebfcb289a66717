"""Everything that one evaluation observed, before any rate is worked out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from device.pipeline.arrays import Mask
from device.pipeline.locate.crop import Crop
from tools.evaluation.folder import Listing, PalmImage
from tools.evaluation.metrics import Indices, Scores
from tools.evaluation.protocols import Split
from tools.evaluation.settings import Settings


@dataclass(frozen=True)
class Shot:
    image: PalmImage
    palm: int  # its place in the split
    crop: Crop  # after a failure, the whole frame made small
    failure: str | None = None


@dataclass(frozen=True)
class GallerySearches:
    """Every probe, searched in one gallery."""

    palms: Indices  # rising
    scores: Scores  # probes × palms; minus infinity where there was no comparison
    matched: Mask | None  # the method's own decisions, if it makes any


@dataclass(frozen=True)
class Comparisons:
    probes: Indices
    palms: Indices
    mated: Mask
    scores: Scores


@dataclass(frozen=True)
class Trial:
    settings: Settings
    listing: Listing
    unreadable: dict[str, str]  # why, by name
    split: Split
    enrolled: list[list[Shot]]  # by palm
    probes: list[Shot]
    closed: GallerySearches  # all palms enrolled
    open: list[GallerySearches]  # each half of the people enrolled, or neither
    comparisons: Comparisons

    @cached_property
    def mates(self) -> Indices:
        """Each probe's own palm."""
        return np.array([shot.palm for shot in self.probes])

    @cached_property
    def acquired(self) -> Mask:
        return np.array([shot.failure is None for shot in self.probes])

    @property
    def failures(self) -> list[Shot]:
        return [s for shots in (*self.enrolled, self.probes) for s in shots if s.failure]
