"""The matcher on Tongji, clean and spoilt."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from device.models.load import load_extractor
from device.pipeline.extractor import Sample
from device.pipeline.locate.crop import Crop, whole
from tools.common.images import read_image
from tools.evaluation.rates import Rate
from tools.research.accuracy.check import Check
from tools.research.accuracy.crossfit import unseen_people
from tools.research.accuracy.open_set import Errors, Reader, open_set
from tools.research.datasets import TONGJI, PalmFolder, list_palms
from tools.training.spoil import blurred, overlaid, pattern, slid

ONE_IN_4000 = 1 / 4000
STATED_RATE = 1 / 10_000


def tongji(data: Path) -> list[Check]:
    errors = open_set(list_palms(data, TONGJI))
    return _checks("Tongji", errors, 0.002)


def tongji_blurred(data: Path) -> list[Check]:
    """Every probe is blurred, and so is every image of one enrolled palm in ten."""
    palms, rng = list_palms(data, TONGJI), np.random.default_rng(1)
    soft = {palms[index].name for index in rng.permutation(len(palms))[: len(palms) // 10]}

    def blur(palm: PalmFolder, image: Path, crop: Crop) -> Crop:
        spoilt = palm.name in soft or image in palm.probes
        return blurred(crop, rng.uniform(1.5, 3)) if spoilt else crop

    errors, name = open_set(palms, _spoiling(blur)), "Tongji, blurred"
    return [
        *_checks(name, errors, None)[:-1],
        Check(name, "members missed, retries apart", errors.missed_apart_from_retries, 0.05),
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
    return _checks("Tongji, that pattern sliding", errors, None)


def tongji_other_patterns(data: Path) -> list[Check]:
    """Only the forest stops these, and a site's is another than ours: so each has its own seed."""
    palms, name = list_palms(data, TONGJI), "Tongji, three other patterns and forests"
    runs = [open_set(palms, _sliding(n), partial(unseen_people, seed=n)) for n in (20, 21, 22)]
    matched = sum((errors.strangers_matched for errors in runs), Rate(0, 0))
    return [
        Check(name, "strangers matched", matched, STATED_RATE),
        Check(name, "members missed", sum((errors.missed for errors in runs), Rate(0, 0))),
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
