"""From a frame to the crop of its palm, or to what its owner should change."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from device.pipeline.arrays import Floats, Grey, Mask
from device.pipeline.kernel import kernel
from device.pipeline.locate.crop import SIZE, SURROUND, Crop
from device.pipeline.locate.find import find
from device.pipeline.locate.levels import share
from device.pipeline.locate.network import Network
from device.pipeline.locate.pose import Pose, apart, chain, corners, side, tilt, view, window
from device.pipeline.locate.refine import RISE, SPAN, Sighting, refine
from device.pipeline.locate.sides import judge
from device.pipeline.retry import Reason, RetryError

# The two networks' log-odds of a palm are added. Hands reach about 15, and clutter seldom 5.
ODDS_FOR_CROP = 7.0
ODDS_FOR_ADVICE = 3.0  # wrong advice costs little
DISAGREEMENT = 5.0  # log-odds lost for each side between their poses: on clutter they drift apart
# What gets no crop is called a back only if it is likely to be a hand, and surely not a palm.
ODDS_FOR_HAND, SURE_OF_BACK = 5.0, 2.0
NEAREST_OTHER = 0.9  # sides of a crop, to the middle of another palm: 1.5 where two hands touch
FURTHEST_DRIFT = 0.25  # of a crop's side, between two sightings of a palm that is followed
SMALLEST_SIDE = 48  # frame pixels across the crop: with fewer, only the deepest creases are left
LARGEST_SIDE = 0.8  # of the frame's shorter side: any larger, and the palm's outline is out of view
CROWDED_SIDE = 0.55  # from here the fingers are out of view
LEAST_IN_FRAME = 0.7  # of the crop
STEEPEST_TILT = 45.0  # degrees; a hand held flat is estimated at up to 30
SKIN_ODDS = 1.5  # logarithmic. An edge left in the crop does more harm than a little skin lost.
DARK, WHITE = 25, 250  # grey levels at which a camera has no detail left


@dataclass(frozen=True)
class Locator:
    finder: Network
    refiner: Network
    sides: Floats  # the weights of `sides.judge`

    def locate(self, frame: Grey, *, lenient: bool = False) -> Crop:
        """Raises RetryError if the frame shows no hand that can be read.

        The back of a hand may get a crop, which says so. It is for the caller to refuse it.
        With `lenient`, so does something well placed that may or may not be a palm.
        """
        sighting = self.sight(frame)
        if not sighting or sighting.odds < ODDS_FOR_ADVICE:
            raise RetryError(_why_no_palm(frame))
        pose, shown = sighting.pose, judge(sighting.trunk, self.sides)
        to_frame = chain(pose, window(SIZE))
        in_frame = _in_frame(to_frame, *frame.shape)
        fault = _fault(sighting, frame, in_frame)
        if fault and not (lenient and fault is Reason.NO_HAND and not shown.is_back):
            is_back = sighting.odds >= ODDS_FOR_HAND and shown.back >= SURE_OF_BACK
            raise RetryError(Reason.BACK if is_back else fault)
        # Repeating the frame's edge draws no false crease along it.
        wide = SIZE + 2 * SURROUND
        surround = view(frame, chain(pose, window(wide, wide / SIZE)), wide, cv2.BORDER_REPLICATE)
        pixels = surround[SURROUND:-SURROUND, SURROUND:-SURROUND].copy()
        skin = in_frame & _skin(sighting, to_frame)
        return Crop(pixels, skin, corners(pose), shown=shown, surround=surround, sure=not fault)

    def sight(self, frame: Grey) -> Sighting | None:
        """The likeliest palm, however badly it is held, with the odds of both networks."""
        best = None
        for rough, odds in find(frame, self.finder):
            seen = self._look(frame, rough, odds)
            if best is None or seen.odds > best.odds:
                best = seen
            if seen.odds >= ODDS_FOR_CROP:
                break
        return best

    def sight_again(self, frame: Grey, last: Pose) -> Sighting | None:
        """Like `sight`, but quicker if a sure palm lies about where one was last seen.

        That says only where to look. The pose, the odds, the skin and the side are this frame's.
        """
        seen = refine(frame, last, self.refiner)
        stayed = seen.odds >= ODDS_FOR_CROP and apart(last, seen.pose) < FURTHEST_DRIFT
        return seen if stayed else self.sight(frame)

    def sees_another(self, frame: Grey, found: Crop) -> bool:
        """Whether the frame shows a palm besides the one found. It is too slow for a door."""
        middle, reach = found.corners.mean(axis=0), math.sqrt(cv2.contourArea(found.corners))

        def elsewhere(pose: Pose) -> bool:
            return math.dist(pose[:, 2], middle) > NEAREST_OTHER * reach

        others = (one for one in find(frame, self.finder) if elsewhere(one[0]))
        looks = (self._look(frame, rough, odds) for rough, odds in others)
        return any(seen.odds >= ODDS_FOR_CROP and elsewhere(seen.pose) for seen in looks)

    def _look(self, frame: Grey, rough: Pose, odds: float) -> Sighting:
        seen = refine(frame, rough, self.refiner)
        return replace(seen, odds=odds + (seen.odds - DISAGREEMENT * apart(rough, seen.pose)))


def _fault(sighting: Sighting, frame: Grey, in_frame: Mask) -> Reason | None:
    pose = sighting.pose
    if side(pose) > LARGEST_SIDE * min(frame.shape):
        return Reason.TOO_CLOSE
    if share(in_frame) < LEAST_IN_FRAME:
        return Reason.OFF_CENTRE
    if side(pose) < SMALLEST_SIDE:
        return Reason.TOO_FAR
    if tilt(pose) > STEEPEST_TILT:
        return Reason.TILTED
    return _why_doubtful(pose, frame) if sighting.odds < ODDS_FOR_CROP else None


@kernel("b1[:, ::1](f8[:, ::1], i8, i8)")
def _in_frame(to_frame: Pose, height: int, width: int) -> Mask:
    inside = np.empty((SIZE, SIZE), np.bool_)
    a, b, c = to_frame[0]
    d, e, f = to_frame[1]
    for row in range(SIZE):
        for column in range(SIZE):
            x, y = a * column + b * row + c, d * column + e * row + f
            inside[row, column] = (x >= 0) & (y >= 0) & (x <= width - 1) & (y <= height - 1)
    return inside


def _skin(sighting: Sighting, to_frame: Pose) -> Mask:
    to_map = chain(np.asarray(cv2.invertAffineTransform(sighting.to_frame)), to_frame)
    how = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    return cv2.warpAffine(sighting.skin, to_map, (SIZE, SIZE), flags=how) > SKIN_ODDS


def _why_no_palm(frame: Grey) -> Reason:
    sample = frame[::4, ::4]
    if np.percentile(sample, 98) < DARK:
        return Reason.TOO_DARK
    if np.mean(sample >= WHITE) > 0.25:
        return Reason.GLARE
    return Reason.NO_HAND


def _why_doubtful(pose: Pose, frame: Grey) -> Reason:
    """A palm is hard to be sure of without its fingers and outline."""
    if side(pose) > CROWDED_SIDE * min(frame.shape):
        return Reason.TOO_CLOSE
    if _in_frame(chain(pose, window(SIZE, SPAN, RISE)), *frame.shape).mean() < LEAST_IN_FRAME:
        return Reason.OFF_CENTRE
    return _why_no_palm(view(frame, chain(pose, window(SIZE)), SIZE))
