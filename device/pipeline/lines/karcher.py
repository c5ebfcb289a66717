"""The Karcher mean: the shape with the least summed squared elastic distance to some others."""

import numpy as np

from device.pipeline.kernel import kernel
from device.pipeline.lines.curve import Plane
from device.pipeline.lines.elastic import align, inner

ROUNDS = 10
SETTLED = 0.005  # radians; two traces of one line are some twenty times as far apart


@kernel("c8[::1](c8[:, ::1], i8, i8)", fastmath=True)
def karcher_mean(shapes: Plane, moves: int, band: int) -> Plane:
    """The paper's algorithm 2 on rows of SRVFs, with step 1/n, starting from the first row."""
    count, sides = shapes.shape
    mean = shapes[0].copy()
    for _ in range(ROUNDS):
        pull = np.zeros(sides, np.complex64)
        for k in range(count):
            _, fitted = align(mean, shapes[k], moves, band)
            cosine = min(inner(mean, fitted).real, 1.0)
            angle = np.arccos(cosine)
            stretch = angle / np.sin(angle) if angle > 1e-6 else 1.0
            for i in range(sides):
                pull[i] += (fitted[i] - cosine * mean[i]) * (stretch / count)
        way = np.sqrt(inner(pull, pull).real)
        if way > 1e-6:
            for i in range(sides):
                mean[i] = np.cos(way) * mean[i] + np.sin(way) / way * pull[i]
        if way < SETTLED:
            break
    return mean
