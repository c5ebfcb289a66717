"""What another light, camera or pose does to a crop. The forest is fitted to members seen so.

Each change is drawn afresh for one image, so the two sides of a pair differ. None is one of the
fixed conditions that `make accuracy` measures with.
"""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from device.models.load import load_extractor
from device.pipeline.arrays import Floats
from device.pipeline.locate.crop import SIZE, Crop
from device.pipeline.match.following import follow, start
from device.pipeline.match.net import FLAT, interpolation, spread_over
from tools.research.spoil import with_pixels

Change = Callable[[Floats, Generator], Floats]

_Y, _X = (np.indices((SIZE, SIZE), np.float32) - (SIZE - 1) / 2) / (SIZE / 2)  # from -1 to 1


def _smooth(pixels: Floats, sigma: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(pixels, (0, 0), sigma), np.float32)


def _clouds(rng: Generator, knots: int) -> Floats:
    """A smooth field of about unit strength, through so many random values a side."""
    values = rng.standard_normal((knots, knots), np.float32)
    return np.asarray(cv2.resize(values, (SIZE, SIZE), interpolation=cv2.INTER_CUBIC), np.float32)


def _crease_depth(pixels: Floats) -> float:
    return float((pixels - _smooth(pixels, 4)).std())


def _direction(rng: Generator) -> tuple[float, float]:
    angle = rng.uniform(0, 2 * np.pi)
    return float(np.cos(angle)), float(np.sin(angle))


def deeper_light(pixels: Floats, rng: Generator) -> Floats:
    """Light that goes further into the skin: it washes creases out, and shows blood and veins."""
    depth, washed = _crease_depth(pixels), _smooth(pixels, rng.uniform(1.5, 6))
    left = np.clip(rng.uniform(0.3, 0.9) + 0.15 * _clouds(rng, 5), 0.1, 1)
    blood = sum(rng.uniform(0, 0.7) * _clouds(rng, knots) for knots in (7, 14, 28))
    veins = _smooth(np.exp(-((_clouds(rng, int(rng.integers(4, 9))) / 0.15) ** 2)), 2)
    return washed + left * (pixels - washed) + depth * (blood - rng.uniform(0, 3) * veins)


def raking_light(pixels: Floats, rng: Generator) -> Floats:
    """Creases are furrows, so a lamp at one side shades them by their slope."""
    (x, y), base = _direction(rng), _smooth(pixels, rng.uniform(3, 6))
    height = _smooth(pixels, rng.uniform(0.6, 1.8)) - base
    slope = x * cv2.Scharr(height, -1, 1, 0) + y * cv2.Scharr(height, -1, 0, 1)
    share = np.clip(rng.uniform(0.2, 0.6) + 0.2 * _clouds(rng, 3), 0, 0.85)
    relief = slope * (1.3 * _crease_depth(pixels) / max(float(slope.std()), 1e-3))
    shaded = pixels + share * (relief - (pixels - base))
    return np.asarray(shaded * (1 + rng.uniform(0, 0.25) * (x * _X + y * _Y)), np.float32)


def uneven_light(pixels: Floats, rng: Generator) -> Floats:
    """Other shading, a shadow's edge, and a sheen with the grain of the skin."""
    x, y = _direction(rng)
    edge = np.tanh((x * _X + y * _Y + 0.2 * _clouds(rng, 4)) * rng.uniform(2, 12))
    sheen = np.maximum(_clouds(rng, 5) - 0.5, 0) * (2 + _clouds(rng, 64))
    lit = pixels * np.exp(rng.uniform(0, 0.12) * _clouds(rng, 4) + rng.uniform(0, 0.15) * edge)
    return np.asarray(lit + rng.uniform(0, 2) * _crease_depth(pixels) * sheen, np.float32)


def other_tones(pixels: Floats, rng: Generator) -> Floats:
    middle = max(float(pixels.mean()), 1)
    level, gamma = rng.uniform(70, 180), rng.uniform(0.6, 1.6)
    return np.asarray(level * (np.maximum(pixels, 0) / middle) ** gamma, np.float32)


def other_focus(pixels: Floats, rng: Generator) -> Floats:
    """Out of focus, shaken, from afar, or sharpened."""
    kind = rng.integers(4)
    if kind == 0:
        return _smooth(pixels, rng.uniform(0.6, 2))
    if kind == 1:
        reach = np.array(_direction(rng)) * rng.uniform(1.5, 4)
        streak = np.zeros((9, 9), np.float32)
        first, last = (np.rint(4 + way * reach).astype(int).tolist() for way in (-1, 1))
        cv2.line(streak, first, last, 1.0)
        return np.asarray(cv2.filter2D(pixels, -1, streak / streak.sum()), np.float32)
    if kind == 2:
        side = int(rng.integers(48, 100))
        small = cv2.resize(pixels, (side, side), interpolation=cv2.INTER_AREA)
        return np.asarray(cv2.resize(small, (SIZE, SIZE)), np.float32)
    return pixels + rng.uniform(0.5, 2) * (pixels - _smooth(pixels, rng.uniform(1, 3)))


