"""Scenes for the simulator: a real palm's photograph on a hand's shape, on paper or on a screen."""

import zlib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from device.capture.tone import LIGHT_OF_GREY, to_grey, to_light
from device.models.networks import load_locator
from device.outputs.settings import QUARTERS
from device.pipeline.arrays import Floats
from device.pipeline.frame import to_frame
from tools.research.relief import sheets
from tools.research.relief.grid import CROP_MM, Grid, log_uniform
from tools.research.relief.palms import families, palm
from tools.research.relief.shading import Material, shade
from tools.research.scenes.cutout import cut_out, read_colour

PRINTS = ("flat", "bent", "folded", "crumpled", "held")
KINDS = ("hand", *PRINTS, "screen")
# Half of all hands and crumples are of a family that the shipped network was not fitted on.
HAND_SHAPES = ("lofted", "inflated") * 3 + ("landmarks", "libhand", "webxr") * 2
CRUMPLES = ("dents",) * 5 + ("creases", "facets", "cells", "ridges", "lumps")

GRID = Grid(150, 150)
FRAME = (1024, 576)
FOCAL_PIXELS = 3.1 * 140
SKIN_REFLECTS = 0.35  # of the light, at the palm's median
BACKGROUND = 0.02  # of the palm's light


@dataclass(frozen=True)
class Scene:
    """In amounts of light."""

    lit: dict[str, Floats]
    unlit: Floats
    corners: Floats  # of the palm's crop, were it found where it was in the photograph


@dataclass(frozen=True)
class _Photograph:
    reflectance: Floats
    hand: Floats  # 1 on the hand, 0 beside it
    to_palm: np.ndarray  # 3 × 3, from its pixels to millimetres on the palm
    thumb_on_left: bool


def make_scene(
    photo: Path, kind: str, seed: int, folder: Path, grey: int = 155, room: float = 0.0
) -> dict[str, object]:
    """The `lit` and `unlit` of a scene file. Its images are kept in `folder`, and used again.

    `grey` is the palm's level under the whole ring, and `room` a multiple of the ring's light.
    Raises RetryError if the photograph shows no palm.
    """
    name = f"{kind}-{zlib.crc32(repr((photo.parts[-3:], seed, grey, room)).encode()):08x}"
    paths = {part: folder.resolve() / f"{name}-{part}.png" for part in (*QUARTERS, "unlit")}
    if not paths["unlit"].exists():
        scene = render(photo, kind, seed, grey, room)
        folder.mkdir(parents=True, exist_ok=True)
        for part, light in (*scene.lit.items(), ("unlit", scene.unlit)):
            cv2.imwrite(str(paths[part]), to_grey(light))
    return {"lit": {part: str(paths[part]) for part in QUARTERS}, "unlit": str(paths["unlit"])}


def render(
    photo: Path,
    kind: str,
    seed: int,
    grey: int = 155,
    room: float = 0.0,
    *,
    shape: str | None = None,
    frame: tuple[int, int] = FRAME,
) -> Scene:
    """`photo` is a whole hand in the data folder. `shape` names a family of palms or crumples."""
    random = np.random.default_rng([seed, KINDS.index(kind)])
    picture = _read(photo)
    hand = _hand(random, photo.parents[2], picture, shape if kind == "hand" else None)
    heights, paper = _surface(random, kind, shape, hand)
    turn, place = _pose(random, picture)
    points = np.tensordot(turn, np.concatenate([GRID.points, -heights[None]]), 1)
    points = (points + place[:, None, None]).astype(np.float32)
    to_image = FOCAL_PIXELS / place[2] * np.column_stack([turn[:2, :2], place[:2]])
    to_image[:, 2] += np.array(frame) / 2
    shaded = _shaded(random, kind, points, paper)

    def from_grid(values: np.ndarray) -> Floats:
        first = GRID.points[0, 0, 0]
        placed = to_image @ np.array([[GRID.step, 0, first], [0, GRID.step, first], [0, 0, 1]])
        warped = cv2.warpAffine(values, placed, frame, borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(warped, np.float32)

    reflectance, on_hand = (
        cv2.warpAffine(values, to_image @ picture.to_palm, frame)
        for values in (picture.reflectance, picture.hand)
    )
    solid = np.maximum(on_hand, from_grid(paper)) if kind == "held" else on_hand
    reflectance = reflectance * on_hand + BACKGROUND * SKIN_REFLECTS * (1 - on_hand)
    middle = np.abs(GRID.points).max(axis=0) < CROP_MM / 2
    matt = np.sum([parts[0] for parts in shaded.values()], axis=0)
    mirrored = np.sum([parts[1] for parts in shaded.values()], axis=0)
    level = float(LIGHT_OF_GREY[grey])
    gain = level / float(np.median((matt * SKIN_REFLECTS + mirrored)[middle]))
    takes_light = 0.05 if kind == "screen" else 1.0
    lit = {
        quarter: (takes_light * reflectance * from_grid(parts[0]) + solid * from_grid(parts[1]))
        * (gain * random.uniform(0.93, 1.07))
        for quarter, parts in shaded.items()
    }
    if kind == "screen":
        unlit = reflectance * (level / SKIN_REFLECTS)
    else:
        falling = _room_light(random, heights)
        unlit = reflectance * from_grid(falling / falling[middle].mean())
        unlit *= room * level / SKIN_REFLECTS
    square = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]) * CROP_MM / 2 + (0, 0, 1)
    return Scene(lit, unlit, (square @ to_image.T).astype(np.float32))


