"""Examples to fit on: a shape, lit and filmed at the size of the check's own patches.

Everything about the reader, the room and the pose is drawn more widely than is expected at a door.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from device.capture.relief.check import LEAST_SEEN, network_input
from device.capture.relief.frames import DIRECTIONS, SIZE, Patches
from device.capture.relief.slopes import measure_slopes
from device.capture.tone import to_light
from device.models.networks import load_locator
from device.outputs.settings import QUARTERS
from device.pipeline.arrays import Floats
from device.pipeline.retry import RetryError
from tools.research.datasets import COEP, HANDS_11K, TONGJI, list_palms, read_frame
from tools.research.relief import sheets
from tools.research.relief.grid import CROP_MM, Grid, dot, log_uniform
from tools.research.relief.palms import families, palm

GRID = Grid(CROP_MM, SIZE)
PAIRS = [frozenset([QUARTERS[index - 1], QUARTERS[index]]) for index in range(4)]
DIM = 0.15  # of the ring stays on in every frame
BEAMS = (-2, 0, 0, 0, 1, 1, 1, 2.5)  # powers of the cosine by which an LED dims off its axis
# How often each kind is drawn. `lofted`, `inflated` and `dents` are kept for measuring.
PALMS = {"mounds": 20, "landmarks": 14, "muscles": 10, "libhand": 9, "webxr": 5}
PRINTS = {"flat": 5, "bent": 9, "folded": 11, "held": 6, "screen": 1, "misordered": 2}
PRINTS |= {"creases": 7, "facets": 5, "cells": 2, "ridges": 3, "lumps": 5, "waves": 14}
# A broad highlight just beside the crop is what looks most like a mound, so it gets extra examples.
SATIN = {"satin-flat": sheets.flat, "satin-bent": sheets.bent, "satin-folded": sheets.folded}
PRINTS |= {"satin-flat": 5, "satin-bent": 18, "satin-folded": 6}


@dataclass(frozen=True)
class Thing:
    slopes: Floats  # 2 × SIZE × SIZE
    gloss: float  # a highlight's brightness, as a share of the matt surface's
    sharpness: float  # its middle is like that of Blinn-Phong with this exponent
    tail: float  # the power by which its edge fades: 2 is like GGX, and more is like Blinn-Phong


def cached_examples(data: Path, folder: Path, kind: str, count: int, seed: int) -> np.ndarray:
    path = folder / f"{kind}-{count}-{seed}.npy"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        np.save(path, make_examples(data, [kind] * count, seed))
    return np.asarray(np.load(path))


def make_examples(data: Path, kinds: Sequence[str], seed: int) -> np.ndarray:
    """The network's input for one example of each of `kinds`, less those that are overexposed."""
    random = np.random.default_rng(seed)
    measured = (measure_slopes(_example(random, data, kind)) for kind in kinds)
    judged = (slopes for slopes in measured if slopes.seen.mean() >= LEAST_SEEN)
    return np.array([network_input(slopes) for slopes in judged], np.float16)


def _example(random: Generator, data: Path, kind: str) -> Patches:
    picture = _picture(random, data)
    turn = random.uniform(0, 2 * np.pi) if random.random() < 0.6 else _upright(random)
    axes = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]], np.float32)
    thing = _thing(random, data, kind, picture)
    quarters, room = _shade(random, thing, picture, axes)
    if kind == "screen":
        room, quarters = picture, quarters * log_uniform(random, 0.02, 0.5)
    light, unlit = _film(random, quarters, room, axes)
    if kind == "misordered":
        while (order := random.permutation(4)).tolist() == [0, 1, 2, 3]:
            pass
        light = (light - unlit)[order] + unlit
    return Patches(light, PAIRS, unlit, _skin(random), axes)


def _picture(random: Generator, data: Path) -> Floats:
    """A real palm, with more or less contrast and some shading of its own. Its mean is 1.

    It is turned any way, so that the lie of its creases tells the network nothing.
    """
    pictures = _pictures(data, (TONGJI, COEP, HANDS_11K)[random.integers(3)])
    picture = pictures[random.integers(len(pictures))][:, :: random.choice([1, -1])]
    picture = np.rot90(picture, random.integers(4).item())
    shading = GRID.noise(random, random.uniform(7, 25)) * random.uniform(0, 0.15)
    picture = picture ** random.uniform(0.5, 1.4) * np.exp(shading)
    return np.ascontiguousarray(picture / picture.mean(), np.float32)