def noisy(pixels: Floats, rng: Generator) -> Floats:
    grain = _clouds(rng, int(rng.integers(64, SIZE + 1)))
    return pixels + rng.uniform(0.1, 0.9) * _crease_depth(pixels) * grain


def denoised(pixels: Floats, rng: Generator) -> Floats:
    """As a phone does it: faint wrinkles go, and deep creases stay sharp."""
    faint = rng.uniform(0.5, 3) * _crease_depth(pixels)
    return np.asarray(cv2.bilateralFilter(pixels, 7, faint, rng.uniform(1, 3)), np.float32)


def compressed(pixels: Floats, rng: Generator) -> Floats:
    """JPEG, at the size that the palm might have had in its photograph."""
    side, quality = int(rng.integers(SIZE, 2 * SIZE)), int(rng.integers(30, 85))
    large = np.clip(cv2.resize(pixels, (side, side)), 0, 255).astype(np.uint8)
    _, data = cv2.imencode(".jpg", large, [cv2.IMWRITE_JPEG_QUALITY, quality])
    read = np.asarray(cv2.imdecode(data, cv2.IMREAD_GRAYSCALE), np.float32)
    return np.asarray(cv2.resize(read, (SIZE, SIZE), interpolation=cv2.INTER_AREA), np.float32)


# In the order in which they happen, each with how often.
CHANGES: tuple[tuple[Change, float], ...] = (
    (deeper_light, 0.55),
    (raking_light, 0.4),
    (uneven_light, 0.4),
    (other_tones, 0.5),
    (other_focus, 0.35),
    (noisy, 0.35),
    (denoised, 0.2),
    (compressed, 0.25),
)


def other_camera(crop: Crop, rng: Generator) -> Crop:
    pixels = crop.pixels.astype(np.float32)
    for change, often in CHANGES:
        if rng.random() < often:
            pixels = change(pixels, rng).astype(np.float32)
    return with_pixels(crop, pixels)


def other_pose(crop: Crop, rng: Generator, strength: float = 1) -> Crop:
    """The hand is tilted, curled about some axis and stretched, and the locator is a little off."""
    linear = np.eye(2) + strength * rng.normal(0, 0.055, (2, 2))
    linear *= 1 + strength * rng.normal(0, 0.04)
    x, y = np.tensordot(linear, [_X, _Y], 1) + strength * rng.normal(0, 0.06, (2, 1, 1))
    distance = 1 + np.tensordot(strength * rng.normal(0, 0.05, 2), [_X, _Y], 1)
    across, down = _direction(rng)
    fold = np.tanh(2 * (across * _X + down * _Y + rng.uniform(-0.5, 0.5)))
    curl = strength * rng.uniform(0, 0.1) * fold
    knots, stretch = int(rng.integers(3, 6)), strength * rng.uniform(0.01, 0.05)
    maps = [
        ((place / distance + way * curl + stretch * _clouds(rng, knots)) * SIZE + SIZE - 1) / 2
        for place, way in ((x, across), (y, down))
    ]
    return _remapped(crop, np.dstack(maps).astype(np.float32))


def other_light(crop: Crop, rng: Generator) -> Crop:
    """Far into the red, at times with another camera as well."""
    pixels = crop.pixels.astype(np.float32)
    for _ in range(int(rng.integers(1, 3))):
        pixels = deeper_light(pixels, rng).astype(np.float32)
    lit = with_pixels(crop, pixels + rng.normal(0, rng.uniform(0, 1), pixels.shape))
    return other_camera(lit, rng) if rng.random() < 0.25 else lit


def on_pegs(probe: Crop, enrolled: Crop, rng: Generator) -> Crop:
    """The probe, with most of its pose taken out, as in a reader that holds the hand in place.

    Under another light, such a member is the hardest to tell from a pattern.
    """
    describe = load_extractor().describe
    net = follow(start(describe(probe), describe(enrolled).template)).net
    left = rng.uniform(0.1, 0.6) * (net - FLAT) + rng.uniform(-3, 3, 2)
    planes = spread_over((net - left).astype(np.float32), interpolation(np.arange(SIZE)))
    return replace(_remapped(probe, planes.transpose(1, 2, 0)), given=True)


def _remapped(crop: Crop, where: Floats) -> Crop:
    """`where` has the (x, y) that each pixel is taken from."""
    planes = (crop.pixels, cv2.INTER_CUBIC), (crop.skin.view(np.uint8), cv2.INTER_NEAREST)
    pixels, skin = (
        cv2.remap(plane, where[..., 0], where[..., 1], how, borderMode=cv2.BORDER_REFLECT)
        for plane, how in planes
    )
    return replace(crop, pixels=np.asarray(pixels, np.uint8), skin=skin > 0)
