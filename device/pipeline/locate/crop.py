"""The normalised crop: the middle of the palm, fingers upwards, never mirrored."""

from dataclasses import dataclass

import cv2
import numpy as np

from device.pipeline.arrays import Floats, Grey, Mask

SIZE = 128


@dataclass(frozen=True)
class Crop:
    pixels: Grey  # SIZE × SIZE
    skin: Mask  # SIZE × SIZE; false where the crop shows something other than the hand
    corners: Floats  # (x, y) in the frame, clockwise from the crop's top left


def whole(frame: Grey) -> Crop:
    """Take a frame that is a palm crop already, of any size."""
    height, width = frame.shape
    how = cv2.INTER_AREA if min(height, width) >= SIZE else cv2.INTER_CUBIC
    pixels = np.asarray(cv2.resize(frame, (SIZE, SIZE), interpolation=how), np.uint8)
    corners = np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32)
    return Crop(pixels, np.ones((SIZE, SIZE), np.bool_), corners)