@cache
def _pictures(data: Path, dataset: str) -> list[Floats]:
    """Crops of one half of the people. The other half is kept for measuring."""
    crops = []
    for each in list_palms(data, dataset):
        for frame in map(read_frame, () if each.fold else each.images[::3][:2]):
            with suppress(RetryError):
                crops.append(frame if each.cropped else load_locator().locate(frame).filled())
    lights = (to_light(crop.astype(np.uint8)) + 1e-3 for crop in crops)
    return [np.asarray(cv2.resize(light, (SIZE, SIZE)), np.float32) for light in lights]


def _upright(random: Generator) -> float:
    return float(random.integers(4) * np.pi / 2 + random.normal(0, 0.2))


def _thing(random: Generator, data: Path, kind: str, picture: Floats) -> Thing:
    tail = log_uniform(random, 1.5, 6) if random.random() < 0.65 else 50.0
    if kind in families(data) or kind == "misordered":
        slopes = _hand(random, data, "mounds" if kind == "misordered" else kind, picture)
        gloss = log_uniform(random, 0.02, 0.45) * (random.random() < 0.75)
        return Thing(slopes, gloss, log_uniform(random, 5, 60), tail)
    if kind in SATIN:
        sharpness = log_uniform(random, 15, 400)
        gloss = min(log_uniform(random, 0.004, 0.03) * (sharpness + 8), 4)
        return Thing(GRID.slopes(SATIN[kind](random, GRID)), gloss, sharpness, tail)
    if kind in sheets.CRUMPLES:
        slopes = GRID.slopes(sheets.crumpled(random, GRID, sheets.CRUMPLES[kind]))
    elif kind == "held":
        sheet = GRID.slopes(sheets.bent(random, GRID) * random.uniform(0, 1))
        cover = sheets.cut_out(random, GRID, 44, 72)
        edge = GRID.slopes(GRID.blur(cover, random.uniform(0.3, 2))) * random.uniform(0, 1.5)
        slopes = cover * sheet + (1 - cover) * _hand(random, data, "mounds", picture) + edge
    else:
        shape = {"bent": sheets.bent, "folded": sheets.folded}.get(kind, sheets.flat)
        slopes = GRID.slopes(shape(random, GRID))
    if random.random() < 0.4:
        sharpness = log_uniform(random, 12, 1200)
        gloss = min(log_uniform(random, 0.001, 0.04) * (sharpness + 8), 3)
        return Thing(slopes, gloss, sharpness, tail)
    return Thing(slopes, log_uniform(random, 0.005, 0.3), log_uniform(random, 4, 60), tail)


def _hand(random: Generator, data: Path, family: str, picture: Floats) -> Floats:
    relief, variety = log_uniform(random, 0.15, 1.15), random.uniform(0.8, 1.7)
    heights = palm(random, GRID, families(data)[family], relief, variety)
    heights = heights + sheets.bent(random, GRID) * relief * random.uniform(0, 1) ** 3
    heights += np.square(GRID.points).sum(axis=0) * relief * random.normal(-0.001, 0.002)
    if random.random() < 0.5:  # dark lines are grooves
        grooves = GRID.blur(picture, random.uniform(0.4, 1.2)) - GRID.blur(picture, 3)
        heights += grooves / grooves.std() * random.uniform(0, 0.16) * min(1, 3 * relief)
    # Light spreads under the skin, which softens its shading.
    softening = log_uniform(random, 0.2, 2)
    return np.array([GRID.blur(slope, softening) for slope in GRID.slopes(heights)])


