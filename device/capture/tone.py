"""Between grey levels and amounts of light. Only amounts can be added and subtracted."""

import numpy as np

from device.pipeline.arrays import Floats, Grey

# The sRGB curve, which the camera is set to. Light runs from 0 to 1.
_GREY = np.arange(256) / 255
_LIGHT = np.where(_GREY <= 0.04045, _GREY / 12.92, ((_GREY + 0.055) / 1.055) ** 2.4)
LIGHT_OF_GREY = _LIGHT.astype(np.float32)
_STEPS = 16383  # five to the darkest grey level, so that every level comes back as itself
_GREY_OF_STEP = np.rint(np.interp(np.arange(_STEPS + 1) / _STEPS, _LIGHT, np.arange(256)))
_GREY_OF_STEP = _GREY_OF_STEP.astype(np.uint8)


def to_light(grey: Grey) -> Floats:
    return LIGHT_OF_GREY.take(grey)


def to_grey(light: Floats) -> Grey:
    return _GREY_OF_STEP.take((np.clip(light, 0, 1) * _STEPS + 0.5).astype(np.int16))
