"""Square-root velocity functions: a curve's shape as a point on the unit sphere.

A curve is a polygon, so its SRVF is constant on each side: one complex number a side, scaled so
that their squared moduli add up to 1. Position and length are gone; rotation is still there.
"""

import numpy as np

from device.pipeline.kernel import kernel
from device.pipeline.lines.curve import Plane


@kernel("c8[::1](c8[::1])", fastmath=True)
def to_srvf(points: Plane) -> Plane:
    q = np.zeros(len(points) - 1, np.complex64)
    total = 0.0
    for i in range(len(q)):
        side = points[i + 1] - points[i]
        size = np.sqrt(side.real**2 + side.imag**2)
        if size > 0:
            q[i] = side * (1 / np.sqrt(size))
            total += size
    if total > 0:
        for i in range(len(q)):
            q[i] *= 1 / np.sqrt(total)
    return q


def from_srvf(q: Plane) -> Plane:
    """The curve of length 1 that starts at the origin."""
    return np.concatenate([[0], np.cumsum(q * np.abs(q))]).astype(np.complex64)


def great_circle(start: Plane, end: Plane, share: float) -> Plane:
    """The point `share` of the way along the sphere's geodesic: the paper's equation 6."""
    turns = np.arccos(np.clip(np.vdot(start, end).real, -1, 1)) / np.pi
    # sin(share × angle) / sin(angle), in a form that holds at angle 0 too
    near, far = (part * np.sinc(part * turns) / np.sinc(turns) for part in (1 - share, share))
    return (near * start + far * end).astype(np.complex64)
