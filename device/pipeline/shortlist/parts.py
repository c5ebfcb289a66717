"""The elastic scan: a sketch is cut in 4 × 4 parts, and each finds its own place in the probe.

Every part is tried at 256 shifts. The parts are then put together under each of some affine
*bends*, and each may stray one step from where the bend puts it. That follows a tilted or cupped
hand, which no rigid pose does, and it tells the alignment where to start.
"""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from device.pipeline.arrays import Floats, Grey, Indices, Words
from device.pipeline.kernel import kernel
from device.pipeline.lanes import BYTES, EVERY_BYTE, byte_counts, each, lesser_bytes, load, store
from device.pipeline.shortlist.sketch import CENTRE, GRID, POINTS, WORDS, gather, places

PARTS, PART = 4, GRID // 4  # parts a side, and samples a side of a part
ROW, STEP = 16, 3  # shifts a side, and pixels between them
SHIFTS = ROW * ROW
CHANCE = 4 * PART**2  # the bits of a part that differ between unrelated palms
STRAY = 3  # bits that a part must gain to stray a step along one axis
SLOPE = 0.12  # of a bend: 1.5 steps at the outermost parts, so straying fills the gaps
CENTRES = POINTS.reshape(PARTS, PART, PARTS, PART, 2).mean(axis=(1, 3)).reshape(-1, 2)

_PAD = BYTES  # before and after a part's distances, for the bends that reach past the last shift
_LENGTH = SHIFTS + 2 * _PAD
_ALONG = STEP * (np.arange(ROW) - ROW // 2) + 1
_SHIFTS = np.dstack(np.meshgrid(_ALONG, _ALONG)).reshape(SHIFTS, 2).astype(np.float32)
_SHIFTED = places(POINTS.reshape(-1, 1, 2) + _SHIFTS)


def _bends() -> Floats:
    """What each adds to the identity: any one or two terms, and a larger turn or stretch."""
    gentle = [terms for terms in product((0, -1, 1), repeat=4) if np.count_nonzero(terms) <= 2]
    kinds = np.array([(0, -2, 2, 0), (2, 0, 0, 0), (0, 0, 0, 2), (2, 0, 0, 2)])
    return (SLOPE * np.concatenate([gentle, kinds, -kinds])).reshape(-1, 2, 2).astype(np.float32)


BENDS = _bends()
# For each bend and part, how much further along the part's shifts it lies.
_OFFSETS = np.rint((CENTRES - CENTRE) @ BENDS.transpose(0, 2, 1) / STEP).astype(np.int64) @ (1, ROW)

Distances = NDArray[np.uint8]  # parts × _LENGTH: the bits that differ, at each shift


def shifted_sketches(rough: Grey) -> Grey:
    """A probe's sketch at every shift: samples × SHIFTS."""
    return gather(rough, _SHIFTED).view(np.uint8).reshape(GRID * GRID, SHIFTS)


@kernel("u1[:, ::1](u1[:, ::1], u8[::1])")
def part_distances(shifted: Grey, sketch: Words) -> Distances:
    if shifted.shape != (GRID * GRID, SHIFTS) or len(sketch) != WORDS:
        raise ValueError("not a shifted sketch and a sketch")
    samples, distances = sketch.view(np.uint8), np.full((PARTS**2, _LENGTH), CHANCE, np.uint8)
    for part in range(PARTS**2):
        corner = PART * (part // PARTS * GRID + part % PARTS)
        for shift in range(0, SHIFTS, BYTES):
            counts = each(0)
            for within in range(PART**2):
                at = corner + within // PART * GRID + within % PART
                wanted = each(np.uint64(samples[at]) * np.uint64(EVERY_BYTE))
                counts = counts + byte_counts(load(shifted, at * SHIFTS + shift) ^ wanted)
            store(distances, part * _LENGTH + _PAD + shift, counts)
    return distances


@kernel("UniTuple(i8, 3)(u1[:, ::1])")
def _best_bend(distances: Distances) -> tuple[int, int, int]:
    """The least sum of the parts' distances, with its bend and the shift of the middle."""
    strayed, sideways = distances.copy(), distances.copy()
    for source, target, step in (distances, sideways, 1), (sideways, strayed, ROW):
        for part in range(PARTS**2):
            for at in range(part * _LENGTH + _PAD, part * _LENGTH + _PAD + SHIFTS, BYTES):
                beside = lesser_bytes(load(source, at - step), load(source, at + step))
                cost = each(STRAY * EVERY_BYTE)
                store(target, at, lesser_bytes(load(source, at), beside + cost))
    wide, sums = strayed.astype(np.uint16), np.empty(SHIFTS, np.uint16)
    best = 1 << 16, 0, 0
    for bend in range(len(BENDS)):
        for shift in range(0, SHIFTS, BYTES // 2):
            total = each(0)
            for part in range(PARTS**2):
                total = total + load(wide, part * _LENGTH + _PAD + _OFFSETS[bend, part] + shift)
            store(sums, shift, total)
        lowest = np.uint16(0xFFFF)
        for shift in range(SHIFTS):
            lowest = min(lowest, sums[shift])
        if lowest < best[0]:
            shift = 0
            while sums[shift] != lowest:
                shift += 1
            best = int(np.int64(lowest)), bend, shift
    return best


@kernel("i8[::1](u1[:, ::1], u8[:, ::1])")
def elastic_scan(shifted: Grey, sketches: Words) -> Indices:
    """The distance to each sketch, in bits."""
    found = np.empty(len(sketches), np.int64)
    for at in range(len(sketches)):
        found[at] = _best_bend(part_distances(shifted, sketches[at]))[0]
    return found


@kernel("Tuple((f4[:, ::1], f4[:, ::1]))(u1[:, ::1])")
def fit_parts(distances: Distances) -> tuple[Floats, Floats]:
    """The best affine map from the template to the probe, and each part's way from it."""
    _, bend, middle = _best_bend(distances)
    warp, strays = np.empty((2, 3), np.float32), np.empty((PARTS**2, 2), np.float32)
    for part in range(PARTS**2):
        at, lowest, steps = _PAD + middle + _OFFSETS[bend, part], 1 << 16, (0, 0)
        for down in range(-1, 2):
            for across in range(-1, 2):
                cost = distances[part, at + down * ROW + across] + STRAY * (abs(down) + abs(across))
                if cost < lowest:
                    lowest, steps = cost, (across, down)
        x, y = CENTRES[part, 0] - CENTRE, CENTRES[part, 1] - CENTRE
        for axis in range(2):
            bent = BENDS[bend, axis, 0] * x + BENDS[bend, axis, 1] * y
            strays[part, axis] = STEP * (np.rint(bent / STEP) + steps[axis]) - bent
    for axis in range(2):
        for term in range(2):
            warp[axis, term] = BENDS[bend, axis, term] + (axis == term)
        warp[axis, 2] = _SHIFTS[middle, axis] + CENTRE * (1 - warp[axis, 0] - warp[axis, 1])
    return warp, strays
