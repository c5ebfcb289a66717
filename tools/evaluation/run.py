"""Runs an evaluation, from a folder of images to scores."""

from itertools import chain

import numpy as np

from device.pipeline.frame import to_frame
from device.pipeline.locate.crop import whole
from device.pipeline.retry import RetryError
from tools.common.errors import Remedy
from tools.common.images import ImageError, read_image
from tools.common.progress import Feedback
from tools.evaluation.folder import EvaluationError, PalmImage, read_folder
from tools.evaluation.methods.attallah import Attallah
from tools.evaluation.methods.base import Method, Task
from tools.evaluation.methods.mokni import Mokni
from tools.evaluation.methods.palmgate import Palmgate
from tools.evaluation.metrics import Indices
from tools.evaluation.protocols import Split, halves, split
from tools.evaluation.results import Comparisons, GallerySearches, Shot, Trial
from tools.evaluation.settings import MethodName, Settings

# Enough to show an FMR of 0.01%. Every method gets the same pairs.
STRANGER_PAIRS = 30_000

METHODS: dict[MethodName, type[Method]] = {
    MethodName.PALMGATE: Palmgate,
    MethodName.MOKNI_LINES: Mokni,
    MethodName.MOKNI_FRACTAL: Mokni,
    MethodName.MOKNI_FUSED: Mokni,
    MethodName.ATTALLAH: Attallah,
}


def run(settings: Settings, feedback: Feedback) -> Trial:
    listing = read_folder(settings.folder, settings.pattern)
    _split(listing.images, settings)  # an unsuitable folder fails before the slow part
    readable, unreadable = _check_files(listing.images, feedback)
    drawn = _split(readable, settings)
    method = METHODS[settings.method](settings, feedback)

    enrolled, probes = [], []
    for index, palm in enumerate(feedback.track(drawn.palms, "Finding palms")):
        enrolled.append([_acquire(method, image, index) for image in palm.enrolled])
        probes += [_acquire(method, image, index) for image in palm.probes]
    for role, shots in (("enrolled images", list(chain(*enrolled))), ("probes", probes)):
        if all(shot.failure for shot in shots):
            raise EvaluationError(
                f"none of the {role} shows a usable palm ({shots[0].failure})",
                None if settings.cropped else Remedy.SAY_CROPPED,
            )
    people = [palm.person for palm in drawn.palms]
    galleries = [list(range(len(people)))]
    galleries += halves(people, settings.seed) if settings.open_set else []
    (closed, *open_set), comparisons = _ask(method, enrolled, probes, people, galleries)
    return Trial(
        settings, listing, unreadable, drawn, enrolled, probes, closed, open_set, comparisons
    )


def _split(images: list[PalmImage], settings: Settings) -> Split:
    protocol, enroll = settings.protocol, settings.enroll
    return split(images, protocol, enroll, all_probes=settings.all_probes, seed=settings.seed)


def _check_files(
    images: list[PalmImage], feedback: Feedback
) -> tuple[list[PalmImage], dict[str, str]]:
    """Finds unreadable files before the draw, so that each counts as if it were absent."""
    readable, unreadable = [], {}
    for image in feedback.track(images, "Checking files"):
        try:
            read_image(image.path)
            readable.append(image)
        except ImageError as error:
            unreadable[image.name] = str(error)
            feedback.note(f"Cannot read {image.name}: {error}")
    return readable, unreadable


def _acquire(method: Method, image: PalmImage, palm: int) -> Shot:
    try:
        frame = to_frame(read_image(image.path))
    except ImageError as error:
        raise EvaluationError(f"{image.path} changed during the run: {error}") from None
    try:
        return Shot(image, palm, method.acquire(frame))
    except RetryError as retry:
        return Shot(image, palm, whole(frame), str(retry.reason))


def _ask(
    method: Method,
    enrolled: list[list[Shot]],
    probes: list[Shot],
    people: list[str],
    galleries: list[list[int]],
) -> tuple[list[GallerySearches], Comparisons]:
    """Gives the method the acquired images. The rest get no score, and so count as misses."""
    crops = [[shot.crop for shot in shots if not shot.failure] for shots in enrolled]
    palms = np.flatnonzero([bool(own) for own in crops])
    rows = np.flatnonzero([not shot.failure for shot in probes])
    owners = np.unique(people, return_inverse=True)[1]
    mates = np.array([probes[row].palm for row in rows])
    pairs = _pairs(mates, palms, owners, method.settings.seed)
    asked = [gallery for gallery in galleries if np.isin(gallery, palms).any()]
    answers = method.answer(
        Task(
            enrolled=[crops[palm] for palm in palms],
            people=owners[palms].tolist(),
            probes=[probes[row].crop for row in rows],
            galleries=[np.flatnonzero(np.isin(palms, gallery)).tolist() for gallery in asked],
            pairs=pairs,
        )
    )
    searches = []
    for gallery in galleries:
        scores = np.full((len(probes), len(gallery)), -np.inf)
        matched = None if answers.matched is None else np.zeros(len(probes), np.bool_)
        if gallery in asked:
            which = asked.index(gallery)
            scores[np.ix_(rows, np.isin(gallery, palms))] = answers.searches[which]
            if matched is not None and answers.matched is not None:
                matched[rows] = answers.matched[which]
        searches.append(GallerySearches(np.array(gallery), scores, matched))
    probe, palm = pairs.T
    mated = mates[probe] == palms[palm]
    return searches, Comparisons(rows[probe], palms[palm], mated, answers.comparisons)


def _pairs(mates: Indices, palms: Indices, owners: Indices, seed: int) -> Indices:
    """Every mated pair and a sample of non-mated ones, as indices into mates and palms."""
    strangers = np.argwhere(owners[mates, None] != owners[palms])
    if len(strangers) > STRANGER_PAIRS:
        drawn = np.random.default_rng(seed).choice(len(strangers), STRANGER_PAIRS, replace=False)
        strangers = strangers[np.sort(drawn)]
    return np.concatenate([np.argwhere(mates[:, None] == palms), strangers])
