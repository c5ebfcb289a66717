"""Random training examples for the two networks: a labelled hand, redrawn in a new scene."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from device.pipeline.arrays import Grey
from device.pipeline.locate import find, refine
from device.pipeline.locate.pose import Pose, chain, side, upright
from tools.research.locator.label import Labelled
from tools.research.scenes.backgrounds import fitted_background
from tools.research.scenes.compose import light, tilt, turn

Example = tuple[Grey, list[np.ndarray]]
MASK = refine.PATCH // 4


def finder_example(hand: Labelled, random: Generator) -> Example:
    """The answer is the palm's centre, direction and log size, and whether there is one."""
    size = find.FINER[0]
    side = np.exp(random.triangular(np.log(7), np.log(26), np.log(85)))
    angle = random.uniform(0, 2 * np.pi)
    down = np.array([np.cos(angle), np.sin(angle)])
    margin = min(0.4 * side, 25) * random.uniform(0, 1.5)
    centre = random.uniform(margin, size - margin, 2)
    present = random.random() < 0.8
    if present:
        image, _ = draw(hand, chain(upright(centre, down * side), _tilted(random)), size, random)
    else:
        image = draw_nothing(size, random)
    if random.random() < 0.2:  # the padding of a frame of another shape
        axis = random.integers(2)
        edge = max(int(centre[axis] + side / 2), size - random.integers(1, 24))
        (image if axis else image.T)[edge:] = 0
    answer = np.array([*centre, *down, np.log(side / find.USUAL_SIDE), present])
    return find.prepare(image), [answer]


def refiner_example(hand: Labelled, random: Generator) -> Example:
    """The answers are the correction and whether there is a palm to correct to, and the skin."""
    size, kind = refine.PATCH, random.random()
    error = 0.05 if random.random() < 0.6 else 0.2  # a second look, or a first
    angle, scale, *offset = random.normal(0, error, 4) * (1.6, 0.8, 1, 1)
    if kind < 0.03:  # the wrong way round
        angle = random.uniform(0.6, 1.4) * np.pi
    elif kind < 0.06:  # fingers, forearm, or what is beside the hand
        angle, offset = random.uniform(0, 2 * np.pi), turn(random.uniform(0, 7))[0, :2] * 1.4
    wrong = turn(angle, np.exp(scale))[:2]
    wrong[:, 2] = offset
    correction = chain(wrong, _tilted(random))
    pose = chain(np.asarray(cv2.invertAffineTransform(refine.WINDOW)), correction)
    if kind < 0.7:
        image, skin = draw(hand, pose, size, random)
    else:
        image, skin = draw_nothing(size, random), np.zeros((size, size), "f4")
    rows, columns = np.indices(image.shape)
    edges = (0.55, 0.33, 0.09, 0.03) if kind < 0.7 else (0.4, 0.25, 0.2, 0.15)  # of the frame
    for _ in range(random.choice(4, p=edges)):
        across, down = turn(random.uniform(0, 2 * np.pi))[0, :2]
        beyond = (columns - pose[0, 2]) * across + (rows - pose[1, 2]) * down
        outside = beyond > size * random.triangular(0.02, 0.35, 0.5)
        image[outside] = skin[outside] = 0
    answer = np.array([*(correction - refine.STILL).ravel(), 0.06 <= kind < 0.7])
    mask = cv2.resize(skin, (MASK, MASK), interpolation=cv2.INTER_AREA)
    return refine.expose(image), [answer, mask[None]]


def sides_example(hand: Labelled, random: Generator, mirror: int) -> Grey:
    """A patch as the refiner's last look sees it. Backs and palms get the same treatment."""
    size = refine.PATCH
    angle, scale, *offset = random.normal(0, 0.06, 4) * (1.6, 1.5, 1, 1.3)
    wrong = turn(angle, np.exp(scale))[:2]
    wrong[:, 2] = offset
    from_palm = np.asarray(cv2.invertAffineTransform(refine.WINDOW), np.float64)
    pose = chain(from_palm, chain(wrong, _tilted(random)))
    image, _ = draw(_other_light(hand, random), pose, size, random, mirror)
    if random.random() < 0.45:  # the frame's edge, at the wrist as for most of 11k's backs
        way = random.normal(0, 0.25) if random.random() < 0.6 else random.uniform(0, 2 * np.pi)
        rows, columns = np.indices(image.shape)
        beyond = (columns - pose[0, 2]) * np.sin(way) + (rows - pose[1, 2]) * np.cos(way)
        image[beyond > size * random.uniform(0.1, 0.4)] = 0
    return refine.expose(image)


def _other_light(hand: Labelled, random: Generator) -> Labelled:
    """Smoothed or sharpened skin, with the blotches and veins that some lights bring out."""
    grey, cover, skin = cv2.split(hand.layers)
    pixels, weight = grey.astype(np.float32), skin / np.float32(255)
    reach = side(hand.pose) * random.uniform(0.02, 0.08)
    total, share = (cv2.GaussianBlur(one, (0, 0), reach) for one in (pixels * weight, weight))
    smooth = total / (share + 1e-3)
    cells = random.integers(15, 110)
    field = random.standard_normal((cells, cells * 4 // 3), np.float32)
    marks = cv2.resize(field, grey.shape[::-1], interpolation=cv2.INTER_CUBIC)
    if cells < 40 and random.random() < 0.5:
        marks = -2 * np.exp(-8 * marks**2)
    change = random.uniform(-0.65, 0.5) * (pixels - smooth)
    change += 0.045 * random.random() ** 2 * marks * smooth
    relit = (pixels + weight * change).clip(0, 255).astype(np.uint8)
    return replace(hand, layers=np.dstack([relit, cover, skin]))


def _tilted(random: Generator) -> Pose:
    """Foreshortening at the same mean size. Steep tilts are there to be recognised as such."""
    angle = np.radians(random.uniform(0, 35) if random.random() < 0.88 else random.uniform(35, 65))
    return tilt(angle, random.uniform(0, np.pi))[:2] * 2 / (1 + np.cos(angle))


def draw(
    hand: Labelled, pose: Pose, size: int, random: Generator, mirror: int | None = None
) -> tuple[Grey, np.ndarray]:
    """A square image with the palm at `pose`, and how much of each pixel is skin.

    `mirror` is -1 to mirror the hand and 1 not to. Without it, that is left to chance.
    """
    pixels, cover, skin = _warp(hand, pose, size, random, mirror or random.choice((1, -1)))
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


def _warp(
    hand: Labelled, pose: Pose, size: int, random: Generator, mirror: int
) -> list[np.ndarray]:
    mirrored = hand.pose * (mirror, 1, 1)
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
