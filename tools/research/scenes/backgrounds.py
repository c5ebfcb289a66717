"""What may be behind a hand: photographs that come with our dependencies, and drawn clutter.

The locator is fitted on one collection and measured on another, with no source in common.
"""

from functools import cache
from importlib.metadata import distribution

import cv2
import numpy as np
from numpy.random import Generator

from device.pipeline.arrays import Grey

SKIMAGE = "scikit-image", "skimage/data"
SKLEARN = "scikit-learn", "sklearn/datasets/images"
MATPLOTLIB = "matplotlib", "matplotlib/mpl-data/sample_data"
FITTED = [
    (*SKIMAGE, f"{name}.png")
    for name in [
        *["brick", "camera", "cell", "chelsea", "clock_motion", "coins", "grass", "gravel"],
        *["horse", "ihc", "logo", "moon", "page", "text"],
    ]
]
UNSEEN = [
    (*SKIMAGE, "astronaut.png"),  # a face
    (*MATPLOTLIB, "grace_hopper.jpg"),  # a face
    (*SKIMAGE, "coffee.png"),
    (*SKIMAGE, "motorcycle_left.png"),
    (*SKIMAGE, "rocket.jpg"),
    (*SKLEARN, "china.jpg"),
    (*SKLEARN, "flower.jpg"),
]


def fitted_background(random: Generator, size: int) -> Grey:
    kind = random.random()
    if kind < 0.4:
        image = _clutter(random, size)
    elif kind < 0.52:
        image = _folds(random, size)
    else:
        image = _part(random, _photograph(*FITTED[random.integers(len(FITTED))]), size, size, 0.15)
        image = image if random.random() < 0.7 else 255 - image
    if random.random() < 0.35:  # a few photographs, bent, make endless natural shapes
        bend = [_smooth(random, size) * np.float32(size / 12) for _ in range(2)]
        rows, columns = np.indices(image.shape, np.float32) + bend
        bent = cv2.remap(image, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
        image = np.asarray(bent, np.uint8)
    if random.random() < 0.2:
        image = _with_face(random, image)
    return np.ascontiguousarray(np.rot90(image, int(random.integers(4))))


def unseen_background(random: Generator, width: int, height: int) -> Grey:
    choice = random.integers(len(UNSEEN) + 2)
    if choice >= len(UNSEEN):
        return _corridor(random, width, height)
    return _part(random, _photograph(*UNSEEN[choice]), width, height, 0.4)


@cache
def _photograph(package: str, folder: str, name: str) -> Grey:
    path = distribution(package).locate_file(f"{folder}/{name}")
    return np.asarray(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), np.uint8)


@cache
def _faces() -> np.ndarray:
    """A hundred faces of 25 × 25 pixels, from Labeled Faces in the Wild."""
    package, folder = SKIMAGE
    return 255 * np.load(str(distribution(package).locate_file(f"{folder}/lfw_subset.npy")))[:100]


def _with_face(random: Generator, image: Grey) -> Grey:
    size = int(len(image) * random.uniform(0.25, 0.9))
    face = cv2.resize(random.choice(_faces()), (size, size), interpolation=cv2.INTER_CUBIC)
    oval = (6 - 12 * np.hypot(*(np.indices(face.shape) / size - 0.5))).clip(0, 1)
    top, left = random.integers(len(image) - size, size=2)
    part = image[top : top + size, left : left + size]
    part[:] = oval * face.clip(0, 255) + (1 - oval) * part
    return image


def _part(random: Generator, image: Grey, width: int, height: int, least: float) -> Grey:
    scale = min(image.shape[0] / height, image.shape[1] / width) * random.uniform(least, 1)
    rows, columns = int(height * scale), int(width * scale)
    top, left = random.integers(np.subtract(image.shape, (rows, columns)) + 1)
    part = image[top : top + rows, left : left + columns][:, :: random.choice((1, -1))]
    how = cv2.INTER_AREA if scale > 1.5 else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(part, (width, height), interpolation=how), np.uint8)


def _smooth(random: Generator, size: int) -> np.ndarray:
    coarse = random.standard_normal(random.integers(2, 7, 2), np.float32)
    return cv2.resize(coarse, (size, size), interpolation=cv2.INTER_CUBIC)


def _folds(random: Generator, size: int) -> Grey:
    """Cloth or leaves: smooth bulges, with creases between them."""
    bulges = np.abs(np.sin(_smooth(random, size) * random.uniform(0.5, 3))) ** random.uniform(
        0.2, 1
    )
    return np.asarray(240 - (1 - bulges) * random.uniform(60, 240), np.uint8)


def _clutter(random: Generator, size: int) -> Grey:
    """Overlapping blobs and bars of all sizes, some of them as thick as fingers."""
    image = np.full((size, size), random.integers(256), np.uint8)
    variety, tone = random.uniform(0.1, 1.5), random.uniform(0.3, 0.8)
    rounded, outlined = random.random(), random.random() < 0.4
    for x, y, scale, slim, turn, shade, shape in random.random((random.integers(2, 40), 7)):
        length = size * 0.1 * 12**scale
        box = (x * size, y * size), (length, length * 0.05**slim), turn * 180
        level = 255 * (tone + (shade - 0.5) * variety)
        if shape < rounded:
            cv2.ellipse(image, box, level, cv2.FILLED)
            if outlined:
                cv2.ellipse(image, box, level * 0.6)
        else:
            cv2.fillConvexPoly(image, cv2.boxPoints(box).astype(np.int32), level)
    return np.asarray(cv2.GaussianBlur(image, (0, 0), random.uniform(0.5, 1.6)), np.uint8)


def _corridor(random: Generator, width: int, height: int) -> Grey:
    """Walls, doors, floor tiles and ceiling lamps that run to a vanishing point."""
    image = np.zeros((height, width), np.uint8)
    centre = random.uniform(0.3, 0.7, 2) * (width, height)
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * width
    walls = random.uniform(60, 220, 4)
    depth = 1.0
    while depth > 0.03:
        further = depth * random.uniform(0.7, 0.95)
        for side, wall in enumerate(walls):
            start, end = corners[side - 1], corners[side]
            inset = (end - start) * random.uniform(0.1, 0.4)
            for a, b, shade in (
                (start, end, wall),
                (start + inset, end - inset, random.uniform(0, 255)),
            ):
                panel = centre + np.array([a * depth, b * depth, b * further, a * further])
                cv2.fillConvexPoly(image, panel.astype(np.int32), float(shade), cv2.LINE_AA)
        depth = further
    return np.asarray(cv2.GaussianBlur(image, (0, 0), 1.0), np.uint8)
