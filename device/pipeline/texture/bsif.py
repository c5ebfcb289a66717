"""Binarised statistical image features: each pixel's code is the signs of 11 learnt filters."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from device.pipeline.arrays import Floats, Mask
from device.pipeline.filters import mirrored
from device.pipeline.kernel import kernel
from device.pipeline.lanes import LANES, each, load, store
from device.pipeline.locate.crop import Crop

WINDOW = 17
BITS = 11
CODES = 1 << BITS

Codes = NDArray[np.uint16]


class Factored(NamedTuple):
    """Each filter is a sum of shared profiles `down`, each times a profile `across` of its own."""

    down: Floats  # rank × WINDOW
    across: Floats  # BITS × rank × WINDOW


def factored(filters: Floats, rank: int = WINDOW) -> Factored:
    """The closest filters of that rank. A flat profile is among them, so their sums stay zero."""
    if filters.shape != (BITS, WINDOW, WINDOW):
        raise ValueError(f"BSIF needs {BITS} filters of {WINDOW} × {WINDOW}, not {filters.shape}")
    columns = np.vstack(list(filters.transpose(0, 2, 1))).astype(np.float64)
    _, _, profiles = np.linalg.svd(columns - columns.mean(1, keepdims=True), full_matrices=False)
    down = np.vstack([np.full(WINDOW, WINDOW**-0.5), profiles[: rank - 1]])
    return Factored(down.astype(np.float32), (down @ filters).astype(np.float32))


def bsif_codes(crop: Crop, filters: Factored, step: int = 1) -> Codes:
    """The code of every `step`-th pixel, down and across."""
    padded = mirrored(crop.pixels, WINDOW // 2)
    # The filters sum to zero, so centring changes no sign. It keeps rounding from deciding one.
    return _signs(padded - np.float32(round(cv2.mean(padded)[0])), *filters, step)


def bsif_histogram(codes: Codes) -> Floats:
    """The share of the given codes that has each of the CODES values."""
    return (np.bincount(codes.ravel(), minlength=CODES) / max(codes.size, 1)).astype(np.float32)


@kernel("u2[:, ::1](f4[:, ::1], f4[:, ::1], f4[:, :, ::1], i8)", fastmath=True)
def _signs(padded: Floats, down: Floats, across: Floats, step: int) -> Codes:
    height = (padded.shape[0] - WINDOW) // step + 1
    width = (padded.shape[1] - WINDOW) // step + 1
    # Every `step`th column in a run of its own, so that one tap of many codes is one vector.
    run = -(-(width + WINDOW // step) // LANES) * LANES + LANES
    runs, taps = np.zeros((padded.shape[0], step, run), np.float32), np.empty(WINDOW, np.int64)
    for phase in range(step):
        for y in range(padded.shape[0]):
            columns = padded[y, phase::step]
            for x in range(len(columns)):
                runs[y, phase, x] = columns[x]
    for dx in range(WINDOW):
        taps[dx] = dx % step * run + dx // step
    codes, responses = np.zeros((height, width), np.uint16), np.empty((BITS, run), np.float32)
    lines = np.empty((len(down), step * run), np.float32)
    for y in range(height):
        for x in range(0, step * run, LANES):
            for profile in range(len(down)):
                total = each(0.0)
                for dy in range(WINDOW):
                    pixels = load(runs, (y * step + dy) * step * run + x)
                    total = total + pixels * each(down[profile, dy])
                store(lines, profile * step * run + x, total)
        for x in range(0, width, LANES):
            for first in 0, BITS - 6:  # six filters at once fill the registers
                a = b = c = d = e = f = each(0.0)
                for profile in range(len(down)):
                    for dx in range(WINDOW):
                        pixels = load(lines, profile * step * run + taps[dx] + x)
                        a = a + pixels * each(across[first, profile, dx])
                        b = b + pixels * each(across[first + 1, profile, dx])
                        c = c + pixels * each(across[first + 2, profile, dx])
                        d = d + pixels * each(across[first + 3, profile, dx])
                        e = e + pixels * each(across[first + 4, profile, dx])
                        f = f + pixels * each(across[first + 5, profile, dx])
                for bit, response in enumerate((a, b, c, d, e, f), first):
                    store(responses, bit * run + x, response)
        for bit in range(BITS):
            for x in range(width):
                codes[y, x] |= np.uint16(1 << bit) if responses[bit, x] > 0 else np.uint16(0)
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
