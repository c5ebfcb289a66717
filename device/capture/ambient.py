"""How much of the light on something is the ring's, and whether other light spoils the picture."""

from dataclasses import dataclass
from enum import StrEnum

import cv2
import numpy as np

from device.capture.light import DIM, WHOLE, Lit
from device.capture.tone import to_light
from device.pipeline.arrays import Floats, Grey

# Amounts of light, where 1 is white. A well exposed palm gives about 0.3.
LEAST_ANSWER = 0.001  # a palm at grey 32 that fills a tenth of the view's middle gives more
BRIGHT = 0.05  # grey 63: more than a room's own lamps give at this exposure
CLIPPED = 0.95
# With other light this many times ours, subtraction leaves mostly noise and the hand's movement.
SWAMPED = 2.0
GLOWING = 8.0  # with this many times ours, a thing makes its own light
MOST_CLIPPED = 0.3  # of a palm
SAMPLES = 48  # a side: enough to average the noise away
CELLS = 6  # a side: large enough to average the stripes of a shirt away

Region = tuple[slice, slice]  # rows and columns of a frame


class Spoiled(StrEnum):
    DAYLIGHT = "too much daylight: shade the reader"
    UNANSWERED = "does not answer to the reader's light: a screen, or a lamp in view"
    UNSTEADY = "moved while it was lit: hold the hand still"
    DOUBTFUL = "not sure that this is skin: show the bare hand again, relaxed and a little closer"


@dataclass(frozen=True)
class Illumination:
    """Means over a region, in amounts of light."""

    ring: float  # what the whole ring would add
    nearest: float  # the same, for the brighter part of the region
    room: float  # what is there with the ring off
    clipped: float  # the share of the region that is white in the lit frame

    @property
    def shows_something(self) -> bool:
        """Whether anything is near enough to answer to the ring, or bright enough to matter."""
        return self.ring > LEAST_ANSWER or self.room > BRIGHT

    @property
    def spoiled(self) -> Spoiled | None:
        if self.room <= BRIGHT:
            return None
        # What is white already cannot answer, so it gets the benefit of the doubt.
        if self.clipped > MOST_CLIPPED and self.room > self.ring / 4:
            return Spoiled.DAYLIGHT
        if self.room > GLOWING * self.ring:
            return Spoiled.UNANSWERED
        return Spoiled.DAYLIGHT if self.room > SWAMPED * self.ring else None


def ring_share(lit: Lit) -> float:
    """What these quarters add to the dim light, as a share of the whole ring's full power."""
    return (1 - DIM) * len(lit) / len(WHOLE)


def illumination(dim: Grey, bright: Grey, lit: Lit, region: Region) -> Illumination:
    """Compare a frame under the dim light with one in which `lit` was on as well."""
    before, after = _samples(dim[region]), _samples(bright[region])
    ring = float(after.mean() - before.mean()) / ring_share(lit)
    cells = cv2.resize(after - before, (CELLS, CELLS), interpolation=cv2.INTER_AREA)
    nearest = float(np.sort(cells, axis=None)[cells.size * 3 // 4]) / ring_share(lit)
    return Illumination(
        ring, nearest, float(before.mean()) - DIM * ring, float((after > CLIPPED).mean())
    )


def middle(shape: tuple[int, ...]) -> Region:
    """A square at the centre of a frame, where a palm goes."""
    side = max(1, 2 * min(shape) // 3)
    top, left = ((length - side) // 2 for length in shape)
    return slice(top, top + side), slice(left, left + side)


def _samples(part: Grey) -> Floats:
    step = max(1, min(part.shape) // SAMPLES)
    return to_light(part[::step, ::step])
