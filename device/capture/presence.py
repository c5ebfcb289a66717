"""What can be told under the dim light: that the view has changed, and whether a palm is in it."""

from dataclasses import dataclass
from enum import Enum, auto

import cv2
import numpy as np

from device.capture.patch import Skin, Square
from device.pipeline.arrays import Floats, Grey
from device.pipeline.locate.crop import Crop, whole
from device.pipeline.locate.find import COARSE, MULTIPLE, prepare
from device.pipeline.locate.locator import CROWDED_SIDE, ODDS_FOR_ADVICE, ODDS_FOR_CROP, Locator
from device.pipeline.locate.pose import corners, of_corners, side
from device.pipeline.locate.refine import Sighting
from device.pipeline.retry import RetryError

THUMBNAIL = (32, 24)
# A cell has changed if it differs by so many grey levels and so much of its own level. The first is
# four times a cell's noise, and a fifth of what a palm at grey 32 gives under the dim light.
CHANGE, RELATIVE_CHANGE = 1.5, 0.08
ROW_GAINS = (0.7, 1.4)  # flicker makes whole rows darker or brighter by up to this much
GLIMPSE_ODDS = 2.0  # logarithmic. Shirts stay under it, and most palms at grey 32 reach it.

OUTLINE_SAMPLES, OUTLINE_SPAN = 12, 2.0  # across a palm's crop, and the crops that an outline spans
SAME_OUTLINE, SAME_SKIN = 0.7, 0.6  # correlations
SKIN_REACH = 6  # samples round the place where the outline was found


def thumbnail(frame: Grey) -> Floats:
    step = max(1, min(frame.shape) // 96)  # 16 samples a cell are enough, and cost far less
    sparse = frame[::step, ::step].astype(np.float32)
    return np.asarray(cv2.resize(sparse, THUMBNAIL, interpolation=cv2.INTER_AREA), np.float32)


def changed_share(scene: Floats, before: Floats) -> float:
    """The share of two thumbnails' cells that differ by more than noise and flicker do."""
    ratios = np.sort((scene + 1) / (before + 1), axis=1)
    expected = (before + 1) * ratios[:, ratios.shape[1] // 2, None].clip(*ROW_GAINS) - 1
    differs = np.abs(scene - expected) > CHANGE + RELATIVE_CHANGE * expected
    return np.count_nonzero(differs) / differs.size


@dataclass(frozen=True)
class SeenPalm:
    corners: Floats
    crop: Crop | None  # if the locator is sure of it, and it is held well


@dataclass(frozen=True)
class _Sighted(Locator):
    """A locator that has searched the frame already."""

    sighting: Sighting

    def sight(self, frame: Grey) -> Sighting:
        return self.sighting


@dataclass(frozen=True)
class PalmFinder:
    locator: Locator
    cropped: bool = False  # a simulated camera shows palm crops

    def corners(self, frame: Grey) -> Floats | None:
        """The corners of the likeliest palm's crop, however badly the hand is held."""
        palm = self.find(frame)
        return None if palm is None else palm.corners

    def find(self, frame: Grey, last: Floats | None = None) -> SeenPalm | None:
        """`last` are the corners of a palm that was seen a moment ago."""
        if self.cropped:
            return SeenPalm(whole(frame).corners, None)
        if last is None:
            sighting = self.locator.sight(frame)
        else:
            sighting = self.locator.sight_again(frame, of_corners(last))
        if sighting is None:
            return None
        # Cloth that fills the view can look a little like the middle of a huge palm.
        is_huge = side(sighting.pose) > CROWDED_SIDE * min(frame.shape)
        if sighting.odds < (ODDS_FOR_CROP if is_huge else ODDS_FOR_ADVICE):
            return None
        try:
            crop = _Sighted(**vars(self.locator), sighting=sighting).locate(frame)
        except RetryError:
            crop = None
        return SeenPalm(corners(sighting.pose), crop)

    def glimpses(self, frame: Grey) -> bool:
        """A quick guess at whether a frame under the dim light shows a palm."""
        return not self.cropped and self.glimpse_odds(frame) >= GLIMPSE_ODDS

    def glimpse_odds(self, frame: Grey) -> float:
        """The locator's first network on its coarsest thumbnail, at a tenth of a search's cost."""
        height, width = frame.shape
        columns = MULTIPLE * min(max(round(COARSE * width / height / MULTIPLE), 1), 4)
        step = max(1, height // (3 * COARSE))
        small = cv2.resize(frame[::step, ::step], (columns, COARSE), interpolation=cv2.INTER_AREA)
        votes, opinion = self.locator.finder(prepare(np.asarray(small, np.uint8))[None])
        return float(votes[0].max() + opinion.max() / 2)


class Followed(Enum):
    SAME_SKIN = auto()
    SAME_OUTLINE = auto()  # the same hand turned a little, or another in its place
    LOST = auto()


class Follower:
    """Follows a palm that has been read, so that it need not be lit again while it stays."""

    def __init__(self, frame: Grey, palm: Square) -> None:
        self._shape, self._palm, self._skin = frame.shape, palm, Skin(frame, palm)
        self._scale = min(OUTLINE_SAMPLES / palm.side, 1)
        small = self._shrunk(frame)
        place = Square(palm.x * self._scale, palm.y * self._scale, palm.side * self._scale)
        rows, columns = place.scaled(OUTLINE_SPAN).region(small.shape)
        self._outline, self._origin = small[rows, columns], (columns.start, rows.start)

    def follow(self, frame: Grey) -> Followed:
        if frame.shape != self._shape:
            return Followed.LOST
        found = self._skin.find(frame, SKIN_REACH, self._palm)
        if found.likeness >= SAME_SKIN:
            self._palm = found.square
            return Followed.SAME_SKIN
        # The outline may have moved partly out of view.
        border = OUTLINE_SAMPLES // 2
        view = np.pad(self._shrunk(frame), border, "edge")
        scores = cv2.matchTemplate(view, self._outline, cv2.TM_CCOEFF_NORMED)
        _, best, _, place = cv2.minMaxLoc(scores)
        if best < SAME_OUTLINE:
            return Followed.LOST
        moved = (np.subtract(place, self._origin) - border) / self._scale
        self._palm = self._skin.palm.moved(*moved)
        return Followed.SAME_OUTLINE

    def _shrunk(self, frame: Grey) -> np.ndarray:
        step = max(1, int(1 / (4 * self._scale)))
        size = [max(1, round(length * self._scale)) for length in frame.shape[::-1]]
        sparse = frame[::step, ::step].astype(np.float32)
        return cv2.resize(sparse, size, interpolation=cv2.INTER_AREA)
