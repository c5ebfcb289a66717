"""A palm's three mean lines, from the lines of its enrolled images."""

from collections.abc import Sequence

import numpy as np

from device.pipeline.arrays import Floats
from device.pipeline.kernel import kernel
from device.pipeline.lines.curve import POINTS, Lines, in_plane, no_lines, resample
from device.pipeline.lines.elastic import GENTLE_MOVES
from device.pipeline.lines.karcher import karcher_mean
from device.pipeline.lines.srvf import from_srvf, to_srvf

BAND = 3  # traces of one line are evenly spaced, so they need little warping
SAME_CREASE = 2.2  # pixels apart on average, once centred; a trace that took a fork is further
SLIDE = 6  # points by which a crease may have moved along itself from one crop to the next


def mean_lines(samples: Sequence[Lines], as_published: bool = False) -> Lines:
    """Each line's Karcher mean shape, put back at the mean position, length and rotation.

    A line is missing only if every sample lacks it. Traces that disagree with most of the others
    are left out, except as published.
    """
    means = no_lines()
    if len(samples):
        for mean, traces in zip(means, np.stack(samples, axis=1), strict=True):
            traces = traces[np.isfinite(traces).all(axis=(1, 2))]
            if len(traces):
                mean[:] = _mean_line(traces if as_published else _agreeing(traces))
    return means


def _agreeing(traces: Floats) -> Floats:
    """The most central trace, and then those near it: at least half of all."""
    points = in_plane(traces)
    points = points - points.mean(axis=1, keepdims=True)
    apart = np.abs(points[:, None] - points).mean(axis=2)
    typical = np.sort(apart, axis=1)[:, len(traces) // 2]
    centre = typical.argmin()
    order = np.argsort(apart[centre], kind="stable")
    return traces[order[apart[centre, order] <= max(SAME_CREASE, typical[centre])]]


def _mean_line(traces: Floats) -> Floats:
    points = in_plane(traces)
    shape = from_srvf(karcher_mean(np.array([to_srvf(p) for p in points]), GENTLE_MOVES, BAND))
    line = resample(shape.view(np.float32).reshape(-1, 2), POINTS)
    shape = in_plane(line - line.mean(axis=0))
    size = np.abs(np.diff(points)).sum(axis=1).mean()
    placed = points.mean() + size * shape * np.exp(1j * np.angle(np.vdot(shape, points.sum(0))))
    depth = _mean_depth(np.ascontiguousarray(traces[..., 2] - traces[..., 2].mean(1)[:, None]))
    return np.column_stack([placed.real, placed.imag, depth + traces[..., 2].mean()])


@kernel("f4[::1](f4[:, ::1])", fastmath=True)
def _mean_depth(depths: Floats) -> Floats:
    """Average centred depth profiles, each slid to where it best fits the first."""
    slides = np.zeros(len(depths), np.int64)
    for k in range(1, len(depths)):
        best = 0.0
        for slide in range(-SLIDE, SLIDE + 1):
            both = first = other = 1e-9
            for i in range(max(-slide, 0), min(POINTS - slide, POINTS)):
                both += depths[0, i] * depths[k, i + slide]
                first += depths[0, i] ** 2
                other += depths[k, i + slide] ** 2
            if both / np.sqrt(first * other) > best:
                best, slides[k] = both / np.sqrt(first * other), slide
    middle = round(slides.sum() / len(slides))  # the mean curve lies amid the traces
    mean = np.zeros(POINTS, np.float32)
    for k in range(len(depths)):
        for i in range(POINTS):
            mean[i] += depths[k, min(max(i + slides[k] - middle, 0), POINTS - 1)] / len(depths)
    return mean
