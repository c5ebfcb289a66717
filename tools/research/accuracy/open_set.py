"""The standard protocol: enrol half the people, probe with everyone, then swap the halves."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from device.models.load import load_extractor
from device.pipeline.extractor import Sample
from device.pipeline.frame import to_frame
from device.pipeline.match.gallery import Gallery, Palm
from device.pipeline.match.recogniser import Recogniser
from device.pipeline.retry import RetryError
from tools.common.images import read_image
from tools.evaluation.rates import Rate
from tools.research.accuracy.crossfit import ModelFor, unseen_people
from tools.research.datasets import TONGJI, PalmFolder

Reader = Callable[[PalmFolder, Path], Sample]  # may raise RetryError


@dataclass(frozen=True)
class Errors:
    strangers_matched: Rate
    mistaken: Rate  # members matched as someone else; they are among the missed too
    retries: Rate
    missed: Rate  # retries included

    @property
    def missed_apart_from_retries(self) -> Rate:
        return Rate(self.missed.count - self.retries.count, self.missed.total - self.retries.count)


def read(palm: PalmFolder, image: Path) -> Sample:
    return load_extractor().extract(to_frame(read_image(image)), cropped=palm.dataset == TONGJI)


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


def open_set(
    palms: Sequence[PalmFolder], reader: Reader = read, model_for: ModelFor = unseen_people
) -> Errors:
    """Each probe is searched for twice: once as a member, and once as a stranger."""
    return open_set_by_group(palms, [palms], reader, model_for)[0]


def open_set_by_group(
    palms: Sequence[PalmFolder],
    groups: Sequence[Sequence[PalmFolder]],
    reader: Reader,
    model_for: ModelFor,
) -> list[Errors]:
    """The errors of each group's probes, in the galleries of all the palms."""
    galleries = [enrol(palms, fold, reader) for fold in range(2)]
    return [_probe(palms, group, galleries, reader, model_for) for group in groups]


def _probe(
    palms: Sequence[PalmFolder],
    group: Sequence[PalmFolder],
    galleries: Sequence[Gallery],
    reader: Reader,
    model_for: ModelFor,
) -> Errors:
    counts: Counter[str] = Counter()
    for palm in group:
        for image in palm.probes:
            counts["probes"] += 1
            probe = attempt(reader, palm, image)
            if probe is None:
                counts["retries"] += 1
                continue
            for fold, gallery in enumerate(galleries):
                decision = Recogniser(model_for(palm, fold)).identify(probe, gallery)
                if decision.best and decision.matched:
                    right = palms[decision.best.palm.id].person == palm.person
                    counts["found" if right else "mistaken" if fold == palm.fold else "let in"] += 1
    total = counts["probes"]
    searched = total - counts["retries"]
    return Errors(
        strangers_matched=Rate(counts["let in"], searched),
        mistaken=Rate(counts["mistaken"], searched),
        retries=Rate(counts["retries"], total),
        missed=Rate(total - counts["found"], total),
    )
