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
from numpy.typing import NDArray

from device.pipeline.arrays import Floats, Grey, Mask, Words
from device.pipeline.kernel import kernel
from device.pipeline.locate.crop import SIZE, mirrored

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
_PADDED = SIZE + 2 * _BORDER
_AREA = SIZE * SIZE


@dataclass(frozen=True)
class Code:
    signs: Words  # (SIZE + 2 MARGIN)²
    sure: Words  # the same
    deep: Words  # the same: the signs of the deepest creases alone


def _filter_bank(
    wavelength: float, across: float, along: float, step: int
) -> NDArray[np.complex64]:
    """Frequency responses, two to a plane: the real and the imaginary output are one filter each.

    `across` and `along` are the envelope's σ about a line, in wavelengths. The responses
    are for an output at every `step`th pixel, centred so that resizing restores the rest.
    """
    frequency = np.fft.fftfreq(_PADDED // step, step)
    v, u = np.meshgrid(frequency, frequency, indexing="ij")
    across, along = across * wavelength, along * wavelength
    bank = []
    for angle in np.arange(ORIENTATIONS) * np.pi / ORIENTATIONS:
        a, b = u * np.cos(angle) + v * np.sin(angle), v * np.cos(angle) - u * np.sin(angle)
        envelope = np.exp(-2 * np.pi**2 * ((across * a) ** 2 + (along * b) ** 2))
        # A Gabor filter less its mean, so that brightness and its slope give no response.
        response = envelope * (np.cosh(4 * np.pi**2 * across**2 * a / wavelength) - 1)
        bank.append(response / response.max() * np.exp(1j * np.pi * (step - 1) * (u + v)))
    pairs = (np.array(bank[0::2]) + 1j * np.array(bank[1::2])) / _PADDED**2
    return pairs.astype(np.complex64)[..., None]


# The longer wavelengths lose nothing at half the resolution, and take a quarter of the time.
_FINE = _filter_bank(FINE, 0.45, 0.8, 1)
_COARSE = _filter_bank(COARSE, 0.42, 0.65, 2)
_ROUGH = _filter_bank(ROUGH, 0.4, 0.55, 2)
_LOW = np.r_[: _PADDED // 4, -_PADDED // 4 : 0]  # the frequencies that half the resolution keeps


def _respond(spectrum: np.ndarray, bank: NDArray[np.complex64], responses: Floats) -> None:
    """Fill `responses`, which is (ORIENTATIONS / 2, SIZE, SIZE, 2)."""
    border = _BORDER * len(spectrum) // _PADDED
    for pair, response in zip(bank, responses, strict=True):
        padded = cv2.idft((spectrum.view(np.complex64) * pair).view(np.float32))
        cv2.resize(padded[border:-border, border:-border], (SIZE, SIZE), response)


@kernel("f4[:, ::1](f4[:, :, :, ::1])", fastmath=True)
def _power(responses: Floats) -> Floats:
    power, flat = np.empty(_AREA, np.float32), responses.reshape(ORIENTATIONS * _AREA)
    for at in range(_AREA):
        total = np.float32(0)
        for way in range(ORIENTATIONS):
            response = flat[way // 2 * 2 * _AREA + 2 * at + way % 2]
            total += response * response
        power[at] = total * np.float32(1 / ORIENTATIONS)
    return power.reshape(SIZE, SIZE)


@kernel("u1[:, ::1](f4[:, :, :, ::1], f4[:, ::1])")
def _below(responses: Floats, level: Floats) -> Grey:
    """A bit per orientation, set where the response is below that pixel's level."""
    bits, flat = np.empty(_AREA, np.uint8), responses.reshape(ORIENTATIONS * _AREA)
    levels = level.reshape(_AREA)
    for at in range(_AREA):
        byte = np.uint32(0)
        for way in range(ORIENTATIONS):
            response = flat[way // 2 * 2 * _AREA + 2 * at + way % 2]
            byte = np.uint32(byte | (response < levels[at]) << way)
        bits[at] = byte
    return bits.reshape(SIZE, SIZE)


@kernel("u8[:, ::1](u1[:, ::1], u1[:, ::1])")
def _words(fine: Grey, coarse: Grey) -> Words:
    words = np.zeros((SIZE + 2 * MARGIN, SIZE + 2 * MARGIN), np.uint64)
    for part in range(4):
        top, left = MARGIN - STEP * (part // 2), MARGIN - STEP * (part % 2)
        for y in range(SIZE):
            for x in range(SIZE):
                bits = np.uint64(fine[y, x] | coarse[y, x] << ORIENTATIONS)
                words[top + y, np.uint64(left + x)] |= bits << np.uint64(16 * part)
    return words


class Spectrum:
    """Of a crop's pixels, with what is not skin filled in: at full and at half resolution."""

    def __init__(self, pixels: Floats) -> None:
        padded = mirrored(pixels, _BORDER)
        self.full = cv2.dft(padded - cv2.mean(padded)[0], flags=cv2.DFT_COMPLEX_OUTPUT)
        self.half = self.full.take(_LOW, axis=0).take(_LOW, axis=1)


def encode(spectrum: Spectrum, skin: Mask) -> Code:
    usable = np.asarray(cv2.erode(skin.astype(np.uint8), np.ones((5, 5), np.uint8)), np.uint8)
    responses = np.empty((ORIENTATIONS // 2, SIZE, SIZE, 2), np.float32)
    signs, sure, deep = [], [], []
    for frequencies, bank in (spectrum.full, _FINE), (spectrum.half, _COARSE):
        _respond(frequencies, bank, responses)
        power = _power(responses)
        local = cv2.blur(power, (NEIGHBOURHOOD, NEIGHBOURHOOD))
        floor = np.sqrt(np.maximum(SURE**2 * local, SILENCE**2), dtype=np.float32)
        dark, bright = _below(responses, -floor), ~_below(responses, floor)
        signs.append(dark)
        sure.append((dark | bright) * usable)
        depth = DEEP * math.sqrt(cv2.mean(power, usable)[0]) + SILENCE
        deep.append(_below(responses, np.full_like(floor, -depth)) * usable)
    return Code(_words(*signs), _words(*sure), _words(*deep))


def rough_code(spectrum: Spectrum) -> Grey:
    """Each pixel's 8 signs at the rough wavelength, which the shortlist's sketches are cut from."""
    responses = np.empty((ORIENTATIONS // 2, SIZE, SIZE, 2), np.float32)
    _respond(spectrum.half, _ROUGH, responses)
    return _below(responses, np.zeros((SIZE, SIZE), np.float32))


def cells(words: Words) -> Words:
    """The one word per cell that a template keeps."""
    inside = slice(MARGIN + 1, MARGIN + 1 + CELLS * CELL, CELL)
    return np.ascontiguousarray(words[inside, inside])
