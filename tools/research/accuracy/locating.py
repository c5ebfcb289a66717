"""The locator on whole hands, on people and backgrounds that it was not fitted on."""

import zlib
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np

from device.models.load import load_extractor
from device.models.networks import load_locator
from device.pipeline.arrays import Grey
from device.pipeline.extractor import Sample
from device.pipeline.locate.crop import Crop
from device.pipeline.locate.locator import Locator
from device.pipeline.locate.quality import inspect
from device.pipeline.retry import Reason, RetryError
from tools.evaluation.rates import Rate
from tools.research.accuracy.crossfit import ModelFor, unseen_camera, unseen_people
from tools.research.accuracy.open_set import Check, Errors, outcomes_by_palm
from tools.research.datasets import COEP, HANDS_11K, PalmFolder, list_palms, read_frame
from tools.research.held_out import WITHOUT_COEP, unseen_by
from tools.research.scenes.compose import busy_scene, empty_scene
from tools.research.scenes.cutout import cut_out, read_colour

EMPTY_SCENES = 500
THIRDS = "darkest", "middle", "lightest"
Crops = dict[Path, Crop | None]


def hands_11k(data: Path) -> list[Check]:
    palms = list_palms(data, HANDS_11K)
    plain = _locate(palms, unseen_by, lambda palm: palm.images, read_frame)
    busy = _locate(palms, unseen_by, lambda palm: palm.probes, busy_frame)
    thirds = _thirds(palms)
    return [
        *_checks("11k", palms, thirds, plain, plain, (0.01, 0.03)),
        *_checks("11k on busy backgrounds", palms, thirds, plain, busy, (0.03, 0.06)),
    ]


def coep_hands(data: Path) -> list[Check]:
    palms = list_palms(data, COEP)
    crops = _locate(palms, unseen_by, lambda palm: palm.images, read_frame)
    return _checks("COEP hands", palms, _thirds(palms), crops, crops, (0.005, 0.02))


def coep_new_camera(data: Path) -> list[Check]:
    palms, name = list_palms(data, COEP), "COEP, locator and model fitted without it"
    crops = _locate(
        palms, lambda _: load_locator(WITHOUT_COEP), lambda palm: palm.images, read_frame
    )
    return _checks(name, palms, {}, crops, crops, (0.03, 0.05), unseen_camera)


def unfitted_frames(data: Path) -> list[Check]:
    """The shipped locator, on frames that none of its fitting used."""
    random = np.random.default_rng(0)
    found = sum(bool(_crop(load_locator(), empty_scene(random))) for _ in range(EMPTY_SCENES))
    ring_lit = list((data / "tongji-hands").glob("*.jpg"))
    lost = sum(not _crop(load_locator(), read_frame(path)) for path in ring_lit)
    return [
        Check("Tongji hands", "no crop", Rate(lost, len(ring_lit)), 0),
        Check("Scenes without a hand", "given a crop", Rate(found, EMPTY_SCENES), 0),
    ]


def busy_frame(path: Path) -> Grey:
    random = np.random.default_rng(zlib.crc32(f"{path.parent.name}/{path.name}".encode()))
    return busy_scene(cut_out(read_colour(path)), random)[0]


def _crop(locator: Locator, frame: Grey) -> Crop | None:
    with suppress(RetryError):
        return locator.locate(frame)
    return None


def _locate(
    palms: list[PalmFolder],
    locator: Callable[[PalmFolder], Locator],
    images: Callable[[PalmFolder], tuple[Path, ...]],
    frame: Callable[[Path], Grey],
) -> Crops:
    return {path: _crop(locator(palm), frame(path)) for palm in palms for path in images(palm)}


def _thirds(palms: list[PalmFolder]) -> dict[str, list[PalmFolder]]:
    """Splits the palms by the median CIE lightness of the skin in each palm's first photograph."""

    def lightness(palm: PalmFolder) -> float:
        colour = read_colour(palm.images[0])
        lab = cv2.cvtColor(colour, cv2.COLOR_RGB2LAB)
        return float(np.median(lab[cut_out(colour).skin > 0, 0])) * 100 / 255

    values = np.array([lightness(palm) for palm in palms])
    thirds = {}
    for name, third in zip(THIRDS, np.array_split(values.argsort(kind="stable"), 3), strict=True):
        span = f"L* {values[third].min():.0f}–{values[third].max():.0f}"
        thirds[f"{name} third ({span})"] = [palms[index] for index in third]
    return thirds


def _checks(
    name: str,
    palms: list[PalmFolder],
    groups: dict[str, list[PalmFolder]],
    enrolled: Crops,
    probes: Crops,
    targets: tuple[float, float],  # no crop, members missed
    model_for: ModelFor = unseen_people,
) -> list[Check]:
    def read(palm: PalmFolder, image: Path) -> Sample:
        if (crop := (enrolled if image in palm.enrolled else probes)[image]) is None:
            raise RetryError(Reason.NO_HAND)
        return load_extractor().describe(inspect(crop))

    def measure(group: list[PalmFolder]) -> tuple[Rate, Errors]:
        crops = [probes[image] for palm in group for image in palm.images if image in probes]
        errors = Errors.of(sum((outcomes[palm] for palm in group), Counter()))
        return Rate(sum(crop is None for crop in crops), len(crops)), errors

    outcomes = outcomes_by_palm(palms, read, model_for)
    no_crop, errors = measure(palms)
    checks = [
        Check(name, "no crop", no_crop, targets[0]),
        Check(name, "members missed", errors.missed, targets[1]),
        Check(name, "strangers matched", errors.strangers_matched, 0),
        Check(name, "members taken for another", errors.mistaken, 0),
        Check(name, "retries", errors.retries),
    ]
    for title, group in groups.items():
        no_crop, errors = measure(group)
        checks.append(Check(f"{name}, {title}", "no crop", no_crop))
        checks.append(Check(f"{name}, {title}", "members missed", errors.missed))
    return checks
