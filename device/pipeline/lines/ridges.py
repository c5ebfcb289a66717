"""Creases as ridges: a second-order steerable filter, non-maximum suppression and hysteresis."""

from dataclasses import dataclass

import cv2
import numpy as np

from device.pipeline.arrays import Floats, Mask
from device.pipeline.filters import mean_within, separable
from device.pipeline.kernel import kernel
from device.pipeline.locate.crop import SIZE, Crop

SIDE, SIGMA = 150, 3.0  # the paper's
ALONG = 1 / 3  # the paper's 3 : 1 template: bending along a ridge counts against it, as blobs do
REACH = round(3 * SIGMA)
BLACK = 8  # added before the logarithm, so that noise in the darkest pixels stays small
NEIGHBOURHOOD = (31, 31)  # contrast is evened out over a few creases' width
EVENNESS = 0.3  # the whole crop's share in that contrast, so that smooth skin stays smooth
FAINTEST = 1e-4  # less contrast than this is rounding to grey levels, and is not amplified
# Hysteresis thresholds, in units of the contrast. Wrinkles seldom reach STRONG.
WEAK, STRONG = 0.7, 1.4


@dataclass(frozen=True)
class Ridges:
    hessian: Floats  # (xx, xy, yy) × SIDE × SIDE, in units of the contrast; 0 off the skin
    strength: Floats  # the filter's response when steered across the ridge
    kept: Mask  # ridges one pixel wide that pass hysteresis
    skin: Mask


def find_ridges(crop: Crop, as_published: bool = False) -> Ridges:
    """Filter a crop at SIDE × SIDE. As published, light and contrast are not evened out."""
    grey = cv2.resize(crop.filled(), (SIDE, SIDE))
    # The edge of the hand is no crease, and a mask is seldom exact.
    inside = cv2.erode(crop.skin_at(SIDE).view(np.uint8), np.ones((REACH, REACH), np.uint8))
    hessian = _hessian(grey / 128 if as_published else np.log(grey + BLACK))
    energy = _energy(hessian, inside)
    overall = mean_within(energy, inside)
    around = np.full_like(energy, overall) if as_published else cv2.blur(energy, NEIGHBOURHOOD)
    strength = _steer(hessian, np.asarray(around, np.float32), EVENNESS * overall + FAINTEST**2)
    return Ridges(hessian, strength, hysteresis(thin(strength, hessian), WEAK, STRONG), inside > 0)


@kernel("f4[:, :, ::1](f4[:, :, ::1])")
def template(directions: Floats) -> Floats:
    """Weights of (xx, xy, yy) that steer the filter to a ridge along each (x, y) of a table."""
    weights = np.empty((*directions.shape[:2], 3), np.float32)
    for at in np.ndindex(directions.shape[:2]):
        x, y = directions[at]
        for k, weight in enumerate(
            (y * y - ALONG * x * x, -2 * (1 + ALONG) * x * y, x * x - ALONG * y * y)
        ):
            weights[at[0], at[1], k] = weight / (x * x + y * y)
    return weights


@kernel("f4[:, :, ::1](f4[:, :, ::1], f4[:, :, ::1], b1[:, ::1])", fastmath=True)
def sample(hessian: Floats, points: Floats, usable: Mask) -> Floats:
    """The three planes, interpolated at a 2-D array of (x, y); 0 where not `usable`."""
    values = np.zeros((3, points.shape[0], points.shape[1]), np.float32)
    for row in range(points.shape[0]):
        for column in range(points.shape[1]):
            x, y = points[row, column, 0], points[row, column, 1]
            if 0 < x < SIDE - 1 and 0 < y < SIDE - 1 and usable[int(y + 0.5), int(x + 0.5)]:
                left, top = np.uint32(x), np.uint32(y)
                right, bottom = left + np.uint32(1), top + np.uint32(1)
                across, down = x - np.float32(left), y - np.float32(top)
                for plane in range(3):
                    above, below = hessian[plane, top, left], hessian[plane, bottom, left]
                    above += across * (hessian[plane, top, right] - above)
                    below += across * (hessian[plane, bottom, right] - below)
                    values[plane, row, column] = above + down * (below - above)
    return values


def to_crop(points: Floats) -> Floats:
    """From the filter's pixels to the crop's."""
    return ((points + 0.5) * (SIZE / SIDE) - 0.5).astype(np.float32)


def _gaussian_derivatives() -> tuple[Floats, Floats, Floats]:
    """Scaled and centred so that, although cut short, they are exact on a parabola."""
    x = np.arange(-REACH, REACH + 1)
    bell = np.exp(-0.5 * (x / SIGMA) ** 2)
    bell /= bell.sum()
    first, second = x * bell, (x**2 - x**2 @ bell) * bell
    first, second = first / (first @ x), 2 * second / (second @ x**2)
    return bell.astype(np.float32), first.astype(np.float32), second.astype(np.float32)


_DERIVATIVES = _gaussian_derivatives()


