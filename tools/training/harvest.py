"""Makes labelled comparisons from palms whose owners are known, by searching as a door would."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from device.models.load import load_extractor
from device.pipeline.arrays import Floats
from device.pipeline.extractor import Sample
from device.pipeline.locate.crop import Crop
from device.pipeline.locate.quality import inspect
from device.pipeline.match.comparison import compare
from device.pipeline.match.decision import RUNNER_UP
from device.pipeline.match.gallery import MAX_TEMPLATES, Gallery, Palm
from device.pipeline.match.recogniser import SHORTLIST
from device.pipeline.retry import RetryError
from tools.training.table import ROW, Table

Spoiler = Callable[[Crop], Crop]  # degrades a crop, as a poor camera would


@dataclass(frozen=True)
class KnownPalm:
    person: int
    enrolled: Sequence[Crop]
    probes: Sequence[Crop]


def usable(crops: Sequence[Crop], spoil: Spoiler | None = None) -> Iterator[Sample]:
    """The samples of those crops that would not get a retry."""
    for crop in crops:
        try:
            yield load_extractor().describe(inspect(spoil(crop) if spoil else crop))
        except RetryError:
            continue


def harvest(
    palms: Sequence[KnownPalm],
    source: str,
    part: int,
    spoil: Spoiler | None = None,
    advance: Callable[[], None] = lambda: None,
) -> Table:
    """Compare each probe with its own palm, and with the strangers that the shortlist offers."""
    enrolled = {}
    for index, known in enumerate(palms):
        templates = tuple(s.template for s in usable(known.enrolled[:MAX_TEMPLATES], spoil))
        if templates:
            enrolled[index] = Palm(index, known.person, templates)
    gallery, rows = Gallery(enrolled.values()), []
    for index, known in enumerate(palms):
        searched = sum(palm.person != known.person for palm in enrolled.values())
        labels = (searched, spoil is not None, source, part)
        for probe in usable(known.probes, spoil):
            if index in enrolled:
                rows.append((_features(probe, enrolled[index]), True, 0, *labels))
            nearest = gallery.nearest(probe.posed, SHORTLIST + 2)
            strangers = [palm for palm in nearest if palm.person != known.person][:SHORTLIST]
            found = sorted((_features(probe, p) for p in strangers), key=lambda f: -f[0])
            # The strongest stranger is what must be refused; the next sets what is usual.
            for rank, features in enumerate(found[: RUNNER_UP + 1]):
                rows.append((features, False, rank, *labels))
        advance()
    return Table(np.array(rows, ROW))


def _features(probe: Sample, palm: Palm) -> Floats:
    return compare(probe, palm, thorough=True).features
