"""Binarised statistical image features: each pixel's code is the signs of 11 learnt filters."""

import numpy as np
from numpy.typing import NDArray

from device.pipeline.arrays import Floats, Mask
from device.pipeline.kernel import kernel
from device.pipeline.locate.crop import Crop

WINDOW = 17
BITS = 11
CODES = 1 << BITS

Codes = NDArray[np.uint16]


def bsif_codes(crop: Crop, filters: Floats, step: int = 1) -> Codes:
    """The code of every `step`-th pixel, down and across. `filters` is BITS × WINDOW × WINDOW."""
    if filters.shape != (BITS, WINDOW, WINDOW):
        raise ValueError(f"BSIF needs {BITS} filters of {WINDOW} × {WINDOW}, not {filters.shape}")
    padded = np.pad(crop.pixels, WINDOW // 2, mode="reflect")
    # The filters sum to zero, so centring changes no sign. It keeps rounding from deciding one.
    return _signs(padded.astype(np.float32) - np.float32(round(padded.mean())), filters, step)


def bsif_histogram(codes: Codes) -> Floats:
    """The share of the given codes that has each of the CODES values."""
    return (np.bincount(codes.ravel(), minlength=CODES) / max(codes.size, 1)).astype(np.float32)


@kernel("uint16[:, ::1](float32[:, ::1], float32[:, :, ::1], int64)", fastmath=True)
def _signs(padded: Floats, filters: Floats, step: int) -> Codes:
    height = (padded.shape[0] - WINDOW) // step + 1
    width = (padded.shape[1] - WINDOW) // step + 1
    # Laid out so that one tap is one contiguous run along a row of codes, which vectorises.
    runs = np.empty((padded.shape[0], WINDOW, width), np.float32)
    for y in range(padded.shape[0]):
        for dx in range(WINDOW):
            for x in range(width):
                runs[y, dx, x] = padded[y, x * step + dx]
    codes = np.zeros((height, width), np.uint16)
    response = np.empty(width, np.float32)
    for y in range(height):
        for bit in range(BITS):
            response[:] = 0
            for dy in range(WINDOW):
                taps, run = filters[bit, dy], runs[y * step + dy]
                for x in range(width):
                    total = response[x]
                    for dx in range(WINDOW):
                        total += taps[dx] * run[dx, x]
                    response[x] = total
            for x in range(width):
                codes[y, x] |= (response[x] > 0) << bit
    return codes


@kernel("float32[:, :, ::1](uint16[:, ::1], boolean[:, :], int64)")
def bit_balance(codes: Codes, skin: Mask, grid: int) -> Floats:
    """In each of grid × grid regions, how far each bit leans to 1 or to 0, from 1 to -1."""
    height, width = codes.shape
    balance = np.zeros((grid, grid, BITS), np.float32)
    share = grid * grid / (height * width)
    for y in range(height):
        for x in range(width):
            if skin[y, x]:
                region = balance[y * grid // height, x * grid // width]
                for bit in range(BITS):
                    region[bit] += share * (2 * ((codes[y, x] >> bit) & 1) - 1)
    return balance
