"""Whether an enrolment's rating predicts how often its owner is missed two months later."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from device.models.load import load_extractor
from device.pipeline.extractor import Sample
from device.pipeline.locate.crop import Crop, whole
from device.pipeline.locate.quality import inspect
from device.pipeline.match.gallery import Gallery, Palm
from device.pipeline.match.recogniser import Recogniser
from device.pipeline.retry import RetryError
from tools.evaluation.rates import Rate
from tools.research.accuracy.crossfit import unseen_people
from tools.research.accuracy.open_set import Check
from tools.research.changes import other_camera, other_pose
from tools.research.datasets import TONGJI, PalmFolder, list_palms, read_frame
from tools.site.palms.rating import LEAST_DETAIL, Grade, detail, rate

CAMERAS, IMAGES = ("the reader", "a webcam"), ("three images", "one image", "one pose three times")
KINDS = [(camera, images) for camera in CAMERAS for images in IMAGES]
ROUNDS, PROBES = 2, 3  # kinds of enrolment for each palm, and probes of each
REFUSED = "refused"
PLAIN, CHANGED = "at the reader", "with another light and pose"


def enrolment_ratings(data: Path) -> list[Check]:
    """Each gallery mixes all kinds of enrolment. Those that would be refused are enrolled too."""
    palms, random = list_palms(data, TONGJI), np.random.default_rng(0)
    misses: dict[tuple[str, str], list[bool]] = defaultdict(list)
    refusals: dict[str, list[bool]] = defaultdict(list)
    for fold in range(2):
        members = [palm for palm in palms if palm.fold == fold]
        galleries, grades = [Gallery() for _ in range(ROUNDS)], {}
        for index, palm in enumerate(members):
            for turn, gallery in enumerate(galleries):
                camera, images = KINDS[(index + turn * len(IMAGES)) % len(KINDS)]
                samples = list(_samples(_enrolled(palm, camera, images, random)))
                kept = [sample for sample in samples if detail(sample.crop) >= LEAST_DETAIL]
                grades[index, turn] = rate([one.crop for one in kept]).grade if kept else REFUSED
                refusals[camera].append(not kept)
                if templates := tuple(sample.template for sample in kept or samples):
                    gallery.put(Palm(index, index, templates))
        for index, palm in enumerate(members):
            identify = Recogniser(unseen_people(palm, fold)).identify
            plain = _crops(palm.probes[::3][:PROBES])
            changed = [other_pose(other_camera(crop, random), random) for crop in plain]
            for how, crops in (PLAIN, plain), (CHANGED, changed):
                for probe, turn in product(_samples(crops), range(ROUNDS)):
                    passing = [one.palm.id for one in identify(probe, galleries[turn]).passing]
                    misses[grades[index, turn], how].append(passing != [index])
    return [
        *(
            Check(f"Enrolments {_title(grade)}", f"missed {how}", _rate(misses[grade, how]))
            for how in (PLAIN, CHANGED)
            for grade in (*Grade, REFUSED)
        ),
        *(
            Check(f"Enrolments from {camera}", REFUSED, _rate(refused))
            for camera, refused in refusals.items()
        ),
    ]


def _rate(faults: list[bool]) -> Rate:
    return Rate(sum(faults), len(faults))


def _title(grade: str) -> str:
    return "that would be refused" if grade == REFUSED else f"rated {grade}"


def _enrolled(palm: PalmFolder, camera: str, images: str, random: Generator) -> list[Crop]:
    crops = _crops(palm.enrolled[::2] if images == IMAGES[0] else palm.enrolled[:1])
    if images == IMAGES[2]:
        crops *= 3
    return crops if camera == CAMERAS[0] else through_webcam(crops, random)


def _crops(images: tuple[Path, ...]) -> list[Crop]:
    return [whole(read_frame(image)) for image in images]


def _samples(crops: list[Crop]) -> Iterator[Sample]:
    for crop in crops:
        with suppress(RetryError):
            yield load_extractor().describe(inspect(crop))


def through_webcam(crops: list[Crop], random: Generator) -> list[Crop]:
    """One imagined webcam in flat room light: soft, noisy, denoised, sharpened and compressed."""
    size, quality = int(random.uniform(90, 220)), int(random.uniform(70, 95))
    contrast, level, softness = random.uniform((0.4, 90, 0.6), (1, 180, 1.2))
    noise, smoothing, grain, sharpening = random.uniform((1.5, 1, 0, 0), (5, 1.6, 0.2, 1))
    by_patches = random.random() < 0.5

    def blur(values: np.ndarray, sigma: float) -> np.ndarray:
        return cv2.GaussianBlur(values.astype(np.float32), (0, 0), sigma)

    def grey(values: np.ndarray) -> np.ndarray:
        return np.asarray(values.round().clip(0, 255), np.uint8)

    def photograph(crop: Crop) -> Crop:
        shading = blur(crop.pixels, 8)
        lit = (shading + contrast * (crop.pixels - shading)) * level / np.median(shading)
        sharp = cv2.resize(lit, (size, size), interpolation=cv2.INTER_AREA)
        raw = grey(blur(sharp, softness) + 2.2 * noise * blur(random.normal(size=sharp.shape), 0.6))
        if by_patches:
            clean = cv2.fastNlMeansDenoising(raw, None, noise * smoothing, 5, 11)
        else:
            clean = cv2.bilateralFilter(raw, 11, 2.5 * noise * smoothing, 4)
        mixed = grain * raw + (1 - grain) * clean
        saved = grey(mixed + sharpening * (mixed - blur(mixed, 1.5)))
        _, jpeg = cv2.imencode(".jpg", saved, [cv2.IMWRITE_JPEG_QUALITY, quality])
        opened = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE), np.uint8)
        return replace(crop, pixels=whole(opened).pixels)

    return list(map(photograph, crops))
