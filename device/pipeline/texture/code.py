"""The dense bit code: for every pixel, whether a dark or a bright line runs through it, which way.

Each pixel gets 16 *signs*, of even Gabor filters at 8 orientations and 2 wavelengths, and 16 *sure*
bits that are set where the pixel is usable skin and the response is too strong to be noise. Four
pixels, STEP apart in a square, share one 64-bit word. A probe keeps the word of every pixel, and a
template only one per cell, so that any shift or gentle warp between them is a plain look-up.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from device.pipeline.arrays import Floats, Grey, Mask, Words
from device.pipeline.filters import mean_within, mirrored
from device.pipeline.kernel import kernel
from device.pipeline.locate.crop import SIZE

ORIENTATIONS = 8
FINE, COARSE, ROUGH = 5.5, 9.5, 14.0  # wavelengths in pixels: wrinkles, lines, the shortlist's
FINE_BITS = 0x00FF_00FF_00FF_00FF
STEP = 3  # about half the finest wavelength
CELL = 2 * STEP
CELLS = SIZE // CELL
MARGIN = 40  # unsure words around the crop, so that a search may run over its edge

SURE = 0.5  # of the neighbourhood's RMS response: near the best three-level quantiser's 0.61
DEEP = 2.2  # times the whole crop's RMS response, which little but the main creases reaches
NEIGHBOURHOOD = 21  # pixels
SILENCE = 0.04  # grey levels; a response below this is rounding error, as in a flat area
_BORDER = 16  # mirrored pixels around the crop, so that the FFT does not wrap lines round
PADDED = SIZE + 2 * _BORDER
_AREA = SIZE * SIZE


Bands = NDArray[np.uint16]  # (SIZE + 2 MARGIN)²: each pixel's own 16 bits


@dataclass(frozen=True)
class Code:
    signs: Words  # (SIZE + 2 MARGIN)²
    sure: Words  # the same
    deep: Bands  # the signs of the deepest creases alone, of which few words are ever read


def filter_bank(
    wavelength: float, across: float, along: float, side: int, offset: float
) -> NDArray[np.complex64]:
    """Frequency responses, two to a plane: the real and the imaginary output are one filter each.

    `across` and `along` are the envelope's σ about a line, in wavelengths. The responses
    are for an output of `side` points across the padded crop, the first `offset` pixels in.
    """
    frequency = np.fft.fftfreq(side, PADDED / side)
    v, u = np.meshgrid(frequency, frequency, indexing="ij")
    across, along = across * wavelength, along * wavelength
    bank = []
    for angle in np.arange(ORIENTATIONS) * np.pi / ORIENTATIONS:
        a, b = u * np.cos(angle) + v * np.sin(angle), v * np.cos(angle) - u * np.sin(angle)
        envelope = np.exp(-2 * np.pi**2 * ((across * a) ** 2 + (along * b) ** 2))
        # A Gabor filter less its mean, so that brightness and its slope give no response.
        response = envelope * (np.cosh(4 * np.pi**2 * across**2 * a / wavelength) - 1)
        response /= response.max()
        response[response < 1e-9] = 0  # many processors are slow on subnormal numbers
        bank.append(response * np.exp(2j * np.pi * offset * (u + v)))
    pairs = (np.array(bank[0::2]) + 1j * np.array(bank[1::2])) / PADDED**2
    return pairs.astype(np.complex64)[..., None]


# The longer wavelengths lose nothing at half the resolution, and take a quarter of the time.
_FINE = filter_bank(FINE, 0.45, 0.8, PADDED, 0)
_COARSE = filter_bank(COARSE, 0.42, 0.65, PADDED // 2, 0.5)
_ROUGH = filter_bank(ROUGH, 0.4, 0.55, PADDED // 2, 0.5)


def _respond(spectrum: np.ndarray, bank: NDArray[np.complex64], responses: Floats) -> None:
    """Fill `responses`, which is (ORIENTATIONS / 2, SIZE, SIZE, 2)."""
    padded = np.empty_like(spectrum)
    for pair, response in zip(bank, responses, strict=True):
        np.multiply(spectrum.view(np.complex64), pair, padded.view(np.complex64))
        cv2.idft(padded, padded)
        if len(padded) == PADDED:
            response[:] = padded[_BORDER:-_BORDER, _BORDER:-_BORDER]
        else:
            _double(padded, response)


@kernel("void(f4[:, :, ::1], f4[:, :, ::1])", fastmath=True)
def _double(padded: Floats, response: Floats) -> None:
    """Cut the border off a response at half the resolution, and interpolate as cv2.resize does."""
    half, border, near, far = SIZE // 2, _BORDER // 2, np.float32(0.75), np.float32(0.25)
    rows, wanted = padded.reshape(len(padded), -1), response.reshape(SIZE, 2 * SIZE)
    line = np.empty(SIZE + 4, np.float32)  # with the first and the last pair repeated
    for y in range(SIZE):
        beside = min(max(y // 2 + 2 * (y % 2) - 1, 0), half - 1)
        one, other = rows[border + y // 2, 2 * border :], rows[border + beside, 2 * border :]
        for x in range(SIZE):
            line[x + 2] = near * one[x] + far * other[x]
        line[0], line[1], line[SIZE + 2], line[SIZE + 3] = (
            line[2],
            line[3],
            line[SIZE],
            line[SIZE + 1],
        )
        for x in range(half):
            for part in range(2):
                middle = near * line[2 * x + 2 + part]
                wanted[y, 4 * x + part] = middle + far * line[2 * x + part]
                wanted[y, 4 * x + 2 + part] = middle + far * line[2 * x + 4 + part]


@kernel("f4[:, ::1](f4[:, :, :, ::1])", fastmath=True)
def mean_power(responses: Floats) -> Floats:
    """Each point's, over the orientations."""
    side = responses.shape[1]
    power, pairs = np.zeros(side**2, np.float32), responses.reshape(ORIENTATIONS // 2, -1)
    for way in range(len(pairs)):
        pair = pairs[way]
        for at in range(side**2):
            power[at] += (pair[2 * at] ** 2 + pair[2 * at + 1] ** 2) * np.float32(1 / ORIENTATIONS)
    return power.reshape(side, side)


@register_jitable
def _below(flat: Floats, at: int, level: float) -> int:
    """A bit per orientation, set where a pixel's response is below the level."""
    byte = np.uint32(0)
    for way in range(ORIENTATIONS):
        byte = np.uint32(byte | (flat[way // 2 * 2 * _AREA + 2 * at + way % 2] < level) << way)
    return byte  # type: ignore[return-value]


@kernel("u1[:, ::1](f4[:, :, :, ::1])")
def _signs(responses: Floats) -> Grey:
    signs, flat = np.empty(_AREA, np.uint8), responses.reshape(ORIENTATIONS * _AREA)
    for at in range(_AREA):
        signs[at] = _below(flat, at, np.float32(0))
    return signs.reshape(SIZE, SIZE)


@kernel("UniTuple(u1[:, ::1], 3)(f4[:, :, :, ::1], f4[:, ::1], u1[:, ::1], f4)")
def _quantise(responses: Floats, local: Floats, usable: Grey, depth: float) -> tuple[Grey, ...]:
    """The signs, the sure bits and the deep ones, given each neighbourhood's power."""
    signs, sure = np.empty(_AREA, np.uint8), np.empty(_AREA, np.uint8)
    deep, flat = np.empty(_AREA, np.uint8), responses.reshape(ORIENTATIONS * _AREA)
    power, seen = local.reshape(_AREA), usable.reshape(_AREA)
    for at in range(_AREA):
        floor = np.sqrt(max(np.float32(SURE**2) * power[at], np.float32(SILENCE**2)))
        signs[at] = dark = _below(flat, at, -floor)
        sure[at] = (dark | ~_below(flat, at, floor)) * seen[at]
        deep[at] = _below(flat, at, -depth) * seen[at]
    return signs.reshape(SIZE, SIZE), sure.reshape(SIZE, SIZE), deep.reshape(SIZE, SIZE)


@kernel("u2[:, ::1](u1[:, ::1], u1[:, ::1])")
def _joined(fine: Grey, coarse: Grey) -> Bands:
    bands = np.zeros((SIZE + 2 * MARGIN, SIZE + 2 * MARGIN), np.uint16)
    for y in range(SIZE):
        for x in range(SIZE):
            bands[MARGIN + y, MARGIN + x] = fine[y, x] | coarse[y, x] << ORIENTATIONS
    return bands


@register_jitable
def word_at(bands: Bands, y: int, x: int) -> np.uint64:
    word = np.uint64(0)
    for part in range(4):
        bits = np.uint64(bands[y + STEP * (part // 2), x + STEP * (part % 2)])
        word |= bits << np.uint64(16 * part)
    return word


@kernel("u8[:, ::1](u2[:, ::1])")
def _words(bands: Bands) -> Words:
    words = np.zeros(bands.shape, np.uint64)
    for y in range(MARGIN - STEP, MARGIN + SIZE):
        for x in range(MARGIN - STEP, MARGIN + SIZE):
            words[y, x] = word_at(bands, y, x)
    return words


class Spectrum:
    """Of a crop's pixels, with what is not skin filled in: at full and at half resolution."""

    def __init__(self, pixels: Floats) -> None:
        padded = mirrored(pixels, _BORDER)
        self.full = cv2.dft(padded - cv2.mean(padded)[0], flags=cv2.DFT_COMPLEX_OUTPUT)
        self.half = self.lowest(PADDED // 2)

    def lowest(self, side: int) -> np.ndarray:
        """The frequencies that a resolution of so many points, an even number, keeps."""
        half = side // 2
        rows = np.concatenate([self.full[:half], self.full[-half:]])
        return np.concatenate([rows[:, :half], rows[:, -half:]], axis=1)


def encode(spectrum: Spectrum, skin: Mask) -> Code:
    usable = np.asarray(cv2.erode(skin.astype(np.uint8), np.ones((5, 5), np.uint8)), np.uint8)
    responses = np.empty((ORIENTATIONS // 2, SIZE, SIZE, 2), np.float32)
    bands = []
    for frequencies, bank in (spectrum.full, _FINE), (spectrum.half, _COARSE):
        _respond(frequencies, bank, responses)
        power = mean_power(responses)
        local = np.asarray(cv2.blur(power, (NEIGHBOURHOOD, NEIGHBOURHOOD)), np.float32)
        depth = DEEP * math.sqrt(mean_within(power, usable)) + SILENCE
        bands.append(_quantise(responses, local, usable, depth))
    signs, sure, deep = map(_joined, *bands)
    return Code(_words(signs), _words(sure), deep)


def rough_code(spectrum: Spectrum) -> Grey:
    """Each pixel's 8 signs at the rough wavelength, which the shortlist's sketches are cut from."""
    responses = np.empty((ORIENTATIONS // 2, SIZE, SIZE, 2), np.float32)
    _respond(spectrum.half, _ROUGH, responses)
    return _signs(responses)


def cells(words: Words) -> Words:
    """The one word per cell that a template keeps."""
    inside = slice(MARGIN + 1, MARGIN + 1 + CELLS * CELL, CELL)
    return np.ascontiguousarray(words[inside, inside])
