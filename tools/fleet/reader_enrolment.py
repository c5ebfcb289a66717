"""Someone at a reader: taking the images of their hands, and watching them try it."""

import io
import time
from collections.abc import Callable, Iterator
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
from PIL import Image

from device.formats import control
from device.formats.control import ControlError, Message
from device.pipeline.frame import to_frame
from device.pipeline.retry import RetryError
from tools.fleet.link import connect
from tools.logs.lines import Event, parse
from tools.site.doors.doors import Door
from tools.site.palms.frames import Frame
from tools.site.palms.palm_clustering import group
from tools.site.palms.photos import Photo
from tools.site.palms.search import Search

SHOWINGS = 4  # of each hand, so that three are left if one is poor or a passer-by's
AGREEING = 3
POLL_SECONDS = 0.25  # seconds between looks at the door's log


def capture(
    search: Search,
    door: Door,
    count: int,
    seconds: float,
    label: str,
    tell: Callable[[Message], None],
) -> list[Photo]:
    """`tell` gets the door's `taken` or `advice` at each showing. No image touches the disk."""
    request = control.Capture(count=count, seconds=seconds)
    photos = []
    with connect(search.store, door) as link, search.feedback.waiting(link.cut):
        reply, data = link.ask(request, seconds=seconds, tell=lambda news, _: tell(news))
        for number, (start, end) in enumerate(pairwise(accumulate(reply["sizes"], initial=0)), 1):
            frame = Frame(_pixels(data[start:end]), bool(reply["cropped"]), f"{label}-{number}.png")
            try:
                sample = search.extractor.extract(frame.pixels, cropped=frame.cropped)
            except RetryError:
                continue
            photos.append(Photo(Path(frame.source), frame, sample))
    return photos


def one_palm(search: Search, photos: list[Photo]) -> list[Photo]:
    """Those that show the same palm, if enough do. Anyone may walk up to a reader."""
    groups = group(photos, lambda a, b: search.recogniser.same_palm(a.sample, b.sample.template))
    return next((shown for shown in groups if len(shown) >= AGREEING), [])


def presentations(search: Search, door: Door, after: int, seconds: float) -> Iterator[Event]:
    """As they happen, for this long."""
    deadline = time.monotonic() + seconds
    with connect(search.store, door) as link, search.feedback.waiting(link.cut):
        while time.monotonic() < deadline:
            for event in filter(None, map(parse, link.events(after))):
                after = event["seq"]
                if event["kind"] == "presentation":
                    yield event
            time.sleep(POLL_SECONDS)


def _pixels(png: bytes) -> np.ndarray:
    try:
        return to_frame(np.array(Image.open(io.BytesIO(png), formats=["PNG"])))
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise ControlError("it sent an image that cannot be read") from error
