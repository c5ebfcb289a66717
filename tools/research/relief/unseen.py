"""Two families of palm shapes, built from anatomy alone, for testing the relief check.

Lengths are millimetres. The thumb is at negative u, the wrist is at positive v, and heights
grow towards the camera. Beyond the hand, each surface levels off smoothly.
"""

import cv2
import numpy as np
from scipy import fft, interpolate, ndimage, special

from device.pipeline.arrays import Floats

STEP = 1.5
AXIS = np.arange(-72.0, 72.1, STEP)
X, Y = np.meshgrid(AXIS, AXIS)


def _step(value: np.ndarray, width: float) -> np.ndarray:
    return special.expit(value / width)


def _place(random: np.random.Generator, height: np.ndarray, u: Floats, v: Floats) -> np.ndarray:
    """Give a standard hand its owner's size and proportions, and read it at the given points."""
    size, slim, turn = random.uniform(0.88, 1.14), random.normal(1, 0.04), random.normal(0, 0.06)
    x = (u + turn * v) / (size * slim) + random.normal(0, 2)
    y = (v - turn * u) / size + 30 / size - 30 + random.normal(0, 1.5)
    at = [(71 * p / (71.0**8 + p.astype(float) ** 8) ** 0.125 + 72) / STEP for p in (y, x)]
    out = size * ndimage.map_coordinates(height - height[48, 48], at, order=3, mode="nearest")
    return out.astype(np.float32)


def lofted(random: np.random.Generator, u: Floats, v: Floats) -> np.ndarray:
    """Sweep a cross-section of two shoulders and a trough from the fingers to the wrist."""
    flesh, cup, spread = random.uniform(0.6, 1.35), random.beta(1.5, 2), random.uniform()
    # The sections bend to follow the arc of the knuckles, which recedes at the little finger.
    y = Y - random.uniform(0.003, 0.006) * (X + 10) ** 2 * _step(-Y - 5, 10)
    stations = [-100, -55, -41, -31, -17, 0, 18, 34, 50, 75]

    def rail(values: list[float], jitter: float) -> np.ndarray:
        drawn = np.array(values) + random.normal(0, jitter, len(values))
        return interpolate.PchipInterpolator(stations, drawn)(y)

    trough = rail([0, 0, 0, 0, 1, 3, 5, 5, 3, 2], 1.2) + random.normal(0, 2)
    radial = trough - X
    thenar = rail([0, 0, 0, 0.5, 1.2, 3.5, 8, 8.5, 2, 0], 0.5) * flesh * (1.25 - 0.55 * spread)
    hypothenar = rail([0, 0, 0, 0.5, 1.5, 3.5, 5, 5, 1, 0], 0.5) * flesh * random.uniform(0.7, 1.2)
    reach = rail([34, 34, 34, 34, 35, 34, 28, 23, 18, 17], 1) + 5 * spread
    height = rail([1, 2, 1.5, 3.2, 0.6, 0, 1.2, 4, 2, 0], 0.4) * (0.4 + 0.6 * flesh)
    height += thenar * np.sin(np.pi / 2 * np.clip(radial / reach, 0, 2)) ** 2
    height += hypothenar * np.sin(np.pi / 2 * np.clip(-radial / 25, 0, 2)) ** 2
    # The transverse arch deepens with cupping, and the fingers flex at the knuckles.
    height += (7 * cup - 0.7) * np.tanh((radial / 42) ** 2) * _step(42 - Y, 7)
    height += (0.5 * cup - 0.1) * 5 * np.logaddexp(0, (-y - 21) / 5)
    # Pads rise between the tendons, most of all when the fingers are stretched back.
    rays = np.cos(2 * np.pi * (X - random.normal(1, 1.5)) / random.uniform(19, 22))
    height += (1.2 - cup) * random.uniform(0.4, 1.1) * rays * _step(-y - 20, 4) * _step(y + 41, 2)
    left = rail([42, 42, 42, 43, 43, 48, 49, 41, 30, 28], 1) + 9 * spread * _step(25 - abs(Y), 7)
    right = rail([38, 39, 40, 41, 42, 43, 42, 38, 31, 29], 0.8)
    height -= 22 * (_step(-X - left - 3, 3.5) + _step(X - right - 3, 3.5))
    return _place(random, ndimage.gaussian_filter(height, 1.2), u, v)


