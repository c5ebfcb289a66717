"""Makes labelled comparisons from palms whose owners are known, by searching as a door would."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from device.models.load import load_extractor
from device.pipeline.arrays import Floats
from device.pipeline.extractor import Sample
from device.pipeline.locate.crop import Crop
from device.pipeline.locate.quality import inspect
from device.pipeline.match.comparison import FEATURES, Comparison, compare, pursue_close_calls
from device.pipeline.match.decision import RUNNER_UP, VOTED_EVIDENCE
from device.pipeline.match.gallery import MAX_TEMPLATES, Gallery, Palm
from device.pipeline.match.recogniser import SHORTLIST
from device.pipeline.retry import RetryError
from tools.training.table import ROW, Table, View

Spoiler = Callable[[Crop], Crop]  # degrades a crop, as a poor camera would


@dataclass(frozen=True)
class KnownPalm:
    person: int
    enrolled: Sequence[Crop]
    probes: Sequence[Crop]


@dataclass(frozen=True)
class Camera:
    """An imagined one."""

    view: View
    spoil: Spoiler


def usable(crops: Sequence[Crop], camera: Camera | None = None) -> Iterator[Sample]:
    """The samples of those crops that would not get a retry."""
    for crop in crops:
        try:
            seen = camera.spoil(replace(crop, surround=None)) if camera else crop
            yield load_extractor().describe(inspect(seen))
        except RetryError:
            continue


def harvest(
    palms: Sequence[KnownPalm],
    source: str,
    part: int,
    camera: Camera | None = None,
    advance: Callable[[], None] = lambda: None,
) -> Table:
    """Compare each probe with its own palm, and with the strangers that the shortlist offers."""
    enrolled = {}
    for index, known in enumerate(palms):
        templates = tuple(s.template for s in usable(known.enrolled[:MAX_TEMPLATES], camera))
        if templates:
            enrolled[index] = Palm(index, known.person, templates)
    gallery, rows = Gallery(enrolled.values()), []
    for index, known in enumerate(palms):
        searched = sum(palm.person != known.person for palm in enrolled.values())
        labels = (searched, camera.view if camera else View.AS_CAPTURED, source, part)
        for probe in usable(known.probes, camera):
            if index in enrolled:
                (own,) = pursue_close_calls([compare(probe, enrolled[index])])
                rows.append((_features(own), True, 0, *labels))
            # The strongest stranger sets the scale, the next what is usual, and any may pass.
            for rank, one in enumerate(_strangers(probe, gallery, known.person, not camera)):
                if rank <= RUNNER_UP or one.evidence >= VOTED_EVIDENCE:
                    rows.append((_features(one), False, rank, *labels))
        advance()
    return Table(np.array(rows, ROW))


def _strangers(probe: Sample, gallery: Gallery, person: int, thorough: bool) -> list[Comparison]:
    """Strongest first.

    A calibration needs the first pursued to the end. A door does that only for the closest calls,
    so the tail of what it does for all would say too little about them.
    """
    offered = (palm for some in gallery.shortlists(probe.posed, SHORTLIST + 2) for palm in some)
    quick = [compare(probe, palm) for palm in offered if palm.person != person]
    quick.sort(key=lambda one: -one.evidence)
    found = pursue_close_calls(quick)
    if thorough and quick:
        found[0] = quick[0].pursue(recut_from=0)
    return sorted(found, key=lambda one: -one.evidence)


def _features(comparison: Comparison) -> Floats:
    if comparison.evidence >= VOTED_EVIDENCE:
        return comparison.features
    return np.pad(np.array([comparison.evidence], np.float32), (0, len(FEATURES) - 1))
