"""Takes one image through the recogniser, keeps what each step made, and words the decision."""

from dataclasses import dataclass

from device.models.load import load_extractor
from device.pipeline.arrays import Grey
from device.pipeline.extractor import Sample
from device.pipeline.frame import to_frame
from device.pipeline.locate.crop import Crop
from device.pipeline.match.decision import VOTED_EVIDENCE, Decision, weigh
from device.pipeline.retry import Reason, RetryError
from tools.site.palms.search import Search, is_unknown_back
from tools.site.people import people
from tools.site.people.people import Person


@dataclass(frozen=True)
class Finding:
    """The result of a search that found at least one candidate."""

    decision: Decision
    people: list[Person]  # one for each of the decision's candidates


@dataclass
class Explanation:
    """The result of each step. Steps that were not reached are None."""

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
    if is_unknown_back(found.sample, found.finding.decision if found.finding else None):
        return Explanation(found.frame, found.has_site, found.crop, Reason.BACK)
    return found


def _search(search: Search, sample: Sample) -> Finding | None:
    decision = search.decide(sample)
    if decision.best is None:
        return None
    owners = [people.get(search.store, one.palm.person) for one in decision.candidates]
    if None in owners:  # erased by another command just now
        search.refresh()
        return _search(search, sample)
    return Finding(decision, list(filter(None, owners)))


def admitted(explanation: Explanation) -> bool:
    finding = explanation.finding
    return bool(finding and finding.decision.matched and not finding.people[0].revoked)


def verdict(explanation: Explanation) -> str:
    if explanation.retry:
        return f"retry: {explanation.retry}"
    if explanation.finding and admitted(explanation):
        return f"match: {explanation.finding.people[0].name}"
    return "no match" if explanation.has_site else "a usable palm"


def why(explanation: Explanation) -> list[str]:
    if explanation.retry is Reason.BACK:
        return ["It looks like the back of a hand."]
    if explanation.retry:
        return ["Nobody was searched for."]
    if explanation.finding:
        return _reasons(explanation.finding)
    if explanation.has_site:
        return ["Nobody is enrolled at this site."]
    return ["No site is named, so it cannot be said whose it is."]


def _reasons(finding: Finding) -> list[str]:
    decision, person = finding.decision, finding.people[0]
    best = decision.candidates[0]
    blocks = best.comparison.alignment.blocks
    passes = best.score >= decision.threshold
    reasons = [
        f"The closest palm is {person.name}'s. Its score of {best.score:.2f} "
        f"{'reaches' if passes else 'is below'} the threshold of {decision.threshold:.2f}.",
        f"{(blocks > 0).sum()} of {blocks.size} blocks fit best just where their neighbours put "
        f"them, for evidence of {best.comparison.evidence:.2f}.",
        f"The model's vote for the same palm is {best.vote:.0%}, "
        f"which keeps {weigh(1, best.vote):.0%} of that evidence."
        if best.comparison.evidence >= VOTED_EVIDENCE
        else f"That is too little to put to the vote, so {weigh(1, 0):.0%} of it counts.",
    ]
    if best.comparison.alignment.pattern:
        reasons.append("The two images share a pattern, such as dust, which was taken out first.")
    if round(discount := best.comparison.evidence - best.evidence, 2) > 0:
        reasons.append(f"Other palms resemble it too, which costs {discount:.2f} evidence.")
    others = [
        (other, candidate.score)
        for other, candidate in zip(finding.people, decision.candidates, strict=True)
        if other.id != person.id
    ]
    if others:
        other, score = others[0]
        reasons.append(f"The next person is {other.name}, with {score:.2f}.")
    if passes and not decision.matched:
        reasons.append("A palm that passes as two people is taken for neither.")
    if person.revoked:
        reasons.append(f"{person.name} is revoked, and so never matches.")
    return reasons
