"""The normalised crop: the middle of the palm, fingers upwards, never mirrored."""

from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from device.pipeline.arrays import Floats, Grey, Mask
from device.pipeline.filters import blurred, mirrored
from device.pipeline.locate.sides import Shown
from device.pipeline.retry import Reason

SIZE = 128
SURROUND = 24  # pixels beyond each side, which a probe may be cut again from


@dataclass(frozen=True)
class Crop:
    pixels: Grey  # SIZE × SIZE
    skin: Mask  # SIZE × SIZE; false where the crop shows something other than the hand
    corners: Floats  # (x, y) in the frame, clockwise from the crop's top left
    given: bool = False  # the image was a crop already
    shown: Shown = field(default_factory=Shown)
    surround: Grey | None = None  # the same view of the frame, SURROUND wider on each side
    sure: bool = True  # that this is a palm, and not clutter

    @property
    def misgiving(self) -> Reason | None:
        """Why the locator thinks that this may be no palm."""
        if self.shown.is_back:
            return Reason.BACK
        return None if self.sure else Reason.NO_HAND

    def skin_at(self, side: int) -> Mask:
        """The skin, for the crop scaled to so many pixels a side."""
        if self.skin.all():
            return np.ones((side, side), np.bool_)
        return cv2.resize(self.skin.astype(np.uint8), (side, side)) > 0

    def filled(self) -> Floats:
        """The pixels, with what is not skin painted over smoothly so that it leaves no edge."""
        return self._filled

    @cached_property
    def _filled(self) -> Floats:
        pixels = self.pixels.astype(np.float32)
        if self.skin.all():
            return pixels
        weight = self.skin.astype(np.float32) + np.float32(1e-4)
        smooth = blurred(pixels * weight, 4) / blurred(weight, 4)
        return np.where(self.skin, pixels, smooth)

    def surrounded(self) -> tuple[Floats, Mask]:
        """The filled pixels and the skin, SURROUND wider. What the frame shows there is usable."""
        seen, inside = self.surround is not None, slice(SURROUND, -SURROUND)
        wide = mirrored(self.pixels, SURROUND) if self.surround is None else self.surround
        pixels, skin = wide.astype(np.float32), np.full(wide.shape, seen)
        pixels[inside, inside], skin[inside, inside] = self.filled(), self.skin
        return pixels, skin

    def placement(self) -> Floats:
        """The affine map from the crop's (x, y) to the camera's, as far as that is known."""
        if self.given:
            return np.eye(2, 3, dtype=np.float32)
        axes = self.corners.T.tolist()
        rows = [
            ((right - start) / SIZE, (down - start) / SIZE, start) for start, right, _, down in axes
        ]
        return np.array(rows, np.float32)


def whole(frame: Grey) -> Crop:
    """Take a frame that is a palm crop already, of any size."""
    height, width = frame.shape
    how = cv2.INTER_AREA if min(height, width) >= SIZE else cv2.INTER_CUBIC
    pixels = np.asarray(cv2.resize(frame, (SIZE, SIZE), interpolation=how), np.uint8)
    corners = np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32)
    return Crop(pixels, np.ones((SIZE, SIZE), np.bool_), corners, given=True)
