"""Judge a crop: mask what is not usable skin, and refuse what cannot be recognised."""

from dataclasses import replace

import cv2
import numpy as np

from device.pipeline.arrays import Floats, Grey, Mask
from device.pipeline.locate.crop import SIZE, Crop
from device.pipeline.retry import Reason, RetryError

DARKEST = 28  # median grey level; below it wrinkles are fainter than one level
CLIPPED = 253  # grey level from which the sensor shows nothing
SHADOW = 0.3  # of the median; no crease is darker, but a border or a gap is
LEAST_SKIN = 0.5  # of the crop

# Sharpness is about 0.7 for a palm in focus, 0.45 blurred by σ = 2 px, and 2 for white noise.
# The lower limit is a blur of nearly σ = 3 px, where members begin to be missed.
SHARPNESS = (0.385, 1.4)
FLATTEST = 0.08  # grey levels of detail; the smoothest palms have 0.3
HARSHEST = 0.09  # detail over brightness; palms reach 0.03, or 0.065 with an equalised histogram
MOST_REGULAR = 0.8  # self-similarity under a shift; stripes and grids come near 1
# For crops that the locator has not vouched for. Skin has detail everywhere: the busiest parts of a
# palm have 2 to 4 times that of the quietest, and of a scene 15 times or more.
MOST_UNEVEN = 12
# Nor has it hard edges: a palm's strong detail is dark lines, which make the skew negative.
STRONG, MOST_SKEW = 0.045, 0.3


def inspect(crop: Crop) -> Crop:
    """The crop with glare and deep shadow masked. Raises RetryError if too little is left."""
    if crop.skin.mean() < LEAST_SKIN:
        raise RetryError(Reason.OFF_CENTRE)
    brightness = float(np.median(crop.pixels[crop.skin]))
    if brightness < DARKEST:
        raise RetryError(Reason.TOO_DARK)
    skin = crop.skin & ~_patches(crop.pixels >= CLIPPED)
    if skin.mean() < LEAST_SKIN:
        raise RetryError(Reason.GLARE)
    skin &= ~_patches(crop.pixels < SHADOW * brightness)
    if skin.mean() < LEAST_SKIN:
        raise RetryError(Reason.TOO_DARK)

    masked = replace(crop, skin=skin)
    fine, coarse = _detail(masked)
    detail = np.abs(fine).mean()
    if not FLATTEST < detail < HARSHEST * brightness:
        raise RetryError(Reason.NOT_A_PALM)
    ratio = detail / np.abs(coarse).mean()
    if ratio > SHARPNESS[1] or _regularity(fine) > MOST_REGULAR:
        raise RetryError(Reason.NOT_A_PALM)
    if ratio < SHARPNESS[0]:
        raise RetryError(Reason.BLURRED)
    if crop.given and _is_scene(fine, skin, brightness):
        raise RetryError(Reason.NOT_A_PALM)
    return masked


def sharpness(crop: Crop) -> float:
    """Fine detail over coarse detail, which neither exposure nor skin tone changes."""
    fine, coarse = _detail(crop)
    return float(np.abs(fine).mean() / np.abs(coarse).mean())


def _patches(pixels: Mask) -> Mask:
    """Without specks and thin lines, which may be the palm's own."""
    found: Grey = pixels.astype(np.uint8)
    return cv2.morphologyEx(found, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)) > 0


def _detail(crop: Crop) -> tuple[Floats, Floats]:
    pixels = crop.filled()
    one, two, four = (cv2.GaussianBlur(pixels, (0, 0), sigma) for sigma in (1, 2, 4))
    return (one - two) * crop.skin, (two - four) * crop.skin


def _is_scene(detail: Floats, skin: Mask, brightness: float) -> bool:
    def blocks(image: np.ndarray) -> np.ndarray:
        return np.asarray(image.reshape(8, SIZE // 8, 8, SIZE // 8).mean(axis=(1, 3)))

    covered = blocks(skin)
    quiet, busy = np.percentile(blocks(np.abs(detail))[covered >= LEAST_SKIN], (10, 90))
    skew = (detail * detail * detail).mean() / detail.std() ** 3
    edged = np.abs(detail).mean() > STRONG * brightness and skew > MOST_SKEW
    return bool(busy > MOST_UNEVEN * quiet or edged)


def _regularity(detail: Floats) -> float:
    """The highest autocorrelation at a shift of 6 to 40 pixels."""
    half, side, reach = detail[::2, ::2], SIZE // 2, 20  # the detail is smooth enough to halve
    spectrum = np.fft.rfft2(half - half.mean(), (side + 32, side + 32))
    shifts = np.arange(-reach, reach + 1)
    products = np.fft.irfft2(np.abs(spectrum) ** 2)[np.ix_(shifts, shifts)]
    means = products / np.outer(side - np.abs(shifts), side - np.abs(shifts))
    return float(means[np.hypot(*np.ix_(shifts, shifts)) >= 3].max() / means[reach, reach])
