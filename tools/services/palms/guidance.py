"""Advice on images before they are enrolled, as for a live camera. Nothing here is stored."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from device.models.load import load_extractor
from device.pipeline.arrays import Grey
from device.pipeline.frame import to_frame
from device.pipeline.locate.crop import Crop
from device.pipeline.locate.quality import inspect
from device.pipeline.locate.sides import Side, side_of
from device.pipeline.retry import RetryError
from tools.services.actor import Actor
from tools.site.palms import enrolled, rating
from tools.site.palms.frames import palms_of
from tools.site.palms.photos import why_unfit
from tools.site.palms.rating import Grade, Rating
from tools.site.people.people import Person

__all__ = ["Grade", "Rating", "Side", "View", "is_new_pose", "look", "rate", "sides_of"]


@dataclass(frozen=True)
class View:
    """What one image shows."""

    advice: str | None  # why an enrolment would set it aside
    outline: list[tuple[float, float]] | None = None  # in shares of the image's width and height
    side: Side | None = None
    grade: Grade | None = None  # of its detail
    crop: Crop | None = field(default=None, repr=False, compare=False)  # if it is usable

    @property
    def usable(self) -> bool:
        return self.advice is None


def look(_actor: Actor, pixels: Grey) -> View:
    frame, locator, outline = to_frame(pixels), load_extractor().locator, None
    try:
        crop = locator.locate(frame)
        outline = [(x, y) for x, y in (crop.corners / frame.shape[::-1]).tolist()]
        crop = inspect(crop)
    except RetryError as retry:
        return View(str(retry.reason), outline)
    advice = why_unfit(frame, crop, locator)
    grade = None if crop.shown.is_back else rating.grade_of(rating.detail(crop))
    return View(advice, outline, side_of([crop.shown]), grade, None if advice else crop)


def is_new_pose(view: View, kept: Sequence[View]) -> bool:
    return view.crop is not None and rating.is_new_pose(view.crop, _crops(kept))


def rate(kept: Sequence[View]) -> Rating:
    """The rating that these images of one hand would get."""
    return rating.rate(_crops(kept))


def sides_of(actor: Actor, person: Person) -> dict[int, Side | None]:
    """By the number of each enrolled palm."""
    palms = palms_of(actor.store, person.id)
    return {palm.number: enrolled.side(actor.store, palm) for palm in palms}


def _crops(views: Sequence[View]) -> list[Crop]:
    return [view.crop for view in views if view.crop]
