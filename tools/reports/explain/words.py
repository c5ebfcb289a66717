"""The decision about one image, and the reasons for it, in words."""

from device.pipeline.match.decision import weigh
from tools.reports.explain.explanation import Explanation, Finding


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
    if explanation.retry:
        return ["Nobody was searched for."]
    if explanation.finding:
        return _reasons(explanation.finding)
    if explanation.has_site:
        return ["Nobody is enrolled at this site."]
    return ["Name a site with --site to see whose it is, and why."]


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
        f"{best.vote:.0%} of the forest votes for the same palm, "
        f"which keeps {weigh(1, best.vote):.0%} of that evidence.",
    ]
    if round(finding.discount, 2) > 0:
        reasons.append(f"Other palms resemble it too, which costs {finding.discount:.2f} evidence.")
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
