"""The dense bit code: for every pixel, whether a dark or a bright line runs through it, which way.

Each pixel gets 16 *signs*, of even Gabor filters at 8 orientations and 2 wavelengths, and 16 *sure*
bits that are set where the pixel is usable skin and the response is too strong to be noise. Four
pixels, STEP apart in a square, share one 64-bit word. A probe keeps the word of every pixel, and a
template only one per cell, so that any shift or gentle warp between them is a plain look-up.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from device.pipeline.arrays import Floats, Grey, Words
from device.pipeline.kernel import kernel
from device.pipeline.locate.crop import SIZE, Crop

ORIENTATIONS = 8
FINE, COARSE, ROUGH = 6.5, 11.0, 16.0  # wavelengths in pixels: wrinkles, lines, the shortlist's
FINE_BITS = 0x00FF_00FF_00FF_00FF
STEP = 3  # just under half the finest wavelength
CELL = 2 * STEP
CELLS = SIZE // CELL
MARGIN = 40  # unsure words around the crop, so that a search may run over its edge

SURE = 0.55  # of the neighbourhood's RMS response: near the best three-level quantiser's 0.61
NEIGHBOURHOOD = 21  # pixels
SILENCE = 0.04  # grey levels; a response below this is rounding error, as in a flat area
_BORDER = 16  # mirrored pixels around the crop, so that the FFT does not wrap lines round


@dataclass(frozen=True)
class Code:
    signs: Words  # (SIZE + 2 MARGIN)²
    sure: Words  # the same
    rough: Grey  # SIZE²: the 8 signs at the rough wavelength


def _filter_bank() -> Floats:
    """Frequency responses, two to a plane: the real and imaginary outputs are one filter each."""
    frequency = np.fft.fftfreq(SIZE + 2 * _BORDER)
    v, u = np.meshgrid(frequency, frequency, indexing="ij")
    bank = []
    for wavelength in (FINE, COARSE, ROUGH):
        across, along = 0.40 * wavelength, 0.55 * wavelength  # the envelope's σ: 1.5 octaves
        for angle in np.arange(ORIENTATIONS) * np.pi / ORIENTATIONS:
            a, b = u * np.cos(angle) + v * np.sin(angle), v * np.cos(angle) - u * np.sin(angle)
            envelope = np.exp(-2 * np.pi**2 * ((across * a) ** 2 + (along * b) ** 2))
            # A Gabor filter less its mean, so that brightness and its slope give no response.
            response = envelope * (np.cosh(4 * np.pi**2 * across**2 * a / wavelength) - 1)
            bank.append(response / response.max())
    return np.stack([bank[0::2], bank[1::2]], axis=-1).astype(np.float32)


_BANK = _filter_bank()


@kernel("void(f4[:, :, ::1], i8, f4[:, ::1])", fastmath=True)
def _add_power(pair: Floats, border: int, power: Floats) -> None:
    for y in range(SIZE):
        for x in range(SIZE):
            power[y, x] += (
                pair[y + border, x + border, 0] ** 2 + pair[y + border, x + border, 1] ** 2
            )


@kernel("void(f4[:, :, ::1], i8, f4[:, ::1], i8, u2[:, ::1], u2[:, ::1])")
def _set_bits(
    pair: Floats, border: int, floor: Floats, bit: int, signs: NDArray, sure: NDArray
) -> None:
    for y in range(SIZE):
        for x in range(SIZE):
            a, b = pair[y + border, x + border, 0], pair[y + border, x + border, 1]
            signs[y, x] |= ((a < 0) | (b < 0) << 1) << bit
            sure[y, x] |= ((abs(a) > floor[y, x]) | (abs(b) > floor[y, x]) << 1) << bit


@kernel("u8[:, ::1](u2[:, ::1])")
def _words(bits: NDArray) -> Words:
    words = np.zeros((SIZE + 2 * MARGIN, SIZE + 2 * MARGIN), np.uint64)
    for part in range(4):
        top, left = MARGIN - STEP * (part // 2), MARGIN - STEP * (part % 2)
        for y in range(SIZE):
            for x in range(SIZE):
                words[top + y, left + x] |= np.uint64(bits[y, x]) << np.uint64(16 * part)
    return words


def encode(crop: Crop) -> Code:
    padded = np.pad(crop.filled(), _BORDER, mode="reflect")
    spectrum = cv2.dft(padded - padded.mean(), flags=cv2.DFT_COMPLEX_OUTPUT)
    pairs = [cv2.idft(cv2.mulSpectrums(spectrum, two, 0), flags=cv2.DFT_SCALE) for two in _BANK]
    unusable = cv2.erode(crop.skin.astype(np.uint8), np.ones((5, 5), np.uint8)) == 0
    signs, sure, rough, unused = np.zeros((4, SIZE, SIZE), np.uint16)
    per_band = ORIENTATIONS // 2
    for band in range(2):
        power = np.zeros((SIZE, SIZE), np.float32)
        for pair in pairs[band * per_band : (band + 1) * per_band]:
            _add_power(pair, _BORDER, power)
        local = cv2.blur(power, (NEIGHBOURHOOD, NEIGHBOURHOOD)) / ORIENTATIONS
        floor = np.float32(SURE) * np.sqrt(
            np.maximum(local, (SILENCE / SURE) ** 2), dtype=np.float32
        )
        floor[unusable] = np.inf
        for index in range(band * per_band, (band + 1) * per_band):
            _set_bits(pairs[index], _BORDER, floor, 2 * index, signs, sure)
    for index, pair in enumerate(pairs[2 * per_band :]):
        _set_bits(pair, _BORDER, floor, 2 * index, rough, unused)
    return Code(_words(signs), _words(sure), rough.astype(np.uint8))


def cells(words: Words) -> Words:
    """The one word per cell that a template keeps."""
    inside = slice(MARGIN + 1, MARGIN + 1 + CELLS * CELL, CELL)
    return np.ascontiguousarray(words[inside, inside])
