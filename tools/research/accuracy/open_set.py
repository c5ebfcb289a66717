"""The standard protocol: enrol half the people, probe with everyone, then swap the halves."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from device.models.load import load_extractor
from device.pipeline.extractor import Sample
from device.pipeline.match.decision import Decision
from device.pipeline.match.gallery import Gallery, Palm
from device.pipeline.match.recogniser import Recogniser
from device.pipeline.retry import RetryError
from tools.evaluation.rates import Rate
from tools.research.accuracy.crossfit import ModelFor, unseen_people
from tools.research.datasets import PalmFolder, read_frame

Reader = Callable[[PalmFolder, Path], Sample]  # may raise RetryError
# A palm, whether it is a member, and the decisions on its probes. A retry is None.
Searched = tuple[PalmFolder, bool, list[Decision | None]]


@dataclass(frozen=True)
class Check:
    """One line of the accuracy table."""

    data: str
    measure: str
    rate: Rate
    most: float | None = None  # the target, as a share; without one the rate is only reported

    @property
    def holds(self) -> bool:
        return self.most is None or (self.rate.total > 0 and self.rate.share <= self.most)

    @property
    def target(self) -> str:
        if self.most is None:
            return ""
        return f"≤ {100 * self.most:g}%" if self.most else "none"


@dataclass(frozen=True)
class Errors:
    strangers_matched: Rate
    mistaken: Rate  # members matched as someone else; they are among the missed too
    retries: Rate
    missed: Rate  # retries included

    @classmethod
    def of(cls, outcomes: Counter[str]) -> "Errors":
        total, retries = outcomes["probes"], outcomes["retries"]
        return cls(
            strangers_matched=Rate(outcomes["let in"], total - retries),
            mistaken=Rate(outcomes["mistaken"], total - retries),
            retries=Rate(retries, total),
            missed=Rate(total - outcomes["found"], total),
        )


def read(palm: PalmFolder, image: Path) -> Sample:
    return load_extractor().extract(read_frame(image), cropped=palm.cropped)


def attempt(reader: Reader, palm: PalmFolder, image: Path) -> Sample | None:
    try:
        return reader(palm, image)
    except RetryError:
        return None


def enrol(palms: Sequence[PalmFolder], fold: int, reader: Reader = read) -> Gallery:
    """One fold's palms, under their indices in `palms`. A palm with no usable image is absent."""
    people, gallery = [palm.person for palm in palms], Gallery()
    for index, palm in enumerate(palms):
        if palm.fold == fold and palm.probes:
            samples = (attempt(reader, palm, image) for image in palm.enrolled)
            if templates := tuple(sample.template for sample in samples if sample):
                gallery.put(Palm(index, people.index(palm.person), templates))
    return gallery


def searches(
    palms: Sequence[PalmFolder], reader: Reader = read, model_for: ModelFor = unseen_people
) -> Iterator[Searched]:
    """Searches for each palm's probes twice: as a member, and as a stranger."""
    galleries = [enrol(palms, fold, reader) for fold in range(2)]
    for palm in (palm for palm in palms if palm.probes):
        samples = [attempt(reader, palm, image) for image in palm.probes]
        for fold, gallery in enumerate(galleries):
            identify = Recogniser(model_for(palm, fold)).identify
            decisions = [identify(sample, gallery) if sample else None for sample in samples]
            yield palm, fold == palm.fold, decisions


def outcomes(palms: Sequence[PalmFolder], searched: Searched) -> Counter[str]:
    palm, member, decisions = searched
    counts: Counter[str] = Counter()
    for decision in decisions:
        counts["probes"] += member
        counts["retries"] += member and decision is None
        if decision and decision.best and decision.matched:
            right = palms[decision.best.palm.id].person == palm.person
            counts["found" if right else "mistaken" if member else "let in"] += 1
    return counts


def outcomes_by_palm(
    palms: Sequence[PalmFolder], reader: Reader, model_for: ModelFor
) -> dict[PalmFolder, Counter[str]]:
    counts: dict[PalmFolder, Counter[str]] = {palm: Counter() for palm in palms}
    for searched in searches(palms, reader, model_for):
        counts[searched[0]].update(outcomes(palms, searched))
    return counts


def open_set(
    palms: Sequence[PalmFolder], reader: Reader = read, model_for: ModelFor = unseen_people
) -> Errors:
    return Errors.of(sum(outcomes_by_palm(palms, reader, model_for).values(), Counter()))