def _relax(load: np.ndarray, give: np.ndarray) -> np.ndarray:
    """Solve for a membrane on springs, h / give - laplacian(h) = load, by conjugate gradients."""
    wave = (2 - 2 * np.cos(np.pi * np.arange(len(AXIS)) / len(AXIS))) / STEP**2
    kernel = (wave[:, None] + wave + 0.06).astype(np.float32)
    height, rest, way, before = np.zeros_like(load), load.copy(), np.zeros_like(load), 1.0
    for _ in range(16):
        guess = fft.idctn(fft.dctn(rest.astype(np.float32)) / kernel)
        now = float((rest * guess).sum())
        way, before = guess + now / before * way, now
        push = way / give - cv2.Laplacian(way, -1, borderType=cv2.BORDER_REFLECT) / STEP**2
        stride = now / (way * push).sum()
        height, rest = height + stride * way, rest - stride * push
    return height


def inflated(random: np.random.Generator, u: Floats, v: Floats) -> np.ndarray:
    """Inflate skin over a folded skeleton, tethered at the creases and the aponeurosis."""
    flesh, cup, spread = random.uniform(0.55, 1.35), random.beta(1.5, 2), random.uniform()

    def near(line: np.ndarray) -> np.ndarray:
        return 1 / np.cosh(np.clip(line / 1.3, -30, 30)) ** 2

    shift = random.normal(0, 2, 5)
    life = X - (3 + shift[0] - 43 * ((np.minimum(Y, 36) - 36) / 53) ** 2 * _step(5 - Y, 14) ** 0.5)
    head = Y - (-9 + shift[1] + random.uniform(0.15, 0.38) * X + 0.001 * X**2)
    heart = Y - (-16 + shift[2] - random.uniform(0.003, 0.007) * np.minimum(X - 32, 0) ** 2)
    roots = Y - (-42 + 0.005 * (X + 8) ** 2)
    thumb = _step(-life, 3) * _step(Y + 12, 4)
    edge = np.maximum(X - 43, -X - 43 - (9 + 12 * spread) * _step(Y + 8, 5) * _step(34 - Y, 7))
    outside = _step(edge + 13 * _step(Y - 42, 6), 2)
    fan = _step(9 + 0.3 * (35 - Y) - abs(X - 2 - shift[3]), 3) * _step(Y + 24, 4) * _step(27 - Y, 5)
    creases = near(0.8 * life) * _step(Y + 18, 3) + 0.7 * near(head) * _step(22 - X, 5)
    creases += near(heart) * _step(X + 18, 5) + 2 * near(roots) + near(Y - 50 - shift[4])
    tendons = near(((X - 1) / (1 - (Y + 35) / 150) % 20 - 10) / 2) * _step(-Y - 18, 4)
    hold = 0.012 + random.uniform(0.015, 0.05) * fan + 0.25 * outside
    hold += random.uniform(0.02, 0.09) * (0.5 + cup) * creases + 0.035 * (1 - cup) * tendons
    pads = np.maximum(_step(-heart, 3), _step(-head - 4, 3) * _step(-X - 14, 4))
    pressure = 0.09 + random.uniform(0.08, 0.17) * (1.2 - 0.5 * spread) * thumb * _step(Y - 4, 7)
    pressure += random.uniform(0.05, 0.14) * _step(X - 15, 4) * _step(Y + 8, 7)
    pressure += random.uniform(0.04, 0.13) * pads * _step(roots, 2)
    pressure *= (1 - 0.8 * _step(Y - 46, 4)) * (1 - outside)
    skin = _relax(flesh * pressure, 1 / hold)
    # The thumb's metacarpal, the two ulnar metacarpals and the fingers each turn on a hinge.
    hinges = [
        (-0.85 * X + 0.4 * Y - 14, 0.16 * cup + 0.16 * (1 - spread) + random.normal(-0.04, 0.04)),
        (X - 0.15 * Y - 10, 0.22 * cup + random.normal(-0.02, 0.03)),
        (-Y + random.uniform(0.02, 0.15) * X - 21, 0.5 * cup + random.normal(-0.08, 0.04)),
    ]
    bones = sum(slope * 35 * np.tanh(np.logaddexp(0, past / 4) / 9) for past, slope in hinges)
    height = skin + bones - 14 * ndimage.gaussian_filter(outside, 2)
    return _place(random, ndimage.gaussian_filter(height, 0.7), u, v)
