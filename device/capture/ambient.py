"""Lit minus unlit: the scene as our own light alone shows it."""

from enum import StrEnum

import numpy as np

from device.capture.tone import LIGHT_OF_GREY, to_grey, to_light
from device.pipeline.arrays import Floats, Grey

# Amounts of light, where 1 is white. A well exposed palm gives about 0.3.
# Grey 36. A dark palm at twice the proper distance gives more; the far side of a corridor, less.
LEAST_ANSWER = 0.018
BRIGHT = 0.05  # grey 63: more than room light gives at this exposure
CLIPPED = 0.95
# With other light this many times ours, subtraction leaves mostly noise and the hand's movement.
SWAMPED = 2.0
# Of the middle of the frame. A hand too far off to be read still covers this much.
LEAST_SHARE = 0.1
# Skin or a screen's face. Less is a lamp behind the hand, or sky between its fingers.
SPOILING_SHARE = 0.3

_DIFFERENCES = to_grey(LIGHT_OF_GREY[:, None] - LIGHT_OF_GREY).ravel()  # of every two grey levels


class Spoiled(StrEnum):
    DAYLIGHT = "too much daylight: shade the reader"
    UNANSWERED = "does not answer to the reader's light: a screen, or a lamp in view"


def own_light(lit: Grey, unlit: Grey) -> Grey | Spoiled | None:
    """The frame without ambient light, or why there is none; None if nothing is there.

    A screen's picture is the same in both frames and cancels, whatever the verdict.
    """
    total, ambient = middle(lit), middle(unlit)
    answer = total - ambient
    answers = answer > LEAST_ANSWER
    bright = ambient > BRIGHT
    drowned = bright & ((total > CLIPPED) & (ambient > answer / 4) | (ambient > SWAMPED * answer))
    if (answers & ~drowned).mean() >= SPOILING_SHARE or drowned.mean() < SPOILING_SHARE:
        if answers.mean() >= LEAST_SHARE:
            return _DIFFERENCES.take(lit.astype(np.uint16) << 8 | unlit)
        return Spoiled.UNANSWERED if bright.mean() >= LEAST_SHARE else None
    # What is white already cannot answer, so it gets the benefit of the doubt.
    sunlit = drowned & (answers | (total > CLIPPED))
    return Spoiled.DAYLIGHT if sunlit.sum() > drowned.sum() / 2 else Spoiled.UNANSWERED


def middle(frame: Grey) -> Floats:
    """The light in a square at the centre, in 16 × 16 cells, which averages the noise away."""
    cell = max(1, min(frame.shape) // 24)
    side = min(16 * cell, *frame.shape)
    top, left = ((length - side) // 2 for length in frame.shape)
    square = to_light(frame[top : top + side, left : left + side])
    return np.asarray(square.reshape(side // cell, cell, side // cell, cell).mean(axis=(1, 3)))
