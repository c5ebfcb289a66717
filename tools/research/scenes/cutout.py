"""A hand lifted off the plain background that its set was photographed on, by its colour."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from device.pipeline.arrays import Grey

WIDTH, HEIGHT = 640, 480  # the size of most 11k images; every set here is 4:3


@dataclass(frozen=True)
class Cutout:
    pixels: Grey
    hand: Grey  # 255 on the hand and whatever it wears
    skin: Grey  # 255 on skin alone


def read_colour(path: Path) -> Grey:
    """Red, green and blue, at WIDTH × HEIGHT."""
    image = np.asarray(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB))
    return np.asarray(cv2.resize(image, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA), np.uint8)


def cut_out(colour: Grey) -> Cutout:
    red, green, blue = cv2.split(cv2.GaussianBlur(colour, (3, 3), 0).astype(np.int16))
    grey = np.asarray(cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY), np.uint8)
    # Skin is redder than the white or black behind it, even where overexposed or in shadow.
    skin = (red - blue > 12) & (red - green > 2) & (red > 45)
    on_white = np.median(grey) > 160
    worn = (grey < 110) & on_white
    bare = _largest(skin)
    hand = _largest((bare > 0) | worn)
    # The outermost pixels are mixed with the old background, and would draw a halo.
    return Cutout(grey, np.asarray(cv2.erode(hand, np.ones((3, 3))), np.uint8), bare)


def _largest(mask: np.ndarray) -> Grey:
    """The largest region, with its highlights filled in but not the gaps between fingers."""
    opened = cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3)))
    outlines, _ = cv2.findContours(opened, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    region = np.zeros(mask.shape, np.uint8)
    cv2.drawContours(region, [max(outlines, key=cv2.contourArea)], -1, 255, cv2.FILLED)
    return region
