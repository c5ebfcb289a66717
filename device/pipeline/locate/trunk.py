"""Runs the trunks of the locator's networks, which are most of a frame's arithmetic.

onnxruntime has a quick layout for such networks only on x86, and needs four steps for each of the
finder's layers. Here a layer is one pass, with the same vectors on any processor.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from device.pipeline.arrays import Floats, Grey, Indices
from device.pipeline.kernel import kernel
from device.pipeline.lanes import LANES, aligned, each, greater, lesser, load, prefetch, store

GROUP = 6  # pixels that are worked on at once: their sums fill the registers of AVX2 and of NEON
BIAS, SLOPE, FIRST_WEIGHT = range(3)  # rows of a block of weights

Maps = Floats  # a row of channels for each pixel, and a last row of zeros for what lies outside
Reads = NDArray[np.uint32]  # groups × taps × GROUP: the row of the source that each tap reads
Shape = tuple[int, ...]


class Kind(IntEnum):
    FULL = 0  # a convolution
    DEPTHWISE = 1
    DOUBLING = 2  # depthwise, at twice the size, over each pixel's four nearest: nearest first
    POOLING = 3  # the greatest in each window
    MEAN = 4  # of each channel


class Layer(NamedTuple):
    """A convolution gives weights · source + bias + skip. Below 0, that is times the slope."""

    kind: int
    source: int  # n is the result of the nth layer. 0 is the image, with a last channel of ones.
    skip: int  # 0 if there is none. It may have fewer channels.
    size: int  # of the window
    stride: int
    channels: int
    ceiling: int  # 0 if there is none
    first: int = 0  # of its weights, which are in blocks of LANES channels
    rows: int = 0  # of a block: the bias, the slope, and one for each input of each tap


@dataclass(eq=False)
class Trunk:
    """Called with an image, it gives the results of some of its layers, each channel by channel."""

    layers: Indices  # a `Layer` in each row
    weights: Floats
    outputs: Indices  # layers, counted from 1

    def __post_init__(self) -> None:
        """A vector of weights that straddles two of the cache's lines takes longer to load."""
        weights, self.weights = self.weights, aligned(self.weights.nbytes).view(np.float32)
        self.weights[:] = weights

    def __call__(self, image: Grey) -> list[Floats]:
        steps, reads, places = _plan(self, image.shape[1:])
        found = np.empty(max(place.stop for place, _ in places), np.float32)
        _run(np.ascontiguousarray(image), self.layers, self.weights, steps, reads, found)
        return [found[place].reshape(shape) for place, shape in places]


def assemble(layers: Sequence[tuple[Layer, Floats]], outputs: Sequence[int]) -> Trunk:
    """Each layer comes with its weights, as rows × channels."""
    placed, weights = [], np.empty(0, np.float32)
    for layer, rows in layers:
        placed.append(layer._replace(first=len(weights), rows=len(rows)))
        blocks = np.pad(rows, ((0, 0), (0, -layer.channels % LANES))).reshape(len(rows), -1, LANES)
        weights = np.concatenate([weights, blocks.transpose(1, 0, 2).ravel()], dtype=np.float32)
    return Trunk(np.array(placed), weights, np.array(outputs))


class _Step(NamedTuple):
    """What a layer does with an image of some shape."""

    pixels: int
    first_read: int
    last_use: int  # the last layer that reads its result
    place: int  # among the outputs, or -1


_LAST_USE = _Step._fields.index("last_use")


@lru_cache(maxsize=16)
def _plan(trunk: Trunk, shape: Shape) -> tuple[Indices, Reads, Sequence[tuple[slice, Shape]]]:
    """The steps, all their reads end to end, and each output's place and shape."""
    layers, shapes = dict(enumerate(map(Layer._make, trunk.layers.tolist()), 1)), [shape]
    last_use = {read: at for at, one in layers.items() for read in (one.source, one.skip)}
    tables: list[Reads] = []

    @cache
    def share(kind: int, size: int, stride: int, source: Shape) -> tuple[int, Shape]:
        down, across = (_along(kind, size, stride, length) for length in source)
        reads, result = _reads(down, across, *source)
        tables.append(reads.ravel())
        return sum(map(len, tables[:-1])), result

    steps, places, filled = [], {}, 0
    for at, layer in layers.items():
        first_read, shape = share(layer.kind, layer.size, layer.stride, shapes[layer.source])
        shapes.append(shape)
        pixels, wanted = math.prod(shape), at in trunk.outputs
        steps.append(_Step(pixels, first_read, last_use.get(at, at), filled if wanted else -1))
        if wanted:
            place = slice(filled, filled := filled + layer.channels * pixels)
            places[at] = place, (layer.channels, *shape) if pixels > 1 else (layer.channels,)
    return np.array(steps), np.concatenate(tables), [places[at] for at in trunk.outputs]


