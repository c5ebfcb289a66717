"""A door's verdicts on whole presentations, with Tongji's sittings as bursts.

A sitting's images differ more than a real burst's frames, which gives a stranger more chances.
"""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from device.capture.settings import PresentationSettings
from device.pipeline.match.burst import Tally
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
    """The second sitting is cut into bursts of each length, shown as member and as stranger."""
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
                    tally = Tally(length)
                    for decision in decisions[start : start + length]:
                        if decision and not tally.settled:
                            tally.add(decision)
                    counts[length, "shown"] += fold == palm.fold
                    if tally.person is not None:
                        right = people[tally.person] == palm.person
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
