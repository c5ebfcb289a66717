"""Draws a labelled hand as another camera, in another place, might have seen it."""

import cv2
import numpy as np
from numpy.random import Generator

from device.pipeline.arrays import Grey
from device.pipeline.locate.pose import Pose, chain, side
from tools.research.locator.label import Labelled
from tools.research.scenes.backgrounds import fitted_background
from tools.research.scenes.compose import light


def draw(hand: Labelled, pose: Pose, size: int, random: Generator) -> tuple[Grey, np.ndarray]:
    """A square image with the palm at `pose`, and how much of each pixel is skin."""
    pixels, cover, skin = _warp(hand, pose, size, random)
    tone = float((pixels * skin).sum() / (skin.sum() + 1e-3)) + 1e-3
    if random.random() < 0.15:
        scene = pixels  # its own background
    else:
        # From dark skin in shadow to pale skin in a flash, with faint creases or strong ones.
        level = random.uniform(0.15, 0.9)
        pixels = (pixels / tone) ** random.uniform(0.5, 2.0) * level
        behind = background(size, random)
        if random.random() < 0.6:
            behind, skin = _forearm(behind, skin, cover, pose, level, random)
        scene = cover * pixels * light(random, size, size, 0.35) + (1 - cover) * behind
    if random.random() < 0.3:  # a watch or a cuff
        top = random.uniform(0.6, 1.0)
        band = _bar(pose, size, 0.55, top, top + random.uniform(0.1, 0.6))
        scene, skin = scene + band * (background(size, random) - scene), skin * (1 - band)
    if random.random() < 0.15:  # something held, stuck on or in the way
        thing = _blob(pose, size, random, random.uniform(0.08, 0.3))
        scene, skin = scene + thing * (background(size, random) - scene), skin * (1 - thing)
    if random.random() < 0.25:  # the shadow of the phone, or a patch of sun
        shadow = cv2.GaussianBlur(_blob(pose, size, random, 1.0), (0, 0), random.uniform(1, 4))
        scene = scene * (1 + shadow * random.uniform(-0.55, 0.3))
    return photograph(scene, random), skin


def draw_nothing(size: int, random: Generator) -> Grey:
    """No hand, but often something smooth or patterned where one would be."""
    scene = background(size, random)
    if random.random() < 0.4:
        outline = cv2.convexHull(random.normal(0.5, 0.22, (20, 2)).astype(np.float32))[:, 0]
        thing = _filled(outline, np.eye(2, 3) * size, size)
        scene = scene + thing * (background(size, random) - scene)
    return photograph(scene * light(random, size, size, 0.35), random)


def background(size: int, random: Generator) -> np.ndarray:
    busy = fitted_background(random, size) / np.float32(255)
    if random.random() < 0.3:  # nearly plain, and often as dark as behind a ring light
        return busy * random.uniform(0, 0.15) + 0.9 * random.random() ** 2
    return busy * random.uniform(0.5, 1.2)


def photograph(scene: np.ndarray, random: Generator) -> Grey:
    size = len(scene)
    scene = scene * light(random, size, size, 0.2) * (255 * random.uniform(0.7, 1.25))
    if random.random() < 0.3:
        blur = random.uniform(0.3, 1.3, 2)
        scene = np.asarray(cv2.GaussianBlur(scene, (0, 0), blur[0], sigmaY=blur[1]))
    scene = scene + 4 * random.random() ** 3 * random.standard_normal(scene.shape, np.float32)
    return scene.clip(0, 255).astype(np.uint8)


def _warp(hand: Labelled, pose: Pose, size: int, random: Generator) -> list[np.ndarray]:
    mirrored = hand.pose * (random.choice((1, -1)), 1, 1)
    layers, to_layers = hand.layers, chain(mirrored, np.asarray(cv2.invertAffineTransform(pose)))
    while side(to_layers) > 1.4:
        layers = np.asarray(cv2.resize(layers, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
        to_layers = (to_layers - (0, 0, 0.5)) / 2
    how = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    # Smearing the photograph's edge outwards lengthens an arm that it cut short.
    border = cv2.BORDER_REPLICATE if random.random() < 0.4 else cv2.BORDER_CONSTANT
    warped = cv2.warpAffine(layers, to_layers, (size, size), flags=how, borderMode=border)
    return [layer / np.float32(255) for layer in cv2.split(warped)]


def _forearm(
    behind: np.ndarray,
    skin: np.ndarray,
    cover: np.ndarray,
    pose: Pose,
    level: float,
    random: Generator,
) -> tuple[np.ndarray, np.ndarray]:
    size = len(behind)
    arm = _bar(pose, size, random.uniform(0.4, 0.55), 0.4, 6, lean=random.uniform(-1.5, 1.5))
    if random.random() < 0.5:  # in a sleeve
        return behind + arm * (background(size, random) - behind), skin
    bare = level * random.uniform(0.75, 1.05) * light(random, size, size, 0.25)
    return behind + arm * (bare - behind), np.maximum(skin, arm * (1 - cover))


def _bar(pose: Pose, size: int, half: float, top: float, end: float, lean: float = 0) -> np.ndarray:
    outline = np.array([(-half, top), (half, top), (half + lean, end), (lean - half, end)])
    return _filled(outline, pose, size)


def _blob(pose: Pose, size: int, random: Generator, radius: float) -> np.ndarray:
    outline = random.uniform(-0.7, 0.7, 2) + radius * random.normal(0, 0.7, (8, 2))
    return _filled(cv2.convexHull(outline.astype(np.float32))[:, 0], pose, size)


def _filled(outline: np.ndarray, pose: Pose, size: int) -> np.ndarray:
    points = (16 * (outline @ pose[:, :2].T + pose[:, 2])).astype(np.int32)
    mask = np.zeros((size, size), np.uint8)
    cv2.fillConvexPoly(mask, points, 255, cv2.LINE_AA, shift=4)
    return mask / np.float32(255)