def _shade(random: Generator, thing: Thing, picture: Floats, axes: Floats) -> tuple[Floats, Floats]:
    """What each quarter adds and what the room does, where the whole ring gives about 1."""
    slopes = thing.slopes + random.normal(0, 0.17, (2, 1, 1)).astype(np.float32)
    heights = np.clip(_integrated(slopes), -50, 50)
    normal = _unit(np.concatenate([-slopes, np.ones((1, SIZE, SIZE), np.float32)]))
    distance, size = log_uniform(random, 100, 200), random.uniform(0.8, 1.25)
    place = np.array([*random.normal(0, 18, 2), -distance], np.float32)[:, None, None]
    points = np.concatenate([GRID.points, heights[None]]) * size + place
    view = _unit(-points)
    seen = dot(normal, view)
    beam, wrap = random.choice(BEAMS).item(), max(random.uniform(-0.3, 0.3), 0)
    # Real LEDs throw uneven beams, as `lit-hand` shows.
    uneven = [GRID.noise(random, 22) * random.uniform(0, 0.012) for _ in range(2)]
    arc = random.choice([0, 0.25, 0.4])
    ring = np.zeros((4, SIZE, SIZE), np.float32)
    for quarter, (x, y) in zip(ring, DIRECTIONS.values(), strict=True):
        for aside in (-arc, arc) if arc else (0,):
            led = random.normal((x - aside * y, y + aside * x), 0.03) * 40 / np.hypot(1, aside)
            to_lamp = np.array([*(axes.T @ led), 0], np.float32)[:, None, None] - points
            squared = dot(to_lamp, to_lamp)
            to_lamp /= np.sqrt(squared)
            lit = dot(normal, to_lamp)
            facing = np.maximum(lit + wrap, 0.02) / (1 + wrap)
            askew = 1 - (lit + seen) / np.sqrt(2 + 2 * dot(to_lamp, view))
            falling = thing.tail * np.log1p(askew * (thing.sharpness / thing.tail))
            highlight = thing.gloss * np.exp(-np.minimum(falling, 20))
            quarter += to_lamp[2] ** beam / squared * (picture * facing + highlight)
        quarter *= random.uniform(0.88, 1.12) * (1 + x * uneven[0] + y * uneven[1])
    if thing.gloss < 0.05 and random.random() < 0.4:
        # The picture already has the shading of a palm. Here the shape adds none to it.
        ring *= picture / ring.sum(axis=0)
    ring /= np.median(ring.sum(axis=0)[::4, ::4])
    if random.random() < 0.4:  # the room's light falls as the ring's does
        room = ring.sum(axis=0)
    else:
        window = _unit(np.array([*random.normal(0, 0.7, 2), 1], np.float32))
        room = picture * (0.4 + 0.6 * np.maximum(np.tensordot(window, normal, 1), 0))
        room *= np.exp(GRID.noise(random, 15) * random.uniform(0, 0.2))
    strength = random.uniform(0, 1.2) if random.random() < 0.55 else random.uniform(0, 0.05)
    return ring, room * (strength / room.mean())


def _integrated(slopes: Floats) -> Floats:
    """Heights with these slopes, summed outwards from the middle row and column."""
    across, down = slopes[0].cumsum(axis=1), slopes[1].cumsum(axis=0)
    middle = SIZE // 2
    return (across[middle] - across[middle, middle] + down - down[middle]) * GRID.step


def _film(random: Generator, quarters: Floats, room: Floats, axes: Floats) -> tuple[Floats, Floats]:
    """Frames under PAIRS and unlit, with flicker, noise and imperfect registration."""
    level = log_uniform(random, 0.012, 0.1) if random.random() < 0.3 else random.uniform(0.1, 0.45)
    flicker = random.uniform(0, 0.5) * (random.random() < 0.5)
    rows = np.tensordot(axes[1], GRID.points, 1) * random.uniform(0.04, 0.1)
    noise, shake = log_uniform(random, 0.12, 0.6), log_uniform(random, 0.02, 0.2)
    phases, frames = random.uniform(0, 7, 2), []
    steady = DIM * quarters.sum(axis=0)
    for index in range(6):
        bands = np.sin(rows + random.normal(phases[index % 2], 0.06))
        light = steady + room * (1 + flicker * bands)
        if index < len(PAIRS):
            light += (1 - DIM) * (quarters[index - 1] + quarters[index])
        light *= level
        move = np.eye(2, 3) + random.normal(0, shake, (2, 3)) * (0.008, 0.008, 1)
        light = cv2.warpAffine(light, move, (SIZE, SIZE), borderMode=cv2.BORDER_REPLICATE)
        grey_level = np.maximum(0.0089 * light**0.583, 0.0003)  # as light, on the sRGB curve
        frames.append(light + noise * grey_level * random.standard_normal(light.shape, np.float32))
    clipped = np.clip(frames, 0, 1).astype(np.float32)
    return clipped[:4], clipped[[4, 5, 4, 5]]


def _skin(random: Generator) -> np.ndarray:
    """The locator leaves out a corner or an edge of some crops."""
    if random.random() < 0.75:
        return np.ones((SIZE, SIZE), np.bool_)
    return GRID.along(random.uniform(0, 2 * np.pi)) + GRID.noise(random, 8) < random.uniform(16, 36)


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.sqrt(dot(vectors, vectors)), np.float32)
