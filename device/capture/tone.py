"""Between grey levels and amounts of light. Only amounts can be added and subtracted."""

import cv2
import numpy as np

from device.pipeline.arrays import Floats, Grey

# The sRGB curve, which the camera is set to. Light runs from 0 to 1.
_GREY = np.arange(256) / 255
_LIGHT = np.where(_GREY <= 0.04045, _GREY / 12.92, ((_GREY + 0.055) / 1.055) ** 2.4)
LIGHT_OF_GREY = _LIGHT.astype(np.float32)
_STEPS = 16383  # five to the darkest grey level, so that every level comes back as itself
_GREY_OF_STEP = np.rint(np.interp(np.arange(1 << 16) / _STEPS, _LIGHT, np.arange(256)))
_GREY_OF_STEP = _GREY_OF_STEP.astype(np.uint8)


def to_light(grey: Grey, gain: float | np.floating = 1.0) -> Floats:
    table = LIGHT_OF_GREY * np.float32(gain)
    return table.take(grey) if grey.ndim != 2 else np.asarray(cv2.LUT(grey, table), np.float32)


def to_grey(light: Floats) -> Grey:
    """Light below 0 is black, and above 1 white."""
    rows = np.atleast_2d(light)
    steps = cv2.addWeighted(rows, _STEPS, rows, 0, 0, dtype=cv2.CV_16U)  # rounds and saturates
    return _GREY_OF_STEP.take(np.asarray(steps, np.uint16)).reshape(np.shape(light))
