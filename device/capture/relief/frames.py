"""Frames taken under known quarters of the ring, and the matched skin cut out of each."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from device.capture.tone import LIGHT_OF_GREY
from device.outputs.settings import QUARTERS
from device.pipeline.arrays import Floats, Grey, Mask
from device.pipeline.locate.crop import SIZE as CROP_SIZE
from device.pipeline.locate.crop import Crop

# Where each quarter lies from the lens, as (x, y) in the image.
DIRECTIONS = dict(zip(QUARTERS, [(0, -1), (1, 0), (0, 1), (-1, 0)], strict=True))

SIZE = 64  # samples across the crop, so about 1 mm each
REACH = 16  # samples that the hand may have moved since the crop: half a second at 30 mm/s
BORDER = 4  # samples of the crop's edge that registration leaves out
# Correlation with the crop's creases, under which a frame is not taken to show the same skin.
LEAST_LIKENESS = 0.3
FLICKER_SECONDS = 0.05  # room light repeats itself after this long, at 100 Hz and at 120 Hz


@dataclass(frozen=True)
class LitFrame:
    pixels: Grey  # the whole frame, as the camera gave it
    time: float  # in seconds
    lit: frozenset[str]  # the quarters that were on while the palm's rows were exposed


@dataclass(frozen=True)
class Patches:
    """The same skin under each light, in the crop's coordinates and in amounts of light."""

    light: Floats  # frames × SIZE × SIZE
    lit: Sequence[frozenset[str]]  # for each frame; never empty
    unlit: Floats  # frames × SIZE × SIZE: the room's part of each
    skin: Mask  # SIZE × SIZE
    axes: Floats  # 2 × 2: the directions in the image of the crop's right and down, as columns
    likeness: float = 1.0  # of the lit frame that is least like the crop


def register(frames: Sequence[LitFrame], crop: Crop) -> Patches:
    """Find the crop's own creases in each frame, and cut the skin out there."""
    creases = _creases(_shrunk(cv2.LUT(crop.filled().astype(np.uint8), LIGHT_OF_GREY), SIZE))
    template = creases[BORDER:-BORDER, BORDER:-BORDER]
    views = [_surroundings(frame.pixels, crop.corners) for frame in frames]
    found = [_find(template, view) for view in views]
    lit = [index for index, frame in enumerate(frames) if frame.lit]

    def cut(index: int) -> Floats:
        centre, likeness = found[index]
        if likeness < LEAST_LIKENESS:  # a dark room shows nothing to go by
            nearest = min(lit, key=lambda other: abs(frames[other].time - frames[index].time))
            centre = found[nearest][0]
        return np.asarray(cv2.getRectSubPix(views[index], (SIZE, SIZE), centre), np.float32)

    patches = _sorted(frames, [cut(index) for index in range(len(frames))], crop.corners)
    step = CROP_SIZE // SIZE
    likeness = min(found[index][1] for index in lit)
    return replace(patches, skin=crop.skin[::step, ::step], likeness=likeness)


def cut_in_place(frames: Sequence[LitFrame], corners: Floats) -> Patches:
    """Cut the same square out of every frame. This suits a blank sheet, which has no creases."""
    views = (_surroundings(frame.pixels, corners) for frame in frames)
    return _sorted(frames, [view[REACH:-REACH, REACH:-REACH] for view in views], corners)


def _sorted(frames: Sequence[LitFrame], cuts: Sequence[Floats], corners: Floats) -> Patches:
    """Give each lit frame's patch its unlit one."""
    pairs = list(zip(frames, cuts, strict=True))
    unlit = {frame.time: cut for frame, cut in pairs if not frame.lit}
    sides = _sides(corners)
    return Patches(
        light=np.stack([cut for frame, cut in pairs if frame.lit]),
        lit=[frame.lit for frame in frames if frame.lit],
        unlit=np.stack([_in_phase(unlit, frame.time) for frame in frames if frame.lit]),
        skin=np.ones((SIZE, SIZE), np.bool_),
        axes=(sides / np.linalg.norm(sides, axis=0)).astype(np.float32),
    )


def _sides(corners: Floats) -> np.ndarray:
    origin, right, _, down = corners.astype(np.float64)
    return np.column_stack([right - origin, down - origin])


def _in_phase(unlit: dict[float, Floats], time: float) -> Floats:
    """The unlit patch that caught the room's flicker most nearly as a frame at `time` did."""
    if not unlit:
        return np.zeros((SIZE, SIZE), np.float32)
    return unlit[min(unlit, key=lambda other: abs(math.remainder(time - other, FLICKER_SECONDS)))]


def _surroundings(pixels: Grey, corners: Floats) -> Floats:
    """The crop's place in a frame, with REACH round it. Pixels are averaged as light, not grey."""
    size, sides = SIZE + 2 * REACH, _sides(corners)
    samples = int(np.clip(np.rint(np.linalg.norm(sides[:, 0]) / SIZE), 1, 4))
    step = sides / (SIZE * samples)
    first = corners[0] + step.sum(axis=1) * (0.5 - REACH * samples)
    fine = cv2.warpAffine(
        pixels,
        np.column_stack([step, first]),
        (size * samples, size * samples),
        flags=cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return _shrunk(cv2.LUT(fine, LIGHT_OF_GREY), size)


def _shrunk(light: np.ndarray, size: int) -> Floats:
    return np.asarray(cv2.resize(light, (size, size), interpolation=cv2.INTER_AREA), np.float32)


def _creases(light: Floats) -> Floats:
    """Contrast at the scale of creases. It is capped, or an outline would outweigh them."""
    fine, coarse = (cv2.GaussianBlur(light, (0, 0), sigma) for sigma in (0.7, 2.0))
    return np.clip((fine - coarse) / (coarse + 1e-4), -0.1, 0.1).astype(np.float32)


def _find(template: Floats, view: Floats) -> tuple[tuple[float, float], float]:
    """Where the template's centre lies in the view, and how well it correlates there."""
    inner = _creases(view)[BORDER:-BORDER, BORDER:-BORDER]
    scores = cv2.matchTemplate(inner, template, cv2.TM_CCOEFF_NORMED)
    _, best, _, (x, y) = cv2.minMaxLoc(scores[1:-1, 1:-1])
    across, along = scores[y + 1, x : x + 3], scores[y : y + 3, x + 1]
    middle = 1 + (SIZE - 1) / 2
    return (x + middle + _peak(*across), y + middle + _peak(*along)), best


def _peak(before: float, at: float, after: float) -> float:
    """The offset of the top of a parabola through three scores."""
    return float(np.clip((after - before) / max(2 * (2 * at - before - after), 1e-6), -0.5, 0.5))
