"""Faults that all the images of one camera share, to train and to test the forest.

`random_camera` is also a fixed test: releases are compared on exactly what it draws.
"""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from device.pipeline.locate.crop import SIZE, Crop
from tools.training.harvest import Spoiler


def with_pixels(crop: Crop, pixels: np.ndarray) -> Crop:
    return replace(crop, pixels=np.clip(np.rint(pixels), 0, 255).astype(np.uint8))


def blurred(crop: Crop, sigma: float) -> Crop:
    return with_pixels(crop, cv2.GaussianBlur(crop.pixels.astype(np.float32), (0, 0), sigma))


def pattern(rng: Generator, sigma: float, strength: float) -> np.ndarray:
    """Smoothed noise with a standard deviation of `strength` grey levels."""
    noise = cv2.GaussianBlur(rng.normal(size=(SIZE, SIZE)), (0, 0), sigma)
    return np.asarray(noise * strength / noise.std())


def overlaid(crop: Crop, overlay: np.ndarray) -> Crop:
    """Adds a fixed pattern of the camera, and marks the crop as cut by the user."""
    return replace(with_pixels(crop, crop.pixels + overlay), given=True)


def slid(overlay: np.ndarray, rng: Generator, reach: int) -> np.ndarray:
    """The overlay as it lies in a crop that someone else's locator cut, at an unknown place."""
    return np.roll(overlay, tuple(rng.integers(-reach, reach + 1, 2)), (0, 1))


def _overlay(rng: Generator) -> np.ndarray:
    """A sensor's pattern, specks of dust, banding from a flickering light, or a dark border."""
    y, x = np.mgrid[:SIZE, :SIZE]
    kind = rng.choice(["pattern", "dust", "bands", "border"], p=[0.6, 0.2, 0.1, 0.1])
    if kind == "pattern":
        return pattern(rng, np.exp(rng.uniform(-0.3, 1.3)), np.exp(rng.uniform(0.2, 2.0)))
    if kind == "dust":
        return -rng.uniform(10, 40) * np.maximum(pattern(rng, rng.uniform(1, 3), 1) - 1.3, 0)
    if kind == "bands":
        return rng.uniform(1, 5) * rng.normal(size=SIZE)[y if rng.random() < 0.5 else x]
    edge = np.minimum(np.minimum(x, y), SIZE - 1 - np.maximum(x, y))
    return -rng.uniform(20, 120) * (edge < rng.integers(3, 16))


def _moved(crop: Crop, rng: Generator) -> Crop:
    """Warps the crop as a less steady locator, or a tilted hand, would."""
    warp = cv2.getRotationMatrix2D((SIZE / 2, SIZE / 2), rng.normal(0, 5), rng.normal(1, 0.04))
    shear = rng.normal(0, 0.025, (2, 2))
    warp += np.c_[shear, rng.normal(0, 5, 2) - shear.sum(axis=1) * SIZE / 2]
    pixels = cv2.warpAffine(crop.pixels, warp, (SIZE, SIZE), borderMode=cv2.BORDER_REPLICATE)
    skin = cv2.warpAffine(crop.skin.astype(np.uint8), warp, (SIZE, SIZE), flags=cv2.INTER_NEAREST)
    return replace(crop, pixels=np.asarray(pixels, np.uint8), skin=skin > 0)


def held_still(crop: Crop, rng: Generator) -> Crop:
    """The next frame of a hand that hardly moves."""
    nudge = np.c_[np.eye(2), rng.normal(0, rng.uniform(0, 1), 2)]
    pixels = cv2.warpAffine(crop.pixels, nudge, (SIZE, SIZE), borderMode=cv2.BORDER_REPLICATE)
    return with_pixels(crop, pixels + rng.normal(0, rng.uniform(0, 2), (SIZE, SIZE)))


def random_camera(rng: Generator) -> Spoiler:
    """One imagined camera: some faults that all of its images share, and some that vary."""
    overlay = _overlay(rng) if rng.random() < 0.6 else None
    reach = int(rng.integers(2, 9)) if rng.random() < 0.6 else 0
    softness = rng.uniform(0.5, 2.4) if rng.random() < 0.35 else 0.0
    noise = rng.uniform(1, 6) if rng.random() < 0.3 else 0.0
    unsteady = rng.random() < 0.4
    # Crops that users cut themselves may lie sideways, where the principal lines are not found.
    turns = int(rng.integers(1, 4)) if rng.random() < 0.2 else 0

    def spoil(crop: Crop) -> Crop:
        if turns:
            pixels, skin = np.rot90(crop.pixels, turns).copy(), np.rot90(crop.skin, turns).copy()
            crop = replace(crop, pixels=pixels, skin=skin, given=True)
        if unsteady and rng.random() < 0.6:
            crop = _moved(crop, rng)
        if softness and rng.random() < 0.7:
            crop = blurred(crop, softness)
        if noise:
            crop = with_pixels(crop, crop.pixels + rng.normal(0, noise, (SIZE, SIZE)))
        return crop if overlay is None else overlaid(crop, slid(overlay, rng, reach))

    return spoil


def drifting_pattern(rng: Generator) -> Spoiler:
    """A pattern that slides, and may turn and scale, with a crop that was cut elsewhere."""
    overlay = _overlay(rng).astype(np.float32)
    unsteadiness = rng.uniform(0, 1) if rng.random() < 0.5 else 0

    def spoil(crop: Crop) -> Crop:
        turn, scale = rng.normal(0, 3 * unsteadiness), rng.normal(1, 0.03 * unsteadiness)
        warp = cv2.getRotationMatrix2D((SIZE / 2, SIZE / 2), turn, scale)
        warp = warp + np.c_[np.zeros((2, 2)), rng.normal(0, 3, 2)]
        moved = cv2.warpAffine(overlay, warp, (SIZE, SIZE), None, cv2.INTER_CUBIC, cv2.BORDER_WRAP)
        return overlaid(crop, moved)

    return spoil
