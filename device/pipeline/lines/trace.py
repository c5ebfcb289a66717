"""From a crop to its heart, head and life line."""

import cv2
import numpy as np

from device.pipeline.arrays import Floats, Mask
from device.pipeline.kernel import kernel
from device.pipeline.lines.chains import longest_chains
from device.pipeline.lines.corridor import Corridor
from device.pipeline.lines.curve import HEAD, HEART, LIFE, POINTS, Lines, no_lines, resample
from device.pipeline.lines.ridges import SIDE, Ridges, find_ridges, sample, template, to_crop
from device.pipeline.locate.crop import Crop
from device.pipeline.locate.sides import Side, side_of

# Start, middle and end of each line in the filter's pixels, with the thumb on the left. Read off
# the average ridge strength of 200 palms. Each line starts at the edge of the hand.
GUIDES = np.array(
    [
        [(146, 54), (95, 49), (44, 24)],
        [(4, 52), (58, 65), (106, 98)],
        [(12, 60), (48, 98), (72, 146)],
    ],
    np.float32,
)
SHARED_START = 10  # points for which the head and the life line may run together
CREASE_WIDTH = 7  # pixels that a crease lights up in the filter
LEAST_IN_VIEW = 20  # of POINTS; less of a line than that has no shape to speak of
LEAST_ON_RIDGES = 0.2  # a path with a smaller share on hysteresis ridges follows no crease

_BEHIND, _AHEAD = (np.clip(np.arange(POINTS) + way, 0, POINTS - 1) for way in (-1, 1))
_HANDS = {
    Side.LEFT: [*map(Corridor, GUIDES)],
    Side.RIGHT: [*map(Corridor, GUIDES * (-1, 1) + (SIDE - 1, 0))],
}


def trace_lines(crop: Crop, as_published: bool = False) -> Lines:
    """The lines of either hand, where they lie in the crop. Any of them may be missing."""
    ridges = find_ridges(crop, as_published)
    curves = (
        longest_chains(ridges.kept) if as_published else _best_paths(ridges, side_of([crop.shown]))
    )
    lines = no_lines()
    found = [line for line, curve in enumerate(curves) if len(curve)]
    if found:
        points = np.array([resample(curves[line], POINTS) for line in found])
        steered = template(points.take(_AHEAD, 1) - points.take(_BEHIND, 1))
        lines[found, :, :2] = to_crop(points)
        hessians = sample(ridges.hessian, points, ridges.skin)
        lines[found, :, 2] = (hessians.transpose(1, 2, 0) * steered).sum(axis=2)
    return lines


def _best_paths(ridges: Ridges, side: Side | None) -> list[Floats]:
    hands = [_follow_hand(_HANDS[one], ridges) for one in ([side] if side else Side)]
    _, paths = max(hands, key=lambda hand: hand[0])
    near_ridge = cv2.dilate(ridges.kept.astype(np.uint8), np.ones((5, 5), np.uint8)) > 0
    return [_seen_part(path, ridges.skin, near_ridge) for path in paths]


def _follow_hand(corridors: list[Corridor], ridges: Ridges) -> tuple[float, list[Floats]]:
    """The head line lies between the others and is the faintest, so it gets what they leave."""
    heart_score, heart = corridors[HEART].follow(ridges.hessian, ridges.skin)
    life_score, life = corridors[LIFE].follow(ridges.hessian, ridges.skin)
    left = ridges.skin.astype(np.uint8)
    taken = [np.rint(points).astype(np.int32) for points in (heart, life[SHARED_START:])]
    cv2.polylines(left, taken, False, 0, CREASE_WIDTH)
    head_score, head = corridors[HEAD].follow(ridges.hessian, left > 0)
    return heart_score + head_score + life_score, [heart, head, life]


@kernel("f4[:, ::1](f4[:, ::1], b1[:, ::1], b1[:, ::1])")
def _seen_part(path: Floats, skin: Mask, near_ridge: Mask) -> Floats:
    """The path from where it first meets skin to where it last leaves it; empty if no line."""
    first, last, seen, on_ridges = len(path), 0, 0, 0
    for at in range(len(path)):
        x = min(max(round(path[at, 0]), 0), SIDE - 1)
        y = min(max(round(path[at, 1]), 0), SIDE - 1)
        if skin[y, x]:
            first, last, seen, on_ridges = (
                min(first, at),
                at,
                seen + 1,
                on_ridges + near_ridge[y, x],
            )
    if seen < LEAST_IN_VIEW or on_ridges / seen < LEAST_ON_RIDGES:
        return path[:0]
    return path[first : last + 1]
