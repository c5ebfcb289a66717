"""How two traces of a line differ, over the stretch that both show.

A crop cuts a crease off wherever its border falls, but the elastic distance pins end to end. So one
trace first slides along the other, and only their overlap is compared.
"""

import numpy as np

from device.pipeline.arrays import Floats
from device.pipeline.kernel import kernel
from device.pipeline.lines.curve import Plane, length, resample
from device.pipeline.lines.elastic import GENTLE_MOVES, align
from device.pipeline.lines.srvf import to_srvf

SPACING = 2.0  # pixels between the points compared
SLIDE = 6  # points either way, beyond the difference in length; crops shift by up to 12 pixels
SHORTEST = 12  # points; a shorter line counts as missing
LONGEST = 128  # points; no line that fits a crop has as many
SIDES, BAND = 16, 2  # the elastic search: coarse, as creases bend slowly

# What is measured: the elastic distance (radians), the distance between the middles (pixels), the
# angle between the two (radians), and 1 less the correlation of the depths.
MEASURES = ("shape", "offset", "turn", "depth")
# Their shares in one distance, chosen by rank-1 across capture sessions. The optimum is broad.
WEIGHTS = np.array([4, 0.025, 2, 1], np.float32)
# Where a line is missing: what two strangers' lines typically measure, so evidence of nothing.
UNKNOWN = np.array([0.11, 9, 0.06, 0.64], np.float32)


@kernel("f4[:, ::1](f4[:, ::1])")
def spaced(line: Floats) -> Floats:
    """Rows of x, y, depth and the two parts of the unit tangent, a column every SPACING pixels."""
    size = length(line)
    if not (SHORTEST * SPACING <= size < LONGEST * SPACING and np.isfinite(line[:, 2].sum())):
        return np.empty((5, 0), np.float32)
    even = resample(line, round(size / SPACING) + 1)
    rows = np.empty((5, len(even)), np.float32)
    for i in range(len(even)):
        ahead, behind = min(i + 1, len(even) - 1), max(i - 1, 0)
        dx, dy = even[ahead, 0] - even[behind, 0], even[ahead, 1] - even[behind, 1]
        step = max(np.hypot(dx, dy), 1e-9)
        rows[0, i], rows[1, i], rows[2, i] = even[i, 0], even[i, 1], even[i, 2]
        rows[3, i], rows[4, i] = dx / step, dy / step
    return rows


@kernel("c8[::1](f4[:, ::1], i8, i8)", fastmath=True)
def coarse_shape(rows: Floats, first: int, count: int) -> Plane:
    """The SRVF, with SIDES sides, of `count` points of a spaced line."""
    points = np.empty(SIDES + 1, np.complex64)
    for k in range(SIDES + 1):
        at = first + k * (count - 1) / SIDES
        i = min(int(at), first + count - 2)
        here, there = complex(rows[0, i], rows[1, i]), complex(rows[0, i + 1], rows[1, i + 1])
        points[k] = here + (at - i) * (there - here)
    return to_srvf(points)


@kernel("UniTuple(f8, 4)(f4[:, ::1], f4[:, ::1], u8, u8, u8)", fastmath=True)
def _rigid(a: Floats, b: Floats, i: int, j: int, count: int) -> tuple[float, float, float, float]:
    """MEASURES of `count` points from a's i and b's j, without reparameterisation."""
    dx = dy = cosine = sine = sum_a = sum_b = aa = bb = ab = np.float32(0)
    for k in range(count):
        p, q = i + k, j + k
        dx += a[0, p] - b[0, q]
        dy += a[1, p] - b[1, q]
        cosine += a[3, p] * b[3, q] + a[4, p] * b[4, q]
        sine += a[4, p] * b[3, q] - a[3, p] * b[4, q]
        sum_a += a[2, p]
        sum_b += b[2, q]
        aa += a[2, p] * a[2, p]
        bb += b[2, q] * b[2, q]
        ab += a[2, p] * b[2, q]
    spread = np.sqrt(abs((aa - sum_a**2 / count) * (bb - sum_b**2 / count)) + 1e-6)
    return (
        np.sqrt(max(2 - 2 * np.sqrt(cosine**2 + sine**2) / count, 0)),
        np.sqrt(dx**2 + dy**2) / count,
        abs(np.arctan2(sine, cosine)),
        1 - min(max((ab - sum_a * sum_b / count) / spread, -1), 1),
    )


@kernel("UniTuple(i8, 3)(f4[:, ::1], f4[:, ::1])", fastmath=True)
def best_overlap(a: Floats, b: Floats) -> tuple[int, int, int]:
    """Where the shared stretch starts in each of two spaced lines, and its number of points."""
    extra = a.shape[1] - b.shape[1]
    least, best = 1e30, (0, 0, min(a.shape[1], b.shape[1]))
    for slide in range(min(extra, 0) - SLIDE, max(extra, 0) + SLIDE + 1):
        i, j = max(slide, 0), max(-slide, 0)
        count = min(a.shape[1] - i, b.shape[1] - j)
        cost = 0.0
        for k, measure in enumerate(_rigid(a, b, i, j, count)):
            cost += WEIGHTS[k] * measure
        if cost < least:
            least, best = cost, (i, j, count)
    return best


@kernel("void(f4[:, ::1], f4[:, ::1], f4[::1])")
def measure(a: Floats, b: Floats, result: Floats) -> None:
    """Write the MEASURES of two spaced lines."""
    if a.shape[1] == 0 or b.shape[1] == 0:
        for k in range(len(UNKNOWN)):
            result[k] = UNKNOWN[k]
        return
    i, j, count = best_overlap(a, b)
    _, result[1], result[2], result[3] = _rigid(a, b, i, j, count)
    result[0], _ = align(coarse_shape(a, i, count), coarse_shape(b, j, count), GENTLE_MOVES, BAND)