@lru_cache(maxsize=32)
def _read(photo: Path) -> _Photograph:
    grey = to_frame(np.asarray(cv2.imread(str(photo), cv2.IMREAD_GRAYSCALE), np.uint8))
    crop = load_locator().locate(grey)
    half = CROP_MM / 2
    square = np.array([(-half, -half), (half, -half), (half, half)], np.float32)
    to_palm = np.vstack([cv2.getAffineTransform(crop.corners[:3], square), (0, 0, 1)])
    hand = cv2.resize(cut_out(read_colour(photo)).hand, grey.shape[::-1]).astype(np.float32) / 255
    light = to_light(grey) * float(SKIN_REFLECTS / np.median(to_light(crop.pixels)))
    # The thumb is on the side where more of the hand lies, level with the palm's upper half.
    rows, columns = np.nonzero(hand[::4, ::4] > 0.5)
    u, v, _ = to_palm @ np.array([4 * columns, 4 * rows, np.ones_like(rows)])
    beside = (np.abs(u) > 45) & (v > -25) & (v < 30)
    return _Photograph(light, np.asarray(hand, np.float32), to_palm, bool(u[beside].sum() < 0))


def _hand(random: Generator, data: Path, picture: _Photograph, shape: str | None) -> Floats:
    family = families(data)[shape or random.choice(HAND_SHAPES)]
    heights = palm(random, GRID, family, relief=log_uniform(random, 0.2, 1.0), variety=1.0)
    return heights if picture.thumb_on_left else heights[:, ::-1]


def _surface(
    random: Generator, kind: str, shape: str | None, hand: Floats
) -> tuple[Floats, Floats]:
    """Heights, level at the palm's middle, and where the surface is paper or glass."""
    paper = np.ones_like(hand)
    match kind:
        case "hand":
            heights, paper = hand, 0 * paper
        case "held":
            paper = sheets.cut_out(random, GRID, 52, 85)
            sheet = sheets.bent(random, GRID) * random.uniform(0, 1)
            # It rests on the hand's highest point. The step at its edge is no surface, but is seen.
            sheet += (hand - sheet)[paper > 0.5].max()
            heights = hand + paper * (sheet - hand)
        case "crumpled":
            heights = sheets.crumpled(
                random, GRID, sheets.CRUMPLES[shape or random.choice(CRUMPLES)]
            )
        case "screen":
            heights = 0 * hand
        case _:
            heights = getattr(sheets, kind)(random, GRID)
    middle = np.abs(GRID.points).max(axis=0) < CROP_MM / 2
    slope = GRID.slopes(heights)[:, middle].mean(axis=1)
    heights = heights - np.tensordot(slope, GRID.points, 1) - heights[middle].mean()
    return np.clip(heights, -60, 60).astype(np.float32), paper


def _pose(random: Generator, picture: _Photograph) -> tuple[np.ndarray, np.ndarray]:
    """The palm's axes and middle as the camera sees them. It points as in the photograph."""
    pointing = np.arctan2(picture.to_palm[0, 1], picture.to_palm[0, 0]) + random.normal(0, 0.2)
    tilt = np.clip(random.normal(0, 0.15, 2), -0.35, 0.35)
    turn = Rotation.from_rotvec([*tilt, 0]) * Rotation.from_rotvec([0, 0, pointing])
    place = [*np.clip(random.normal(0, 10, 2), -20, 20), np.clip(random.normal(140, 14), 115, 175)]
    return turn.as_matrix(), np.array(place)


def _shaded(random: Generator, kind: str, points: Floats, paper: Floats) -> dict[str, Floats]:
    skin = Material(
        random.uniform(0.1, 0.5), random.uniform(0.01, 0.035), random.uniform(0.3, 0.55)
    )
    if kind == "hand":
        return shade(points, skin)
    if kind == "screen" or random.random() < 0.5:
        printed = Material(0.1, random.uniform(0.02, 0.05), log_uniform(random, 0.04, 0.3))
    else:
        printed = Material(random.uniform(0.1, 0.5), random.uniform(0, 0.03), 0.6)
    shaded = shade(points, printed)
    if kind == "held":
        beside = shade(points, skin)
        return {each: paper * shaded[each] + (1 - paper) * beside[each] for each in shaded}
    return shaded


def _room_light(random: Generator, heights: Floats) -> Floats:
    """From one side, and partly shaded by whoever stands there."""
    facing = np.tensordot(random.normal(0, 0.5, 2), GRID.slopes(heights), 1)
    shadow = np.tanh((GRID.along(random.uniform(0, 7)) - random.normal(0, 40)) / 15)
    return (np.clip(1 + facing, 0.3, 2) * (1 + 0.25 * shadow)).astype(np.float32)
