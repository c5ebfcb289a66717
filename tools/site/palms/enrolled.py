"""What an enrolled palm's frames show. It is read from them when needed, and never stored."""

from collections.abc import Iterable
from contextlib import suppress

from device.models.load import load_extractor
from device.pipeline.locate.crop import Crop
from device.pipeline.locate.quality import inspect
from device.pipeline.locate.sides import Side, side_of
from device.pipeline.retry import RetryError
from tools.site.db.store import Store
from tools.site.palms.frames import FrameRecord, PalmRecord, load_frame

NEWEST = 10  # frames of a palm that are looked at


def crops(store: Store, palm: int, frames: Iterable[FrameRecord]) -> list[Crop]:
    found = []
    for record in [one for one in frames if not one.damaged][-NEWEST:]:
        if frame := load_frame(store, palm, record.id):
            with suppress(RetryError):
                found.append(inspect(load_extractor().crop(frame.pixels, cropped=frame.cropped)))
    return found


def side(store: Store, palm: PalmRecord) -> Side | None:
    """None if its frames do not tell, as when they were given as crops."""
    return side_of([crop.shown for crop in crops(store, palm.id, palm.frames)])
