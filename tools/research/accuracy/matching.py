"""The matcher on Tongji: clean, degraded, in bursts and in small galleries."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from device.capture.settings import PresentationSettings
from device.models.load import load_extractor
from device.pipeline.extractor import Sample
from device.pipeline.locate.crop import Crop, whole
from device.pipeline.match.burst import Burst
from device.pipeline.match.comparison import FEATURES, compare, pursue_close_calls
from device.pipeline.match.decision import Decision
from device.pipeline.match.gallery import Gallery
from device.pipeline.match.model import Model
from device.pipeline.match.recogniser import SHORTLIST, Recogniser
from tools.common.images import read_image
from tools.evaluation.rates import Rate
from tools.research.ablation import cross_fitted_votes, wrong_in
from tools.research.accuracy.crossfit import ModelFor, unseen_camera, unseen_people
from tools.research.accuracy.open_set import (
    Check,
    Errors,
    Reader,
    Searched,
    attempt,
    enrol,
    open_set,
    outcomes,
    read,
    searches,
)
from tools.research.datasets import TONGJI, PalmFolder, list_palms
from tools.research.spoil import blurred, overlaid, pattern, slid
from tools.training.table import Table, View

ONE_IN_4000 = 1 / 4000
STATED_RATE = 1 / 10_000
SLIDING_MISSED = 0.02

BURST_LENGTHS = (2, PresentationSettings().frames, 10)

SIZES = (1, 3, 10, 30)
GALLERIES = 100  # of each size, half of them from each fold
STRANGER_PROBES = 5  # of each of the other fold's 200 palms: 1,000 searches a gallery


def tongji(data: Path) -> list[Check]:
    return singly_and_in_bursts(list_palms(data, TONGJI))


def singly_and_in_bursts(
    palms: Sequence[PalmFolder], model_for: ModelFor = unseen_people
) -> list[Check]:
    """Single searches, and a door's verdicts on the same ones, cut into bursts of each length.

    A session's images differ more than a real burst's frames, which gives a stranger more chances.
    """
    single: Counter[str] = Counter()
    bursts: dict[int, Counter[str]] = {length: Counter() for length in BURST_LENGTHS}
    for searched in searches(palms, read, model_for):
        single.update(outcomes(palms, searched))
        for length, count in bursts.items():
            count.update(_burst_outcomes(palms, searched, length))
    checks = _checks("Tongji", Errors.of(single), 0.002)
    for length, count in bursts.items():
        name, shown = f"Tongji, bursts of {length}", count["shown"]
        checks += [
            Check(name, "strangers let in, or members mistaken", Rate(count["wrong"], shown), 0),
            Check(name, "members missed", Rate(shown - count["found"], shown)),
        ]
    return checks


def _burst_outcomes(palms: Sequence[PalmFolder], searched: Searched, length: int) -> Counter[str]:
    palm, member, decisions = searched
    count: Counter[str] = Counter()
    for start in range(0, len(decisions) - length + 1, length):
        burst = Burst(length)
        for decision in decisions[start : start + length]:
            if decision and not burst.settled:
                burst.take(decision)
        count["shown"] += member
        if burst.person is not None:
            count["found" if palms[burst.person].person == palm.person else "wrong"] += 1
    return count


def tongji_blurred(data: Path) -> list[Check]:
    """Every probe is blurred, and so is every image of one enrolled palm in ten."""
    palms, rng = list_palms(data, TONGJI), np.random.default_rng(1)
    soft = {palms[index].name for index in rng.permutation(len(palms))[: len(palms) // 10]}

    def blur(palm: PalmFolder, image: Path, crop: Crop) -> Crop:
        spoilt = palm.name in soft or image in palm.probes
        return blurred(crop, rng.uniform(1.5, 3)) if spoilt else crop

    errors, name = open_set(palms, _spoiling(blur)), "Tongji, blurred"
    missed = Rate(errors.missed.count - errors.retries.count, errors.mistaken.total)
    return [
        *_checks(name, errors, None)[:-1],
        Check(name, "members missed, retries apart", missed, 0.05),
        Check(name, "retries", errors.retries),
    ]


def tongji_patterned(data: Path) -> list[Check]:
    faint = pattern(np.random.default_rng(2), sigma=1.5, strength=2)
    reader = _spoiling(lambda _palm, _image, crop: overlaid(crop, faint))
    errors = open_set(list_palms(data, TONGJI), reader)
    return _checks("Tongji, one pattern added", errors, 0.04)


def tongji_pattern_sliding(data: Path) -> list[Check]:
    """The same pattern at an unknown place, up to 6 px off, as in crops that were cut elsewhere."""
    errors = open_set(list_palms(data, TONGJI), _sliding(2))
    return _checks("Tongji, that pattern sliding", errors, SLIDING_MISSED)


def tongji_other_patterns(data: Path) -> list[Check]:
    """A site's forest differs from ours, so each pattern is judged by one of its own seed."""
    palms, name = list_palms(data, TONGJI), "Tongji, three other patterns and models"
    runs = [open_set(palms, _sliding(n), partial(unseen_people, seed=n)) for n in (20, 21, 22)]
    matched = sum((errors.strangers_matched for errors in runs), Rate(0, 0))
    missed = sum((errors.missed for errors in runs), Rate(0, 0))
    return [
        Check(name, "strangers matched", matched, STATED_RATE),
        Check(name, "members missed", missed, SLIDING_MISSED),
    ]


