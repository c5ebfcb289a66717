"""A door's verdicts on whole presentations, with Tongji's sessions as bursts.

A session's images differ more than a real burst's frames, which gives a stranger more chances.
"""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from device.capture.settings import PresentationSettings
from device.pipeline.match.burst import Burst
from device.pipeline.match.recogniser import Recogniser
from tools.evaluation.rates import Rate
from tools.research.accuracy.check import Check
from tools.research.accuracy.crossfit import ModelFor, unseen_people
from tools.research.accuracy.open_set import attempt, enrol, read
from tools.research.datasets import TONGJI, PalmFolder, list_palms

LENGTHS = (2, PresentationSettings().frames, 10)


def tongji_bursts(data: Path) -> list[Check]:
    return bursts(list_palms(data, TONGJI))


def bursts(palms: Sequence[PalmFolder], model_for: ModelFor = unseen_people) -> list[Check]:
    """The second session is cut into bursts of each length, shown as member and as stranger."""
    galleries = [enrol(palms, fold) for fold in range(2)]
    people = [palm.person for palm in palms]
    counts: Counter[tuple[int, str]] = Counter()
    for palm in palms:
        samples = [attempt(read, palm, image) for image in palm.probes]
        for fold, gallery in enumerate(galleries):
            recogniser = Recogniser(model_for(palm, fold))
            decisions = [sample and recogniser.identify(sample, gallery) for sample in samples]
            for length in LENGTHS:
                for start in range(0, len(decisions) - length + 1, length):
                    burst = Burst(length)
                    for decision in decisions[start : start + length]:
                        if decision and not burst.settled:
                            burst.take(decision)
                    counts[length, "shown"] += fold == palm.fold
                    if burst.person is not None:
                        right = people[burst.person] == palm.person
                        counts[length, "found" if right else "wrong"] += 1
    checks = []
    for length in LENGTHS:
        name, shown = f"Tongji, bursts of {length}", counts[length, "shown"]
        missed = shown - counts[length, "found"]
        checks += [
            Check(
                name,
                "strangers let in, or members mistaken",
                Rate(counts[length, "wrong"], shown),
                0,
            ),
            Check(name, "members missed", Rate(missed, shown)),
        ]
    return checks
