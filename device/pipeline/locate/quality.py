"""Judge a crop: mask what is not usable skin, and refuse what cannot be recognised."""

import math
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np

from device.pipeline.arrays import Floats, Grey, Mask
from device.pipeline.filters import blurred
from device.pipeline.kernel import kernel
from device.pipeline.locate.crop import SIZE, Crop
from device.pipeline.locate.levels import quantile, share
from device.pipeline.retry import Reason, RetryError

DARKEST = 28  # median grey level; below it wrinkles are fainter than one level
CLIPPED = 253  # grey level from which the sensor shows nothing
SHADOW = 0.3  # of the median; no crease is darker, but a border or a gap is
LEAST_SKIN = 0.5  # of the crop

# Sharpness is about 0.7 for a palm in focus, 0.45 blurred by σ = 2 px, and 2 for white noise.
# The lower limit is a blur of nearly σ = 3 px, where members begin to be missed.
SHARPNESS = (0.385, 1.4)
NOISE_IN_DETAIL = 0.217  # white noise between σ = 1 and 2 px, over that finer than σ = 1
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
    try:
        return _inspect(crop)
    except RetryError as retry:
        # A back has few creases, which passes for blur. Holding it still would not help.
        raise (RetryError(crop.misgiving) if crop.misgiving else retry) from None


def _inspect(crop: Crop) -> Crop:
    if share(crop.skin) < LEAST_SKIN:
        raise RetryError(Reason.OFF_CENTRE)
    brightness = quantile(crop.pixels[crop.skin], 0.5)
    if brightness < DARKEST:
        raise RetryError(Reason.TOO_DARK)
    skin = crop.skin & ~_patches(crop.pixels >= CLIPPED)
    if share(skin) < LEAST_SKIN:
        raise RetryError(Reason.GLARE)
    skin &= ~_patches(crop.pixels < SHADOW * brightness)
    if share(skin) < LEAST_SKIN:
        raise RetryError(Reason.TOO_DARK)

    masked = replace(crop, skin=skin)
    (_, finest), (fine, detail), (_, coarse) = _bands(masked)
    if not FLATTEST < detail < HARSHEST * brightness:
        raise RetryError(Reason.NOT_A_PALM)
    if detail > SHARPNESS[1] * coarse or _regularity(fine) > MOST_REGULAR:
        raise RetryError(Reason.NOT_A_PALM)
    # A sensor's noise passes for detail in a blurred image, but shows alone in the finest band.
    if math.sqrt(max(detail**2 - (NOISE_IN_DETAIL * finest) ** 2, 0)) < SHARPNESS[0] * coarse:
        raise RetryError(Reason.BLURRED)
    if crop.given and _is_scene(fine, skin, brightness):
        raise RetryError(Reason.NOT_A_PALM)
    return masked


def sharpness(crop: Crop) -> float:
    """Fine detail over coarse detail, which neither exposure nor skin tone changes."""
    _, (_, detail), (_, coarse) = _bands(crop)
    return float(np.float64(detail) / coarse)


def _patches(pixels: Mask) -> Mask:
    """Without specks and thin lines, which may be the palm's own."""
    if not pixels.any():
        return pixels
    found: Grey = pixels.astype(np.uint8)
    return cv2.morphologyEx(found, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)) > 0


def _bands(crop: Crop) -> list[tuple[Floats, float]]:
    """The skin's detail below σ = 1 px, from there to 2 and on to 4, each with its strength."""
    pixels, skin = crop.filled(), np.array(crop.skin, order="C")
    levels = pixels, *(blurred(pixels, sigma) for sigma in (1, 2, 4))
    return [_band(finer, coarser, skin) for finer, coarser in pairwise(levels)]


@kernel("Tuple((f4[:, ::1], f8))(f4[:, ::1], f4[:, ::1], b1[:, ::1])", fastmath=True)
def _band(finer: Floats, coarser: Floats, skin: Mask) -> tuple[Floats, float]:
    """Their difference on the skin, and its mean size."""
    band, total = np.empty_like(finer), np.float32(0)
    for y in range(len(band)):
        for x in range(band.shape[1]):
            band[y, x] = (finer[y, x] - coarser[y, x]) * skin[y, x]
            total += abs(band[y, x])
    return band, float(total) / band.size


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
    half = detail[::2, ::2].copy()  # the detail is smooth enough to halve
    padded = np.zeros((_PADDED, _PADDED), np.float32)
    padded[: len(half), : len(half)] = half - cv2.mean(half)[0]
    spectrum = cv2.dft(padded)
    power = cv2.mulSpectrums(spectrum, spectrum, 0, conjB=True)
    products = cv2.idft(power, flags=cv2.DFT_REAL_OUTPUT)
    return float((products * _SHIFT_WEIGHTS).max() / products[0, 0])


def _shift_weights() -> Floats:
    """For each shift of the halved detail, what makes up for its smaller overlap; 0 if unwanted."""
    y, x = np.ix_(*[np.abs(np.fft.fftfreq(_PADDED, 1 / _PADDED))] * 2)
    side, wanted = SIZE // 2, (np.maximum(x, y) <= 20) & (np.hypot(x, y) >= 3)
    return (wanted * side**2 / ((side - x) * (side - y))).astype(np.float32)


_PADDED = SIZE // 2 + 32
_SHIFT_WEIGHTS = _shift_weights()
