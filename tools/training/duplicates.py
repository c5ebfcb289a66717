"""Finds the palms that a site has under two names."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from device.models.load import default_model
from device.pipeline.locate.crop import Crop
from device.pipeline.match.calibration import threshold
from device.pipeline.match.decision import Decision
from device.pipeline.match.gallery import Entry, Gallery
from device.pipeline.match.recogniser import Recogniser
from tools.training.harvest import usable

Image = TypeVar("Image")


@dataclass(frozen=True)
class SitePalm:
    enrolled: Entry
    crops: Sequence[Crop]  # oldest first; few are looked at, so they may be read on demand
    distinct: bool = False  # its `probes` have been searched for, and resembled nobody else

    @property
    def id(self) -> int:
        return self.enrolled.id

    @property
    def person(self) -> int:
        return self.enrolled.person


@dataclass
class Duplicates:
    pairs: list[tuple[int, int]] = field(default_factory=list)  # ids of palms that pass as one
    distinct: set[int] = field(default_factory=set)  # those newly found to resemble nobody else


def probes(images: Sequence[Image]) -> list[Image]:
    """The first and the last, which are the likeliest to be from different days."""
    return [*images[:1], *images[1:][-1:]]


def is_distinct(decision: Decision, person: int | None) -> bool:
    """Whether nobody else could pass under any model. Each only takes evidence away."""
    least = default_model().calibration.evidence(threshold(1))
    others = (one for one in decision.candidates if one.palm.person != person)
    return all(one.comparison.evidence < least for one in others)


def find_duplicates(palms: Sequence[SitePalm], advance: Callable[[], None]) -> Duplicates:
    """Pairs of palms, under different people, that the default model takes for one.

    Each is searched for only among the distinct ones and those before it. Among all, a palm with
    four names would be its own runner-up, and pass as none of them.
    """
    gallery = Gallery(palm.enrolled for palm in palms if palm.distinct)
    recogniser, found = Recogniser(default_model()), Duplicates()
    for palm in (palm for palm in palms if not palm.distinct):
        samples = usable(probes(palm.crops))
        decisions = [recogniser.identify(one, gallery, every_rival=True) for one in samples]
        rivals = (rival.palm for decision in decisions for rival in decision.passing)
        found.pairs += sorted({(one.id, palm.id) for one in rivals if one.person != palm.person})
        if all(is_distinct(decision, palm.person) for decision in decisions):
            found.distinct.add(palm.id)
        gallery.put(palm.enrolled)
        advance()
    found.pairs.sort()
    return found
