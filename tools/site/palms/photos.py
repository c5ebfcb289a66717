"""Image files made ready for enrolment: the slow part, done before the site is locked."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from device.pipeline.extractor import Extractor, Sample
from device.pipeline.frame import to_frame
from device.pipeline.locate.locator import Locator
from device.pipeline.retry import RetryError
from tools.common.images import ImageError, read_image
from tools.common.uploads import Upload
from tools.site.palms.frames import Frame

TWO_PALMS = "it shows two palms: take one hand at a time, with no other in view"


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
            if shows_another_palm(photo, extractor.locator):
                photos.unusable.append((path, TWO_PALMS))
            else:
                photos.usable.append(photo)
        except ImageError as error:
            photos.unreadable.append((path, str(error)))
        except RetryError as retry:
            photos.unusable.append((path, str(retry.reason)))
    return photos


def shows_another_palm(photo: Photo, locator: Locator) -> bool:
    """Nothing says which of two palms is the person's, so such a photograph is not enrolled."""
    return not photo.frame.cropped and locator.sees_another(photo.frame.pixels, photo.sample.crop)
