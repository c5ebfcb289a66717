"""Take one image as far through the recogniser as it goes, and keep what each step made."""

from dataclasses import dataclass

from device.models.load import load_extractor
from device.pipeline.arrays import Grey
from device.pipeline.extractor import Sample
from device.pipeline.frame import to_frame
from device.pipeline.locate.crop import Crop
from device.pipeline.match.decision import Decision
from device.pipeline.retry import Reason, RetryError
from tools.site.palms.search import Search
from tools.site.people import people
from tools.site.people.people import Person


@dataclass(frozen=True)
class Finding:
    """A search that had someone to rank."""

    decision: Decision
    people: list[Person]  # one for each of the decision's candidates
    discount: float  # evidence that the best lost because the runners-up resemble the image too


@dataclass
class Explanation:
    """What a step did not reach stays None."""

    frame: Grey
    has_site: bool
    crop: Crop | None = None
    retry: Reason | None = None
    sample: Sample | None = None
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
    found.crop = found.sample.crop
    found.finding = _search(search, found.sample) if search else None
    return found


def _search(search: Search, sample: Sample) -> Finding | None:
    decision = search.decide(sample)
    if decision.best is None:
        return None
    owners = [people.get(search.store, one.palm.person) for one in decision.candidates]
    if None in owners:  # erased by another command just now
        search.refresh()
        return _search(search, sample)
    discount = decision.best.comparison.evidence - decision.best.evidence
    return Finding(decision, list(filter(None, owners)), discount)
