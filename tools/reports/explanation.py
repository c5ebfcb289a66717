"""Take one image as far through the recogniser as it goes, and keep what each step made."""

from dataclasses import dataclass

from device.models.load import load_extractor
from device.pipeline.arrays import Grey
from device.pipeline.extractor import Sample
from device.pipeline.frame import to_frame
from device.pipeline.lines.curve import Lines
from device.pipeline.lines.mean import mean_lines
from device.pipeline.lines.trace import trace_lines
from device.pipeline.locate.crop import Crop
from device.pipeline.match.decision import Decision, weigh
from device.pipeline.match.gallery import MAX_TEMPLATES, Gallery, Palm
from device.pipeline.retry import Reason, RetryError
from tools.site import frames, people, templates
from tools.site.people import Person
from tools.site.search import Search, spread


@dataclass(frozen=True)
class Finding:
    """A search that had someone to rank."""

    decision: Decision
    people: list[Person]  # one for each of the decision's candidates
    means: Lines  # the best candidate's, in its own crops
    discount: float  # evidence that it lost because the runners-up resemble the image too


@dataclass
class Explanation:
    """What a step did not reach stays None."""

    frame: Grey
    has_site: bool
    crop: Crop | None = None
    retry: Reason | None = None
    sample: Sample | None = None
    lines: Lines | None = None
    finding: Finding | None = None


def examine(pixels: Grey, cropped: bool, search: Search | None) -> Explanation:
    extractor = load_extractor()
    found = Explanation(to_frame(pixels), has_site=search is not None)
    try:
        found.crop = extractor.crop(found.frame, cropped=cropped)  # to show, even if it is refused
        found.sample = extractor.extract(found.frame, cropped=cropped)
    except RetryError as retry:
        found.retry = retry.reason
        return found
    found.crop, found.lines = found.sample.crop, trace_lines(found.sample.crop)
    found.finding = _search(search, found.sample) if search else None
    return found


def _search(search: Search, sample: Sample) -> Finding | None:
    decision = search.recogniser.identify(sample, Gallery(search.palms.values()))
    if decision.best is None:
        return None
    owners = [people.get(search.store, one.palm.person) for one in decision.candidates]
    if None in owners:  # erased by another command just now
        search.refresh()
        return _search(search, sample)
    best = decision.best
    counted = search.recogniser.model.calibration.evidence(best.score) / weigh(1, best.vote)
    discount = best.comparison.evidence - counted
    return Finding(decision, list(filter(None, owners)), _means(search, best.palm), discount)


def _means(search: Search, palm: Palm) -> Lines:
    records = (one for one in frames.palms_of(search.store, palm.person) if one.id == palm.id)
    kept = spread([frame for record in records for frame in record.frames], MAX_TEMPLATES)
    samples = (templates.sample_of(search.store, frame.id, search.extractor) for frame in kept)
    return mean_lines([trace_lines(sample.crop) for sample in samples if sample])
