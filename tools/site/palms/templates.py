"""The template cache. Any of it can be made again from the frames."""

from contextlib import suppress

from device.models.load import load_extractor
from device.pipeline.extractor import Sample
from device.pipeline.recipe import RECIPE
from device.pipeline.retry import RetryError
from device.pipeline.template import Template
from tools.site.db.salvage import despite_corruption
from tools.site.db.store import Store
from tools.site.palms import cached
from tools.site.palms.checksums import checksum
from tools.site.palms.frames import Frame, frame_ids, load_frame


def save(store: Store, frame: int, template: Template | None) -> None:
    """None records that this recipe finds no palm in the frame, so that it is tried only once."""
    data = template.to_bytes() if template else None
    store.db.execute(
        """INSERT OR REPLACE INTO templates (frame, recipe, data, checksum)
        SELECT id, ?, ?, ? FROM frames WHERE id = ?""",
        (RECIPE, data, checksum(RECIPE, data), frame),
    )


def of_palm(store: Store, palm: int) -> list[Template]:
    """A palm's templates, oldest first. One that its checksum does not vouch for is made again.

    A damaged frame's template stays in use for as long as it is whole itself.
    """
    frames = frame_ids(store, palm)
    found, made = _cached(store, frames), {}
    for frame in frames:
        if frame not in found and (stored := load_frame(store, palm, frame)):
            made[frame] = sample.template if (sample := sample_of(stored)) else None
    if made:
        with despite_corruption(), store.writing():
            for frame, template in made.items():
                save(store, frame, template)
    return [template for frame in frames if (template := found.get(frame) or made.get(frame))]


def sample_of(frame: Frame) -> Sample | None:
    """Describe a stored frame afresh. None if this recipe finds no palm in it."""
    try:
        return load_extractor().extract(frame.pixels, cropped=frame.cropped)
    except RetryError:
        return None


def _cached(store: Store, frames: list[int]) -> dict[int, Template | None]:
    found = {}
    for frame, data in cached.templates(store, frames, RECIPE).items():
        with suppress(ValueError):
            found[frame] = None if data is None else Template.from_bytes(data)
    return found
