"""Skin or paper: whether the skin that was matched has the relief of a palm."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from statistics import fmean

import numpy as np

from device.capture.relief.frames import LEAST_LIKENESS, LitFrame, Patches, register
from device.capture.relief.slopes import CELLS, Slopes, coordinates, measure_slopes, pooled
from device.pipeline.arrays import Floats
from device.pipeline.locate.crop import Crop

# docs/design/relief.md gives the measurements behind these.
LEAST_STRENGTH = 0.006  # weaker relief is paper, whatever its shape
SKIN_ODDS = 2.0  # the network's log-odds from which a shape is a palm's
PAPER_ODDS = -3.0  # and under which it is not
# What pooling may add to a flash's odds. A print's poses could otherwise average into a palm.
MOST_FROM_POOLING = 2.0
USUAL_PLANE = 0.17  # of a flat sheet at 14 cm
USUAL_CONTRAST = 0.25  # of the brightness across a palm
LEAST_SEEN = 0.6  # of the crop
MOST_MISMATCH = 0.6  # see Slopes.mismatch: hands reach 0.55, and shuffled frames give about 1
MOST_ROOM_SHARE = 0.95  # of the light on the palm


class Surface(StrEnum):
    SKIN = "skin"
    PAPER = "paper"
    DOUBTFUL = "doubtful"


@dataclass(frozen=True)
class Relief:
    """A verdict. If the frames could not be measured, it is doubtful and has no figures."""

    surface: Surface
    why: str
    strength: float = 0.0  # see Slopes.strength
    odds: float = 0.0  # logarithmic, that the shape is a palm's
    slopes: Slopes | None = field(default=None, repr=False, compare=False)  # of these frames alone


@dataclass(frozen=True)
class ReliefCheck:
    """`device.models.relief.load_relief_check` makes one with the shipped network."""

    network: Callable[[Floats], Sequence[Floats]]  # from `network_input` to the log-odds

    def judge(
        self, frames: Sequence[LitFrame], crop: Crop, earlier: Sequence[Relief] = ()
    ) -> Relief:
        """Judge the skin of `crop`, which was cut from these frames or from one just before them.

        `earlier` are the doubtful verdicts on the same palm in this presentation. Their slopes are
        pooled with the new ones, which settles a noisy hand. Frames that show paper are not pooled.
        Raises ValueError unless the frames were lit from at least three different sides.
        """
        return self.weigh(register(frames, crop), earlier)

    def weigh(self, patches: Patches, earlier: Sequence[Relief] = ()) -> Relief:
        """Judge what has been cut from the frames already."""
        slopes = measure_slopes(patches)
        if slopes.room_share > MOST_ROOM_SHARE:
            return Relief(Surface.DOUBTFUL, "the ring adds too little to the light on it")
        if patches.likeness < LEAST_LIKENESS:
            return Relief(Surface.DOUBTFUL, "the palm moved or left while it was lit")
        if slopes.seen.mean() < LEAST_SEEN:
            return Relief(Surface.DOUBTFUL, "too much of the palm is hidden or overexposed")
        if slopes.mismatch > MOST_MISMATCH:
            return Relief(Surface.DOUBTFUL, "the frames do not answer to the order of the lights")
        strength, odds = slopes.strength, self._odds(slopes)
        others = [each.slopes for each in earlier if each.slopes]
        if others and _decide(strength, odds)[0] is not Surface.PAPER:
            odds = min(self._odds(pooled([slopes, *others])), odds + MOST_FROM_POOLING)
        return Relief(*_decide(strength, odds), strength, odds, slopes)

    def _odds(self, slopes: Slopes) -> float:
        """Either hand is a palm. Asking about both steadies the answer."""
        views = map(network_input, (slopes, slopes.mirrored()))
        return fmean(self.network(view)[0].item() for view in views)


def network_input(slopes: Slopes) -> Floats:
    """Six channels: the field at unit strength, its true strength, the plane and the brightness."""
    strength = max(slopes.strength, 1e-3)
    level = slopes.seen * np.log(strength / 1e-3) / 3
    plane = np.tensordot(slopes.plane, coordinates(CELLS), 1) / USUAL_PLANE
    brightness = np.arcsinh(slopes.brightness[None] / USUAL_CONTRAST)
    channels = np.arcsinh(slopes.field / strength), level[None], np.arcsinh(plane), brightness
    return np.concatenate(channels, dtype=np.float32)


def _decide(strength: float, odds: float) -> tuple[Surface, str]:
    if strength < LEAST_STRENGTH:
        return Surface.PAPER, "it is flat"
    if odds >= SKIN_ODDS:
        return Surface.SKIN, "it has the relief of a palm"
    if odds >= PAPER_ODDS:
        return Surface.DOUBTFUL, "its relief is not clearly a palm's"
    return Surface.PAPER, "its relief is not a palm's"
