"""The second step: look at a rough pose closely, and correct it until it stays put."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from device.pipeline.arrays import Floats, Grey
from device.pipeline.locate.network import Network
from device.pipeline.locate.pose import (
    TO_HALVED,
    Pose,
    apart,
    chain,
    halved,
    side,
    untilted,
    view,
    window,
)

PATCH = 96
# Two crops wide and shifted towards the fingers: the palm, its outline and the fingers' first
# joints, at the scale that the network learnt them. Fingertips and wrist are not needed.
SPAN, RISE = 2.1, 0.1
WINDOW = window(PATCH, SPAN, RISE)
STILL = np.eye(2, 3)  # the correction that changes nothing
# From so many of the frame's pixels to one of the patch, it is cut from the halved frame. That is
# softer, and needs fewer samples for the same sharpness.
COARSE_PATCH, SPARE_SAMPLES = 2.25, 0.65
LOOKS = 4  # at most; one is usual
SETTLED = 0.06  # of the crop's side. The correction after one this small is below the noise.
# A plain palm that the first step placed this well needs no second look, which would move the crop
# by 2 or 3 of its pixels: well within the matcher's reach.
PLAIN, WELL_PLACED = 8.0, 0.12  # log-odds, and share of the crop's side
SHORTFALL = 0.15  # of its correction: by so much a single look falls short of where more would end
EARLY_REJECT_ODDS = -3.0  # log-odds of a palm, below which another look is not worth its time


@dataclass(frozen=True)
class Sighting:
    pose: Pose
    odds: float  # logarithmic, that this is a palm
    skin: Floats  # log-odds over the last patch
    to_frame: Pose  # from the pixels of `skin`
    trunk: Sequence[Floats]  # the features of the last patch


def refine(frame: Grey, pose: Pose, network: Network) -> Sighting:
    """The network corrects best what is nearly right, so each look starts from the one before."""
    for look in range(LOOKS):
        guess = untilted(pose)
        answer, skin, *trunk = network(expose(_patch(frame, chain(guess, WINDOW)))[None])
        pose, odds = chain(guess, STILL + answer[:6].reshape(2, 3)), float(answer[6])
        moved = apart(guess, untilted(pose))
        if not look and odds > PLAIN and moved < WELL_PLACED:
            pose += SHORTFALL * (untilted(pose) - guess)
            break
        if (look and moved < SETTLED) or odds < EARLY_REJECT_ODDS:
            break
    to_frame = chain(guess, window(skin.shape[-1], SPAN, RISE))
    return Sighting(pose, odds, skin[0], to_frame, trunk)


def _patch(frame: Grey, to_frame: Pose) -> Grey:
    """Halving a whole frame is quicker than taking nine samples or more for each pixel."""
    if side(to_frame) < COARSE_PATCH or min(frame.shape) < PATCH:
        return view(frame, to_frame, PATCH)
    return view(halved(frame), chain(TO_HALVED, to_frame), PATCH, spare=SPARE_SAMPLES)


def expose(patch: Grey) -> Grey:
    """Bring the middle of the patch to one brightness, whatever the skin and the light."""
    middle = patch[PATCH // 3 : -PATCH // 3, PATCH // 3 : -PATCH // 3]
    level = middle.sum() / max(np.count_nonzero(middle), 1)  # black is outside the frame
    return np.asarray(cv2.convertScaleAbs(patch, alpha=150 / max(level, 8)), np.uint8)
