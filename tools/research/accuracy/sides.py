"""Backs against palms and left against right, by weights fitted without each hand's owner."""

from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np

from device.models.networks import load_locator
from device.pipeline.arrays import Grey
from device.pipeline.locate.crop import Crop, whole
from device.pipeline.locate.locator import Locator
from device.pipeline.locate.quality import inspect
from device.pipeline.locate.sides import side_of
from device.pipeline.retry import Reason, RetryError
from tools.evaluation.rates import Rate
from tools.research.accuracy.locating import busy_frame
from tools.research.accuracy.open_set import Check
from tools.research.datasets import (
    BACKS,
    COEP,
    HANDS_11K,
    PALMS,
    TONGJI,
    PalmFolder,
    list_palms,
    read_frame,
)
from tools.research.held_out import WITHOUT_COEP, unseen_by
from tools.research.scenes.cutout import read_colour
from tools.site.palms.rating import LEAST_DETAIL, detail

Seen = Crop | Reason
BACKS_MISSED, PALMS_LOST, SIDES_WRONG, REFUSED = 0.03, 0.005, 0.01, 0.01  # the targets


def backs_and_sides(data: Path) -> list[Check]:
    """A palm that is taken for a back is counted here even if a match would have overruled that."""
    backs, checks = list_palms(data, BACKS), []
    for name, frame, target in ("", read_frame, BACKS_MISSED), (", busy", busy_frame, None):
        seen = [_see(unseen_by(back), frame(image)) for back in backs for image in back.images]
        missed = _rate([not _is_back(one) for one in seen])
        checks.append(Check(f"11k-sides backs{name}", "not taken for backs", missed, target))
    checks += _palms("11k-sides palms", list_palms(data, PALMS), unseen_by)
    checks += _palms("11k", hands := list_palms(data, HANDS_11K), unseen_by)
    checks += _palms("COEP, fitted without it", list_palms(data, COEP), _without_coep)
    for name, frame in ("busy", busy_frame), ("red channel", _red):
        checks += _palms(f"11k, {name}", hands, unseen_by, frame)
    ring_lit = [_see(load_locator(), read_frame(path)) for path in data.glob("tongji-hands/*.jpg")]
    lit = [_see(load_locator(), read_frame(path)) for path in data.glob("lit-hand/led*.png")]
    images = (image for palm in list_palms(data, TONGJI) for image in palm.images)
    return [
        *checks,
        Check("Tongji hands", "taken for backs", _rate(list(map(_is_back, ring_lit))), PALMS_LOST),
        Check("Ring-lit back", "not taken for backs", _rate([not _is_back(one) for one in lit])),
        _too_little_detail("Tongji hands", ring_lit),
        _too_little_detail("Tongji", [whole(read_frame(image)) for image in images]),
    ]


def _palms(
    name: str,
    palms: list[PalmFolder],
    locator: Callable[[PalmFolder], Locator],
    changed: Callable[[Path], Grey] | None = None,
) -> list[Check]:
    """Every image as it is, or the first two of each palm with a change."""
    images = [(palm, image) for palm in palms for image in palm.images[: 2 if changed else None]]
    seen = [_see(locator(palm), (changed or read_frame)(image)) for palm, image in images]
    wrong = [
        side_of([one.shown]) is not palm.side
        for (palm, _), one in zip(images, seen, strict=True)
        if isinstance(one, Crop)
    ]
    checks = [
        Check(name, "taken for backs", _rate(list(map(_is_back, seen))), PALMS_LOST),
        Check(name, "side wrong or unsure", _rate(wrong), None if changed else SIDES_WRONG),
    ]
    return checks if changed else [*checks, _too_little_detail(name, seen)]


def _too_little_detail(name: str, seen: Sequence[Seen]) -> Check:
    refused = [detail(one) < LEAST_DETAIL for one in seen if isinstance(one, Crop)]
    return Check(name, "too little detail to enrol", _rate(refused), REFUSED)


def _see(locator: Locator, frame: Grey) -> Seen:
    try:
        return inspect(locator.locate(frame))
    except RetryError as retry:
        return retry.reason


def _is_back(seen: Seen) -> bool:
    return seen.shown.is_back if isinstance(seen, Crop) else seen is Reason.BACK


def _without_coep(_palm: PalmFolder) -> Locator:
    return load_locator(WITHOUT_COEP)


def _red(path: Path) -> Grey:
    """Red light shows the faintest creases."""
    return np.asarray(cv2.extractChannel(read_colour(path), 0), np.uint8)


def _rate(faults: Sequence[bool]) -> Rate:
    return Rate(sum(faults), len(faults))