def _sliding(seed: int) -> Reader:
    rng = np.random.default_rng(seed)
    faint = pattern(rng, sigma=1.5, strength=2)
    return _spoiling(lambda _palm, _image, crop: overlaid(crop, slid(faint, rng, 6)))


def _spoiling(spoil: Callable[[PalmFolder, Path, Crop], Crop]) -> Reader:
    def read(palm: PalmFolder, image: Path) -> Sample:
        spoilt = spoil(palm, image, whole(read_image(image)))
        return load_extractor().extract(spoilt.pixels, cropped=True)

    return read


def _checks(name: str, errors: Errors, missed: float | None) -> list[Check]:
    return [
        Check(name, "strangers matched", errors.strangers_matched, ONE_IN_4000),
        Check(name, "members taken for another", errors.mistaken, ONE_IN_4000),
        Check(name, "members missed", errors.missed, missed),
    ]


def tongji_every_image(data: Path) -> list[Check]:
    """Each image among all other people's palms, by a model that was fitted without the set."""
    palms, matched = list_palms(data, TONGJI), Rate(0, 0)
    enrolled = [*enrol(palms, 0).palms, *enrol(palms, 1).palms]
    others = Gallery(enrolled)
    for palm in palms:
        own = [one for one in enrolled if palms[one.id].person == palm.person]
        for one in own:
            others.drop(one.id)
        identify = Recogniser(unseen_camera(palm, 0)).identify
        for image in palm.images:
            if sample := attempt(read, palm, image):
                matched += Rate(int(bool(identify(sample, others).passing)), 1)
        for one in own:
            others.put(one)
    return [Check("Tongji, every image among all others", "strangers matched", matched, 0)]


def harshest_patterns(_data: Path) -> list[Check]:
    """The faulty cameras' comparisons that `make models` has stored, with no runners-up."""
    table, name = Table.reference(), "Faulty cameras"
    missed, passed = wrong_in(table, cross_fitted_votes(table, FEATURES), View.FAULTY_CAMERA)
    return [
        Check(name, "strangers passed", passed, 5 / 10_533),
        Check(name, "members missed", missed, 0.12),
    ]


def small_galleries(data: Path) -> list[Check]:
    """Many galleries of each of a few palms, where runners-up are few or none."""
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
    """What `Recogniser.identify` decides in each subset of a gallery, comparing no palm twice.

    Each subset has one shortlist, of its closest palms, as if the coarse scan had passed them all.
    """
    judge = Recogniser(model).judge
    if probe is None:
        return [judge([], len(gallery)) for gallery in galleries]
    ranked = next(enrolled.shortlists(probe.posed, len(enrolled)))
    place = {palm.id: index for index, palm in enumerate(ranked)}
    shortlists = [sorted(place[i] for i in ids if i in place)[:SHORTLIST] for ids in galleries]
    quick = {index: compare(probe, ranked[index]) for index in set().union(*shortlists)}
    return [
        judge(pursue_close_calls([quick[index] for index in shortlist]), len(ids))
        for shortlist, ids in zip(shortlists, galleries, strict=True)
    ]
