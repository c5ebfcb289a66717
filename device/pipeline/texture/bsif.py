"""Binarised statistical image features: each pixel's code is the signs of 11 learnt filters."""

import cv2
import numpy as np
from numpy.typing import NDArray

from device.pipeline.arrays import Floats, Mask
from device.pipeline.kernel import kernel
from device.pipeline.lanes import FLOAT_LANES, each, load, store
from device.pipeline.locate.crop import Crop, mirrored

WINDOW = 17
BITS = 11
CODES = 1 << BITS

Codes = NDArray[np.uint16]


def bsif_codes(crop: Crop, filters: Floats, step: int = 1) -> Codes:
    """The code of every `step`-th pixel, down and across. `filters` is BITS × WINDOW × WINDOW."""
    if filters.shape != (BITS, WINDOW, WINDOW):
        raise ValueError(f"BSIF needs {BITS} filters of {WINDOW} × {WINDOW}, not {filters.shape}")
    padded = mirrored(crop.pixels, WINDOW // 2)
    # The filters sum to zero, so centring changes no sign. It keeps rounding from deciding one.
    return _signs(padded - np.float32(round(cv2.mean(padded)[0])), filters, step)


def bsif_histogram(codes: Codes) -> Floats:
    """The share of the given codes that has each of the CODES values."""
    return (np.bincount(codes.ravel(), minlength=CODES) / max(codes.size, 1)).astype(np.float32)


@kernel("uint16[:, ::1](float32[:, ::1], float32[:, :, ::1], int64)", fastmath=True)
def _signs(padded: Floats, filters: Floats, step: int) -> Codes:
    height = (padded.shape[0] - WINDOW) // step + 1
    width = (padded.shape[1] - WINDOW) // step + 1
    # Every `step`th column in a run of its own, so that one tap of many codes is one vector.
    run = width + WINDOW + FLOAT_LANES
    runs, taps = np.zeros((padded.shape[0], step, run), np.float32), np.empty(WINDOW, np.int64)
    for phase in range(step):
        for y in range(padded.shape[0]):
            for x in range((padded.shape[1] - phase + step - 1) // step):
                runs[y, phase, x] = padded[y, x * step + phase]
    for dx in range(WINDOW):
        taps[dx] = dx % step * run + dx // step
    codes, responses = np.zeros((height, width), np.uint16), np.empty((BITS, run), np.float32)
    for y in range(height):
        for x in range(0, width, FLOAT_LANES):
            for first in range(0, BITS, 2):  # two filters at once fill the registers
                second = min(first + 1, BITS - 1)
                one = other = each(0.0)
                for dy in range(WINDOW):
                    for dx in range(WINDOW):
                        pixels = load(runs, (y * step + dy) * step * run + taps[dx] + x)
                        one = one + pixels * each(filters[first, dy, dx])
                        other = other + pixels * each(filters[second, dy, dx])
                store(responses, first * run + x, one)
                store(responses, second * run + x, other)
        for bit in range(BITS):
            for x in range(width):
                codes[y, x] |= (responses[bit, x] > 0) << bit
    return codes


@kernel("float32[:, :, ::1](uint16[:, ::1], boolean[:, :], int64)")
def bit_balance(codes: Codes, skin: Mask, grid: int) -> Floats:
    """In each of grid × grid regions, how far each bit leans to 1 or to 0, from 1 to -1."""
    height, width = codes.shape
    balance = np.zeros((grid, grid, BITS), np.float32)
    share = grid * grid / (height * width)
    leans = np.zeros((grid, BITS, width), np.int16)  # summed down each region's columns
    for y in range(height):
        seen = skin[y].astype(np.int16)
        for bit in range(BITS):
            sums = leans[y * grid // height, bit]
            for x in range(width):
                sums[x] += seen[x] * (2 * (np.int16(codes[y, x]) >> bit & 1) - 1)
    for x in range(width):
        for row in range(grid):
            region = balance[row, x * grid // width]
            for bit in range(BITS):
                region[bit] += share * leans[row, bit, x]
    return balance
