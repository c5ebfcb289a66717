"""The template cache. Any of it can be made again from the frames."""

from device.models.load import load_extractor
from device.pipeline.extractor import Sample
from device.pipeline.recipe import RECIPE
from device.pipeline.retry import RetryError
from device.pipeline.template import Template
from tools.site.db.store import Store
from tools.site.palms.frames import load_frame


def save(store: Store, frame: int, template: Template | None) -> None:
    """None records that this recipe finds no palm in the frame, so that it is tried only once."""
    store.db.execute(
        """INSERT OR REPLACE INTO templates (frame, recipe, data)
        SELECT id, ?, ? FROM frames WHERE id = ?""",
        (RECIPE, template.to_bytes() if template else None, frame),
    )


def of_palm(store: Store, palm: int) -> list[Template]:
    """A palm's templates, oldest first. Those missing, damaged or of another recipe are rebuilt."""
    rows = store.db.execute(
        """SELECT id, recipe, data FROM frames LEFT JOIN templates ON frame = id
        WHERE palm = ? ORDER BY id""",
        (palm,),
    ).fetchall()
    cached: dict[int, Template | None] = {}
    for frame, recipe, data in rows:
        if recipe == RECIPE:
            try:
                cached[frame] = None if data is None else Template.from_bytes(data)
            except ValueError:
                continue
    samples = {frame: _sample_of(store, frame) for frame, *_ in rows if frame not in cached}
    if samples:
        with store.writing():
            for frame, sample in samples.items():
                cached[frame] = sample.template if sample else None
                save(store, frame, cached[frame])
    return [template for frame, *_ in rows if (template := cached[frame])]


def _sample_of(store: Store, frame: int) -> Sample | None:
    """Describe a stored frame afresh. None if it is gone, or this recipe finds no palm in it."""
    if not (stored := load_frame(store, frame)):
        return None
    try:
        return load_extractor().extract(stored.pixels, cropped=stored.cropped)
    except RetryError:
        return None