def _along(kind: int, size: int, stride: int, length: int) -> Indices:
    """For each of the result's places along one axis, the source's. It pads as TFLite does."""
    if kind == Kind.DOUBLING:
        places = np.arange(2 * length)
        return np.c_[places // 2, places // 2 + 2 * (places % 2) - 1].clip(0, length - 1)
    firsts = np.arange(0, length, length if kind == Kind.MEAN else stride)
    return firsts[:, None] + np.arange(size) - max(size - stride, 0) // 2


def _reads(down: Indices, across: Indices, height: int, width: int) -> tuple[Reads, Shape]:
    y, x, taps = down[:, None, :, None], across[None, :, None, :], down.shape[1] ** 2
    inside = (y >= 0) & (y < height) & (x >= 0) & (x < width)
    rows = np.where(inside, y * width + x, height * width).reshape(-1, taps)
    groups = np.pad(rows, ((0, -len(rows) % GROUP), (0, 0))).reshape(-1, GROUP, taps)
    return groups.transpose(0, 2, 1).astype(np.uint32), (len(down), len(across))


@register_jitable
def _pool(source: Maps, reads: Reads, result: Maps) -> None:
    channels = source.shape[1]
    for pixel in range(len(result) - 1):
        for first in range(0, channels, LANES):
            best = each(-np.inf)
            for row in reads[pixel // GROUP, :, pixel % GROUP]:
                best = greater(best, load(source, row * channels + first))
            store(result, pixel * channels + first, best)


@register_jitable
def _average(source: Maps, result: Maps) -> None:
    for first in range(0, source.shape[1], LANES):
        total = each(0.0)
        for pixel in range(len(source)):
            total = total + load(source, pixel * source.shape[1] + first)
        store(result, first, total / each(len(source) - 1.0))


@register_jitable
def _six(rows: np.ndarray, at: int) -> tuple[int, ...]:
    return rows[at, 0], rows[at, 1], rows[at, 2], rows[at, 3], rows[at, 4], rows[at, 5]


@register_jitable
def _convolve(
    layer: Layer, weights: Floats, source: Maps, reads: Reads, skip: Maps, result: Maps
) -> None:
    taps, flat, channels = reads.shape[1], source.reshape(-1), result.shape[1]
    inputs, starts = (layer.rows - FIRST_WEIGHT) // taps, np.empty((taps, GROUP), np.uint64)
    ceiling, skipped = each(layer.ceiling or np.inf), skip.shape[1] if layer.skip else 0
    # Weights come from memory, so the next layers' are fetched meanwhile, half as many again as
    # this layer has. On a large map there are few weights, and the pace rounds down to none.
    ahead, pace = layer.first + channels * layer.rows, 3 * LANES // 2 // len(reads)
    for group in range(len(reads)):
        for tap in range(taps):
            for pixel in range(GROUP):
                starts[tap, pixel] = reads[group, tap, pixel] * source.shape[1]
        for first in range(0, channels, LANES):
            block = layer.first + first * layer.rows
            a = b = c = d = e = f = load(weights, block + BIAS * LANES)
            at = block + FIRST_WEIGHT * LANES
            if layer.kind == Kind.FULL:
                for tap in range(taps):
                    p, q, r, s, t, u = _six(starts, tap)
                    for k in range(np.uint64(inputs)):
                        if pace:
                            prefetch(weights, ahead := ahead + pace)
                        weight, at = load(weights, at), at + LANES
                        a, b = a + weight * each(flat[p + k]), b + weight * each(flat[q + k])
                        c, d = c + weight * each(flat[r + k]), d + weight * each(flat[s + k])
                        e, f = e + weight * each(flat[t + k]), f + weight * each(flat[u + k])
            else:
                own = np.uint64(first)
                for tap in range(taps):
                    p, q, r, s, t, u = _six(starts, tap)
                    weight, at = load(weights, at), at + LANES
                    a, b = a + weight * load(flat, p + own), b + weight * load(flat, q + own)
                    c, d = c + weight * load(flat, r + own), d + weight * load(flat, s + own)
                    e, f = e + weight * load(flat, t + own), f + weight * load(flat, u + own)
            slope, pixel = load(weights, block + SLOPE * LANES), group * GROUP
            for total in a, b, c, d, e, f:
                if pixel < len(result) - 1:
                    if first < skipped:
                        total = total + load(skip, pixel * skipped + first)
                    total = greater(total, each(0.0)) + slope * lesser(total, each(0.0))
                    store(result, pixel * channels + first, lesser(total, ceiling))
                pixel += 1


@kernel("void(u1[:, :, ::1], i8[:, ::1], f4[::1], i8[:, ::1], u4[::1], f4[::1])")
def _run(
    image: Grey, layers: Indices, weights: Floats, steps: Indices, reads: Reads, found: Floats
) -> None:
    planes, nothing = image.reshape(len(image), -1), np.empty((0, 0), np.float32)
    first = np.zeros((planes.shape[1] + 1, len(planes) + 1), np.float32)
    results = [first]
    for pixel in range(planes.shape[1]):
        for plane in range(len(planes)):
            first[pixel, plane] = planes[plane, pixel]
        first[pixel, len(planes)] = 1
    for at in range(len(layers)):
        kind, source, skip, size, stride, channels, ceiling, first_weight, rows = layers[at]
        layer = Layer(kind, source, skip, size, stride, channels, ceiling, first_weight, rows)
        pixels, first_read, _, place = steps[at]
        groups, taps = -(-pixels // GROUP), size * size
        own = reads[first_read : first_read + groups * taps * GROUP].reshape(groups, taps, GROUP)
        result = np.empty((pixels + 1, -(-channels // LANES) * LANES), np.float32)
        result[pixels] = 0
        if kind == Kind.POOLING:
            _pool(results[source], own, result)
        elif kind == Kind.MEAN:
            _average(results[source], result)
        else:
            _convolve(layer, weights, results[source], own, results[skip], result)
        results.append(result)
        for read in source, skip:  # the next layer then reuses memory that is still in the cache
            if read and steps[read - 1, _LAST_USE] == at + 1:
                results[read] = nothing
        for channel in range(channels if place >= 0 else 0):
            for pixel in range(pixels):
                found[place + channel * pixels + pixel] = result[pixel, channel]
