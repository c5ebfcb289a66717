"""A net says where the centre of each of a template's 7 × 7 blocks lies in the probe.

Between the centres it is interpolated, so it is a dense warp that can follow skin.
"""

import numpy as np

from device.pipeline.arrays import Floats, Grey, Words
from device.pipeline.kernel import kernel
from device.pipeline.shortlist import parts
from device.pipeline.shortlist.sketch import POINTS, gather, places
from device.pipeline.texture.code import CELL, CELLS, STEP

BLOCK_CELLS = 3
BLOCKS = CELLS // BLOCK_CELLS  # a side: 7 blocks of 18 pixels
CELL_CENTRES = (1 + STEP / 2 + CELL * np.arange(CELLS)).astype(np.float32)
CENTRES = CELL_CENTRES[1::BLOCK_CELLS].copy()

Net = Floats  # BLOCKS × BLOCKS × (x, y)
FLAT: Net = np.dstack(np.meshgrid(CENTRES, CENTRES))  # the net of a probe that lies as the template
_KNOTS = np.c_[FLAT.reshape(-1, 2), np.ones(BLOCKS**2)]
_TO_AFFINE = np.linalg.pinv(_KNOTS)


def interpolation(at: np.ndarray) -> Floats:
    """The weights of the centres for each place along an axis. Past the last, it runs straight."""
    steps = (at - CENTRES[0]) / (CENTRES[1] - CENTRES[0])
    before, rows = np.clip(steps.astype(np.int64), 0, BLOCKS - 2), np.arange(len(at))
    weights = np.zeros((len(at), BLOCKS), np.float32)
    weights[rows, before], weights[rows, before + 1] = 1 - (steps - before), steps - before
    return weights


@kernel("f4[:, :, ::1](f4[:, :, ::1], f4[:, ::1])", fastmath=True)
def spread_over(net: Net, weights: Floats) -> Floats:
    """The planes of x and of y at a square grid of places, whose `interpolation` is given."""
    planes, across = np.zeros((2, len(weights), len(weights)), np.float32), weights.T.copy()
    for axis in range(2):
        for row in range(len(weights)):
            for bx in range(BLOCKS):
                along = np.float32(0)
                for by in range(BLOCKS):
                    along += weights[row, by] * net[by, bx, axis]
                for column in range(len(weights)):
                    planes[axis, row, column] += along * across[bx, column]
    return planes


_TO_SKETCH = interpolation(POINTS[0, :, 0])


@kernel("u8[::1](u1[:, ::1], f4[:, :, ::1])")
def sketch_along(rough: Grey, net: Net) -> Words:
    """A probe's sketch, sampled where the net puts the template's."""
    return gather(rough, places(spread_over(net, _TO_SKETCH.copy()).transpose(1, 2, 0)))


@kernel("f4[:, :, ::1](f4[:, :])")
def net_of(warp: Floats) -> Net:
    net = np.empty((BLOCKS, BLOCKS, 2), np.float32)
    for by, bx, axis in np.ndindex(net.shape):
        x, y = np.float64(CENTRES[bx]), np.float64(CENTRES[by])
        net[by, bx, axis] = warp[axis, 0] * x + warp[axis, 1] * y + warp[axis, 2]
    return net


@kernel("f4[:, ::1](f4[:, :, ::1])")
def affine_of(net: Net) -> Floats:
    """The nearest 2 × 3 map from the template's (x, y) to the probe's."""
    warp, knots = np.empty((2, 3), np.float32), net.reshape(BLOCKS**2, 2)
    for axis, term in np.ndindex(warp.shape):
        total = 0.0
        for knot in range(BLOCKS**2):
            total += _TO_AFFINE[term, knot] * knots[knot, axis]
        warp[axis, term] = total
    return warp


def _energy(*terms: tuple[int, int]) -> np.ndarray:
    """The sum of squares of a net's differences, of these orders down and across, as a matrix."""
    steps = [np.kron(*(np.diff(np.eye(BLOCKS), n, axis=0) for n in orders)) for orders in terms]
    return np.asarray(sum(step.T @ step for step in steps))


_BENDING = _energy((2, 0), (0, 2), (1, 1), (1, 1))  # a thin plate's
_STRETCHING = 0.002 * _energy((1, 0), (0, 1))  # settles what no block says anything about


@kernel("f4[:, :, ::1](f4[:, :, ::1], f4[:, ::1], f8)", fastmath=True)
def smoothed(places: Net, weights: Floats, stiffness: float) -> Net:
    """The thin plate that passes closest to the blocks' places, each pulling with its weight.

    Its system is positive and banded, so elimination needs no pivots and stays within the band.
    """
    knots, band = BLOCKS**2, 2 * BLOCKS
    system, moves, net = np.empty((knots, knots)), np.empty((knots, 2)), np.empty_like(places)
    for row, (by, bx) in enumerate(np.ndindex(weights.shape)):
        for column in range(knots):
            system[row, column] = stiffness * _BENDING[row, column] + _STRETCHING[row, column]
        system[row, row] += weights[by, bx]
        for axis in range(2):
            moves[row, axis] = weights[by, bx] * (places[by, bx, axis] - FLAT[by, bx, axis])
    for row in range(knots):
        end = min(row + band + 1, knots)
        for below in range(row + 1, end):
            share = system[row, below] / system[row, row]
            for column in range(below, end):
                system[below, column] -= share * system[row, column]
            for axis in range(2):
                moves[below, axis] -= share * moves[row, axis]
    for row in range(knots - 1, -1, -1):
        by, bx = divmod(row, BLOCKS)
        for axis in range(2):
            for column in range(row + 1, min(row + band + 1, knots)):
                moves[row, axis] -= system[row, column] * moves[column, axis]
            moves[row, axis] /= system[row, row]
            net[by, bx, axis] = FLAT[by, bx, axis] + moves[row, axis]
    return net


def _from_parts() -> Floats:
    along = interpolation(parts.CENTRES[: parts.PARTS, 0])
    at_parts = np.kron(along, along)
    system = at_parts.T @ at_parts + 0.5 * _BENDING + 25 * _STRETCHING
    return np.linalg.solve(system, at_parts.T).astype(np.float32)


_FROM_PARTS = _from_parts()


@kernel("f4[:, :, ::1](u1[:, ::1])", fastmath=True)
def first_net(distances: parts.Distances) -> Net:
    """Through the places that a sketch's parts have found."""
    warp, strays = parts.fit_parts(distances)
    net = net_of(warp)
    for by, bx, axis in np.ndindex(net.shape):
        for part in range(len(strays)):
            net[by, bx, axis] += _FROM_PARTS[by * BLOCKS + bx, part] * strays[part, axis]
    return net
