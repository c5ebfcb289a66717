"""Image files made ready for enrolment: the slow part, done before the site is locked."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from device.pipeline.arrays import Grey
from device.pipeline.extractor import Extractor, Sample
from device.pipeline.frame import to_frame
from device.pipeline.locate.crop import Crop
from device.pipeline.locate.locator import Locator
from device.pipeline.retry import Reason, RetryError
from tools.common.images import ImageError, read_image
from tools.common.uploads import Upload
from tools.site.palms.frames import Frame
from tools.site.palms.rating import BETTER_CAMERA, LEAST_DETAIL, detail

TWO_PALMS = "it shows two palms: take one hand at a time, with no other in view"
NO_DETAIL = f"too little detail to match on another day: {BETTER_CAMERA}"


@dataclass(frozen=True, eq=False)
class Photo:
    path: Path
    frame: Frame
    sample: Sample


@dataclass
class Photos:
    usable: list[Photo] = field(default_factory=list)
    unusable: list[tuple[Path, str]] = field(default_factory=list)  # no palm, and why
    unreadable: list[tuple[Path, str]] = field(default_factory=list)
    copies: list[tuple[Path, str]] = field(default_factory=list)


def read_photos(files: Iterable[Path | Upload], extractor: Extractor, *, cropped: bool) -> Photos:
    """A copy of an image counts once: it must not vouch for the original."""
    photos = Photos()
    seen: dict[bytes, Path] = {}
    for file in files:
        path = Path(file.name) if isinstance(file, Upload) else file
        try:
            frame = Frame(to_frame(read_image(file)), cropped, path.name)
            if frame.digest in seen:
                photos.copies.append((path, f"the same image as {seen[frame.digest].name}"))
                continue
            seen[frame.digest] = path
            photo = Photo(path, frame, extractor.extract(frame.pixels, cropped=cropped))
            if why := why_unfit(frame.pixels, photo.sample.crop, extractor.locator):
                photos.unusable.append((path, why))
            else:
                photos.usable.append(photo)
        except ImageError as error:
            photos.unreadable.append((path, str(error)))
        except RetryError as retry:
            photos.unusable.append((path, str(retry.reason)))
    return photos


def why_unfit(frame: Grey, crop: Crop, locator: Locator) -> str | None:
    """Why an image that could be searched for is not to be enrolled."""
    if crop.shown.is_back:
        return str(Reason.BACK)
    if not crop.given and locator.sees_another(frame, crop):
        return TWO_PALMS  # nothing says which of them is the person's
    return NO_DETAIL if detail(crop) < LEAST_DETAIL else None
