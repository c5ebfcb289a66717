"""A hundred galleries each of 1, 3, 10 and 30 Tongji palms, where runners-up are few or none."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from device.pipeline.extractor import Sample
from device.pipeline.match.comparison import compare
from device.pipeline.match.decision import Decision, decide
from device.pipeline.match.gallery import Gallery
from device.pipeline.match.model import Model
from device.pipeline.match.recogniser import SHORTLIST
from tools.evaluation.rates import Rate
from tools.research.accuracy.check import Check
from tools.research.accuracy.crossfit import unseen_people
from tools.research.accuracy.open_set import attempt, enrol, read
from tools.research.datasets import TONGJI, list_palms

SIZES = (1, 3, 10, 30)
GALLERIES = 100  # of each size, half of them from each fold
STRANGER_PROBES = 5  # of each of the other fold's 200 palms: 1,000 searches a gallery


def small_galleries(data: Path) -> list[Check]:
    palms, rng = list_palms(data, TONGJI), np.random.default_rng(3)
    strangers: dict[int, list[Rate]] = {size: [] for size in SIZES}
    missed = dict.fromkeys(SIZES, Rate(0, 0))
    for fold in range(2):
        enrolled = enrol(palms, fold)
        ids = [index for index, palm in enumerate(palms) if palm.fold == fold]
        draws = [rng.choice(ids, size, replace=False) for size in SIZES * (GALLERIES // 2)]
        galleries = [frozenset(draw.tolist()) for draw in draws]
        let_in = dict.fromkeys(range(len(galleries)), Rate(0, 0))
        for index, palm in enumerate(palms):
            member = palm.fold == fold
            places = [n for n, gallery in enumerate(galleries) if index in gallery or not member]
            images = palm.probes if member else palm.probes[:STRANGER_PROBES]
            for image in images if places else ():
                probe, model = attempt(read, palm, image), unseen_people(palm, fold)
                decisions = search_many(probe, enrolled, [galleries[n] for n in places], model)
                for n, decision in zip(places, decisions, strict=True):
                    if member:
                        best = decision.best if decision.matched else None
                        found = best is not None and palms[best.palm.id].person == palm.person
                        missed[len(galleries[n])] += Rate(int(not found), 1)
                    else:
                        let_in[n] += Rate(int(decision.matched), 1)
        for n, rate in let_in.items():
            strangers[len(galleries[n])].append(rate)

    checks = []
    for size in SIZES:
        name = f"Tongji, galleries of {size}"
        ranked = sorted(strangers[size], key=lambda rate: rate.share)
        checks += [
            Check(name, "strangers matched, pooled", sum(ranked, Rate(0, 0)), 0.0001),
            Check(name, "at the 95th-percentile gallery", ranked[round(0.95 * GALLERIES)], 0.001),
            Check(name, "members missed", missed[size], 0.02),
        ]
    return checks


def search_many(
    probe: Sample | None, enrolled: Gallery, galleries: Sequence[frozenset[int]], model: Model
) -> list[Decision]:
    """What `Recogniser.identify` decides in each subset of a gallery, comparing no palm twice."""
    if probe is None:
        return [decide([], model.calibration, len(gallery)) for gallery in galleries]
    ranked = enrolled.nearest(probe.posed, len(enrolled))
    place = {palm.id: index for index, palm in enumerate(ranked)}
    shortlists = [sorted(place[i] for i in ids if i in place)[:SHORTLIST] for ids in galleries]
    needed = sorted({index for shortlist in shortlists for index in shortlist})
    comparisons = [compare(probe, ranked[index]) for index in needed]
    votes = model.votes(np.stack([comparison.features for comparison in comparisons])).tolist()
    judged = {i: (ranked[i], c, v) for i, c, v in zip(needed, comparisons, votes, strict=True)}
    return [
        decide([judged[index] for index in shortlist], model.calibration, len(ids))
        for shortlist, ids in zip(shortlists, galleries, strict=True)
    ]
