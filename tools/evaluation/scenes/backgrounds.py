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
    for name in ["brick", "camera", "chelsea", "clock_motion", "coins", "gravel", "ihc", "text"]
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
    if random.random() < 0.45:
        image = _clutter(random, size, size)
    else:
        image = _part(random, _photograph(*FITTED[random.integers(len(FITTED))]), size, size, 0.15)
        image = image if random.random() < 0.7 else 255 - image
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


def _clutter(random: Generator, width: int, height: int) -> Grey:
    """Overlapping blobs and bars of all sizes, some of them as thick as fingers."""
    image = np.full((height, width), random.integers(256), np.uint8)
    for x, y, size, slim, turn, shade in random.random((random.integers(3, 40), 6)):
        length = width * 0.05 * 12**size
        box = (x * width, y * height), (2 * length, 2 * length * 0.03**slim), turn * 180
        if int(turn * 1000) % 2:
            cv2.ellipse(image, box, shade * 255, cv2.FILLED)
        else:
            cv2.fillConvexPoly(image, cv2.boxPoints(box).astype(np.int32), shade * 255)
    return np.asarray(cv2.GaussianBlur(image, (0, 0), random.uniform(0.5, 2)), np.uint8)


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
