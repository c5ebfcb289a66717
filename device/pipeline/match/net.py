"""A net says where the centre of each of a template's 7 × 7 blocks lies in the probe.

Between the centres it is interpolated, so it is a dense warp that can follow skin.
"""

import cv2
import numpy as np

from device.pipeline.arrays import Floats, Grey, Words
from device.pipeline.kernel import kernel
from device.pipeline.shortlist import parts
from device.pipeline.shortlist.sketch import POINTS, sketch_at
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


def spread_over(net: Net, weights: Floats) -> Floats:
    """The planes of x and of y at a square grid of places, whose `interpolation` is given."""
    return np.asarray(weights @ np.ascontiguousarray(net.transpose(2, 0, 1)) @ weights.T)


_TO_SKETCH = interpolation(POINTS[0, :, 0])


def sketch_along(rough: Grey, net: Net) -> Words:
    """A probe's sketch, sampled where the net puts the template's."""
    return sketch_at(rough, spread_over(net, _TO_SKETCH).transpose(1, 2, 0))


@kernel("f4[:, :, ::1](f4[:, :])")
def net_of(warp: Floats) -> Net:
    net = np.empty((BLOCKS, BLOCKS, 2), np.float32)
    for by, bx, axis in np.ndindex(net.shape):
        x, y = np.float64(CENTRES[bx]), np.float64(CENTRES[by])
        net[by, bx, axis] = warp[axis, 0] * x + warp[axis, 1] * y + warp[axis, 2]
    return net


def affine_of(net: Net) -> Floats:
    """The nearest 2 × 3 map from the template's (x, y) to the probe's."""
    return (_TO_AFFINE @ net.reshape(-1, 2)).T.astype(np.float32)


def _energy(*terms: tuple[int, int]) -> np.ndarray:
    """The sum of squares of a net's differences, of these orders down and across, as a matrix."""
    steps = [np.kron(*(np.diff(np.eye(BLOCKS), n, axis=0) for n in orders)) for orders in terms]
    return np.asarray(sum(step.T @ step for step in steps))


_BENDING = _energy((2, 0), (0, 2), (1, 1), (1, 1))  # a thin plate's
_STRETCHING = 0.002 * _energy((1, 0), (0, 1))  # settles what no block says anything about


def smoothed(places: Net, weights: np.ndarray, stiffness: float) -> Net:
    """The thin plate that passes closest to the blocks' places, each pulling with its weight."""
    pull = weights.reshape(-1, 1).astype(np.float64)
    system = stiffness * _BENDING + _STRETCHING
    system.flat[:: BLOCKS**2 + 1] += pull[:, 0]
    _, moved = cv2.solve(system, pull * (places - FLAT).reshape(-1, 2), flags=cv2.DECOMP_CHOLESKY)
    return np.asarray(FLAT + moved.reshape(FLAT.shape), np.float32)


def _from_parts() -> Floats:
    along = interpolation(parts.CENTRES[: parts.PARTS, 0])
    at_parts = np.kron(along, along)
    system = at_parts.T @ at_parts + 0.5 * _BENDING + 25 * _STRETCHING
    return np.linalg.solve(system, at_parts.T).astype(np.float32)


_FROM_PARTS = _from_parts()


def first_net(distances: parts.Distances) -> Net:
    """Through the places that a sketch's parts have found."""
    warp, strays = parts.fit_parts(distances)
    return net_of(warp) + (_FROM_PARTS @ strays).reshape(FLAT.shape)
