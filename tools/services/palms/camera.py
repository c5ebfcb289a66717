"""A frame from a front end's camera: what it shows, and whose hand it is. Nothing is kept."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from PIL import Image

from device.pipeline.arrays import Grey
from device.pipeline.locate.crop import SIZE, Crop, whole
from tools.common.errors import InvalidError
from tools.common.images import ImageError, read_image
from tools.common.uploads import Upload
from tools.reports.explain.explanation import examine, why
from tools.services.actor import Actor
from tools.services.palms import guidance
from tools.services.palms.guidance import View
from tools.services.palms.kept_search import KeptSearch
from tools.site.people.people import Person

POSE = np.dtype([("corners", "<i2", (4, 2)), ("pixels", "u1", (SIZE, SIZE))])


@dataclass
class Try:
    reasons: list[str]
    crop: bytes | None  # the part of the image that was compared, as a PNG
    decision: Literal["match", "revoked", "no_match", "retry"] = "no_match"
    person: Person | None = None  # whose palm it is, revoked or not
    advice: str | None = None  # for a retry
    score: float | None = None  # of the closest palm
    threshold: float | None = None


def look(actor: Actor, upload: Upload, poses: Sequence[bytes]) -> tuple[View, bytes | None, bool]:
    """What the frame shows; its pose, if it is usable; and whether to keep it for an enrolment.

    It must differ from `poses`, and not be poor, since a camera can give a better one.
    The front end holds the poses of the frames that it has kept, so that the site need not.
    """
    kept = [View(None, crop=_crop(pose)) for pose in poses]
    view = guidance.look(actor, _pixels(upload))
    pose = np.array((view.crop.corners, view.crop.filled()), POSE).tobytes() if view.crop else None
    return view, pose, view.grade is not guidance.Grade.POOR and guidance.is_new_pose(view, kept)


def try_hand(actor: Actor, upload: Upload, kept: KeptSearch) -> Try:
    pixels = _pixels(upload)
    with kept.borrow(actor) as search:
        found = examine(pixels, False, search)
    tried = Try(why(found), _png(found.crop.pixels) if found.crop else None)
    if found.retry:
        tried.decision, tried.advice = "retry", str(found.retry)
    elif found.finding:
        decision, closest = found.finding.decision, found.finding.people[0]
        tried.score = round(float(decision.candidates[0].score), 2)
        tried.threshold = round(float(decision.threshold), 2)
        if decision.matched:
            tried.decision, tried.person = "revoked" if closest.revoked else "match", closest
    return tried


def _crop(pose: bytes) -> Crop:
    if len(pose) != POSE.itemsize:
        raise InvalidError("that is not the pose of an earlier frame")
    corners, pixels = np.frombuffer(pose, POSE)[0]
    return replace(whole(pixels), corners=corners.astype(np.float32))


def _pixels(upload: Upload) -> Grey:
    try:
        return read_image(upload)
    except ImageError as error:
        raise InvalidError(f"{upload}: {error}") from None


def _png(pixels: Grey) -> bytes:
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return file.getvalue()
