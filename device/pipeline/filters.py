"""Filters for crops. At these sizes OpenCV's take two to three times as long."""

from functools import cache

import cv2
import numpy as np

from device.pipeline.arrays import Floats
from device.pipeline.kernel import kernel
from device.pipeline.lanes import LANES, each, load, store

_ROWS = 4  # that are summed at once, so that no sum waits for the one before


def mirrored(pixels: np.ndarray, border: int) -> np.ndarray:
    """With a border that reflects it, for filters that reach beyond the edge."""
    return cv2.copyMakeBorder(pixels, border, border, border, border, cv2.BORDER_REFLECT_101)


def blurred(pixels: Floats, sigma: float) -> Floats:
    """As by cv2.GaussianBlur."""
    bell = _bell(sigma)
    return separable(mirrored(pixels, len(bell) // 2), bell, bell)


@cache
def _bell(sigma: float) -> Floats:
    return np.asarray(cv2.getGaussianKernel(round(8 * sigma + 1) | 1, sigma), np.float32).ravel()


@kernel("f4[:, ::1](f4[:, ::1], f4[::1], b1)")
def _along(image: Floats, taps: Floats, downwards: bool) -> Floats:
    (height, width), row = image.shape, image.shape[1]
    if downwards:
        height, step = height - len(taps) + 1, row
    else:
        width, step = width - len(taps) + 1, 1
    if height < _ROWS or width < LANES:
        raise ValueError("the image is too small to filter")
    result = np.empty((height, width), np.float32)
    for top in range(0, height, _ROWS):
        for left in range(0, width, LANES):
            y, x = min(top, height - _ROWS), min(left, width - LANES)  # the last ones overlap
            a = b = c = d = each(0.0)
            for tap in range(len(taps)):
                weight, at = each(taps[tap]), y * row + x + tap * step
                a = a + weight * load(image, at)
                b = b + weight * load(image, at + row)
                c = c + weight * load(image, at + 2 * row)
                d = d + weight * load(image, at + 3 * row)
            for below, total in enumerate((a, b, c, d)):
                store(result, (y + below) * width + x, total)
    return result


@kernel("f4[:, ::1](f4[:, ::1], f4[::1], f4[::1])")
def separable(image: Floats, down: Floats, across: Floats) -> Floats:
    """The correlation with the outer product of two filters, wherever that fits the image."""
    return _along(_along(image, down, True), across, False)


@kernel("f8(f4[:, ::1], u1[:, ::1])", fastmath=True)
def mean_within(image: Floats, mask: np.ndarray) -> float:
    """Over the ones of a mask, or 0 if it has none."""
    total = count = 0.0
    for y in range(len(image)):
        row, seen = np.float32(0), np.float32(0)
        for x in range(image.shape[1]):
            row, seen = row + image[y, x] * mask[y, x], seen + mask[y, x]
        total, count = total + float(row), count + float(seen)
    return total / max(count, 1)
