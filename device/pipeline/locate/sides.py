"""What a hand shows: its back or its palm, and whether that is a left palm or a right one.

Both are linear in features that the refiner's trunk has computed already.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache

import numpy as np

from device.pipeline.arrays import Floats

SURE_OF_SIDE = 1.0  # log-odds. A palm that is seen whole reaches about 10.
GRID = 3  # regions a side, over which the trunk's maps are averaged


class Side(StrEnum):
    LEFT = "left"
    RIGHT = "right"


@dataclass(frozen=True)
class Shown:
    """Log-odds. Both are 0 for a crop that was given, as it has no outline to judge by."""

    back: float = 0.0
    left: float = 0.0  # a mirrored right palm looks just like a left one

    @property
    def is_back(self) -> bool:
        return self.back > 0


def side_of(images: Sequence[Shown]) -> Side | None:
    """Of one palm, from one image or several. None if they do not tell."""
    odds = [shown.left for shown in images if shown.left and not shown.is_back]
    if not odds or abs(mean := sum(odds) / len(odds)) < SURE_OF_SIDE:
        return None
    return Side.LEFT if mean > 0 else Side.RIGHT


def judge(trunk: Sequence[Floats], weights: Floats) -> Shown:
    return Shown(*(weights @ features(trunk)).tolist())


def features(trunk: Sequence[Floats]) -> Floats:
    """The strength of fine texture, the means of the coarser maps, and a 1 for the bias."""
    _, fine, early, late, deep, summary = trunk
    parts = np.sqrt(_pooled(fine * fine)), _pooled(early), _pooled(late), deep.ravel(), summary
    return np.concatenate([*parts, [1]], dtype=np.float32)


def _pooled(maps: Floats) -> Floats:
    return (maps.reshape(len(maps), -1) @ _averaging(maps.shape[-1])).ravel()


@cache
def _averaging(size: int) -> Floats:
    along = np.eye(GRID).repeat(size // GRID, axis=0) * GRID / size
    return np.kron(along, along).astype(np.float32)