@kernel("f4[:, ::1](f4[:, ::1])")
def _continued(image: Floats) -> Floats:
    """An odd reflection continues the shading. A mirror would fold it into a ridge."""
    padded, last = np.empty((SIDE + 2 * REACH, SIDE + 2 * REACH), np.float32), REACH + SIDE - 1
    for y in range(SIDE):
        for x in range(SIDE):
            padded[REACH + y, REACH + x] = image[y, x]
    for edge, way in (REACH, -1), (last, 1):
        for step in range(way, way * (REACH + 1), way):
            for x in range(REACH, last + 1):
                padded[edge + step, x] = padded[edge, x] + padded[edge, x] - padded[edge - step, x]
    for y in range(len(padded)):
        for edge, way in (REACH, -1), (last, 1):
            for step in range(way, way * (REACH + 1), way):
                padded[y, edge + step] = padded[y, edge] + padded[y, edge] - padded[y, edge - step]
    return padded


def _hessian(image: np.ndarray) -> Floats:
    padded = _continued(image)
    return np.array([separable(padded, _DERIVATIVES[y], _DERIVATIVES[2 - y]) for y in range(3)])


@kernel("f4[:, ::1](f4[:, :, ::1], u1[:, ::1])", fastmath=True)
def _energy(hessian: Floats, inside: np.ndarray) -> Floats:
    """Clear the Hessian off the skin, in place, and return its squared norm."""
    energy = np.zeros((SIDE, SIDE), np.float32)
    for plane in range(3):
        for y in range(SIDE):
            for x in range(SIDE):
                hessian[plane, y, x] *= inside[y, x]
                energy[y, x] += np.float32(1 + plane % 2) * hessian[plane, y, x] ** 2
    return energy


@kernel("f4[:, ::1](f4[:, :, ::1], f4[:, ::1], f4)", fastmath=True)
def _steer(hessian: Floats, energy: Floats, floor: float) -> Floats:
    """Divide the Hessian by the contrast, in place, and return the strongest steered response."""
    scales, strength = np.empty(SIDE**2, np.float32), np.empty(SIDE**2, np.float32)
    planes, energies = hessian.reshape(3, SIDE**2), energy.reshape(SIDE**2)
    for at in range(SIDE**2):
        scales[at] = np.float32(1) / np.sqrt(energies[at] + floor)
    for plane in range(3):
        for at in range(SIDE**2):
            planes[plane, at] *= scales[at]
    for at in range(SIDE**2):
        xx, xy, yy = planes[0, at], planes[1, at], planes[2, at]
        gap = np.sqrt((xx - yy) ** 2 + np.float32(4) * xy * xy)  # between the eigenvalues
        steered = np.float32((1 - ALONG) / 2) * (xx + yy) + np.float32((1 + ALONG) / 2) * gap
        strength[at] = max(steered, np.float32(0))
    return strength.reshape(SIDE, SIDE)


@kernel("f4[:, ::1](f4[:, ::1], f4[:, :, ::1])")
def thin(strength: Floats, hessian: Floats) -> Floats:
    """Non-maximum suppression: keep a pixel that beats both neighbours across its ridge."""
    crests = np.zeros((SIDE, SIDE), np.float32)
    for y in range(1, SIDE - 1):
        for x in range(1, SIDE - 1):  # it has no branch, so that it is done in vectors
            # The cosine and sine of twice the angle across the ridge.
            cosine, sine = hessian[0, y, x] - hessian[2, y, x], hessian[1, y, x] * np.float32(2)
            own, straight, beats = strength[y, x], abs(cosine) >= abs(sine), False
            for dx, dy, across in (
                (1, 0, straight & (cosine > 0)),
                (0, 1, straight & (cosine <= 0)),
                (1, 1, (not straight) & (sine > 0)),
                (-1, 1, (not straight) & (sine <= 0)),
            ):
                before, after = strength[y - dy, x - dx], strength[y + dy, x + dx]
                beats |= across & (before < own) & (own >= after)
            crests[y, x] = own * (beats & (own > np.float32(WEAK)))
    return crests


@kernel("b1[:, ::1](f4[:, ::1], f8, f8)")
def hysteresis(crests: Floats, weak: float, strong: float) -> Mask:
    """Pixels above `strong`, and those above `weak` that a chain of such pixels joins to one."""
    height, width = crests.shape
    kept = np.zeros((height, width), np.bool_)
    stack = np.empty(height * width, np.int64)
    top = 0
    for y in range(height):
        for x in range(width):
            if crests[y, x] > strong:
                kept[y, x], stack[top] = True, y * width + x
                top += 1
    while top:
        top -= 1
        row, column = stack[top] // width, stack[top] % width
        for y in range(max(row - 1, 0), min(row + 2, height)):
            for x in range(max(column - 1, 0), min(column + 2, width)):
                if crests[y, x] > weak and not kept[y, x]:
                    kept[y, x], stack[top] = True, y * width + x
                    top += 1
    return kept
