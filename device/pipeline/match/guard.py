"""Tell whether an alignment rests on a pattern, and if so align again without it."""

from device.pipeline.match.following import STIFFNESSES, Alignment, align, follow, start
from device.pipeline.match.pattern import Pattern

GUARDED_EVIDENCE = 0.09  # below it nothing can pass, and a pattern cannot be told from chance
SAME_SKETCH = 0.15  # share of the bits: only one palm comes so close, whatever lies over it
# An alignment is rigid if one shift has this share of its evidence, and its net gains less than
# this in similarity. A pattern that keeps its angle and size is both.
RIGID_SHARE, RIGID_GAIN = 0.3, 0.065
# A pattern lifts the code's agreement and leaves the coarse lines and deep creases behind. Another
# light lowers all three. The weights are a logistic fit's, and the limit spares nearly every member
# who lay rigid under another light. What gets past it is left to the forest.
CODE_WEIGHT, CREASE_WEIGHT, MOST_DISCORD = 0.5, 0.14, 0.645


def guarded(found: Alignment, *, followed: bool = True) -> Alignment:
    """The alignment as it is, or if it rests on a shared pattern, a new one without that."""
    if found.pattern or found.evidence < GUARDED_EVIDENCE or discord(found) < MOST_DISCORD:
        return found
    if found.rigid.evidence < RIGID_SHARE * found.evidence:
        return found
    if not followed:  # a first net is too rough to judge by
        return guarded(follow(found, STIFFNESSES[1:2]))
    return found if found.stretch_gain > RIGID_GAIN else without_pattern(found)


def without_pattern(found: Alignment) -> Alignment:
    """The palm may lie close to the pattern, or wherever the sketch finds it without that."""
    probe, template = found.probe, found.template
    pattern = Pattern.of(probe, template, found.rigid)
    tried = start(probe, template, pattern), align(probe, template, found.net, pattern)
    return max(tried, key=lambda one: one.evidence)


def unshared_evidence(found: Alignment) -> float:
    """What would be left if a rigid alignment's agreement were a pattern's. For the forest."""
    rigid = found.rigid.evidence >= RIGID_SHARE * found.evidence and found.stretch_gain < RIGID_GAIN
    if found.pattern or not rigid or found.sketch_distance < SAME_SKETCH:
        return found.evidence
    return follow(without_pattern(found)).evidence


def discord(found: Alignment) -> float:
    """How much worse the coarse lines and the creases agree than the bit code would suggest."""
    bits = found.bits
    lifted = CODE_WEIGHT * bits.coarse_agreement - CREASE_WEIGHT * bits.fine_creases
    return found.sketch_distance + lifted
