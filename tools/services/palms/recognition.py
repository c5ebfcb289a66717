"""Identifying images, explaining a decision, and adapting the model to a site."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from device.pipeline.arrays import Grey
from device.pipeline.frame import to_frame
from device.pipeline.match.model import ModelError
from device.pipeline.retry import RetryError
from tools.common.images import ImageError, read_image
from tools.services.actor import Actor
from tools.site.palms.search import Search
from tools.site.privacy import copies

if TYPE_CHECKING:
    from tools.reports.explain.explanation import Explanation
    from tools.site.palms.training import Training


@dataclass(frozen=True)
class Identification:
    image: str
    decision: str  # match, no_match, retry or error
    person: str | None = None
    candidate: str | None = None
    score: float | None = None
    reason: str | None = None
    ms: float | None = None
    revoked: bool = False  # it would have matched, but the candidate is revoked


def identify(actor: Actor, images: Sequence[str], *, cropped: bool) -> Iterator[Identification]:
    search = Search(actor.store, actor.feedback)
    for image in actor.feedback.track(images, "Identifying"):
        try:
            pixels = read_image(image)
            search.refresh()
            started = time.perf_counter()
            found = _search(search, image, pixels, cropped)
            yield replace(found, ms=round(1000 * (time.perf_counter() - started), 1))
        except (ImageError, ModelError) as error:
            yield Identification(image, "error", reason=str(error))


def explain(
    actor: Actor | None, pixels: Grey, title: str, path: Path, *, cropped: bool
) -> "Explanation":
    """Draw each step to a file. With no actor there is no site, and so no decision."""
    from tools.reports.explain.explanation import examine
    from tools.reports.explain.picture import save_picture

    explanation = examine(pixels, cropped, Search(actor.store, actor.feedback) if actor else None)
    save_picture(explanation, title, path)
    if actor:
        copies.record(actor.store, "explanation", path)
    return explanation


def train(actor: Actor) -> "Training":
    from tools.site.palms import training  # scikit-learn is slow to import

    return training.train(actor.store, actor.feedback)


def _search(search: Search, image: str, pixels: Grey, cropped: bool) -> Identification:
    try:
        answer = search.identify(search.extractor.extract(to_frame(pixels), cropped=cropped))
    except RetryError as retry:
        return Identification(image, "retry", reason=str(retry.reason))
    if answer.candidate is None or answer.score is None:
        return Identification(image, "no_match")
    name, score = answer.candidate.name, round(float(answer.score), 3)
    if answer.matched:
        return Identification(image, "match", name, name, score)
    return Identification(image, "no_match", None, name, score, revoked=answer.revoked)
