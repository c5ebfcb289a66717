import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

from device.pipeline.locate.trunk import FIRST_WEIGHT, Kind, Layer, assemble

sides, seeds = st.integers(2, 9).map(lambda half: 2 * half), st.integers(0, 2**32)


def windows(maps, size, stride):
    """Rows × columns × channels × taps, with TFLite's padding: the odd pixel goes at the end."""
    spare = max(size - stride, 0)
    padded = np.pad(maps, [(spare // 2, spare - spare // 2)] * 2 + [(0, 0)])
    found = sliding_window_view(padded, (size, size), (0, 1))[::stride, ::stride]
    return found.reshape(*found.shape[:3], -1)


def plainly(layer, rows, results):
    source, (bias, slope), weights = results[layer.source], rows[:2], rows[FIRST_WEIGHT:]
    taps = windows(source, layer.size, layer.stride)
    match layer.kind:
        case Kind.POOLING:
            return taps.max(axis=3)
        case Kind.MEAN:
            return source.mean(axis=(0, 1), keepdims=True)
        case Kind.DOUBLING:
            return cv2.resize(source, None, fx=2, fy=2)
        case Kind.FULL:
            weights = weights.reshape(layer.size**2, -1, layer.channels)
            total = np.einsum("yxit,tic->yxc", taps, weights) + bias
        case Kind.DEPTHWISE:
            total = np.einsum("yxct,tc->yxc", taps, weights) + bias
    if layer.skip:
        total[..., : results[layer.skip].shape[2]] += results[layer.skip]
    return np.minimum(np.where(total > 0, total, slope * total), layer.ceiling or np.inf)


@given(sides, sides, st.integers(1, 40), st.sampled_from([3, 5]), seeds)
def test_every_kind_of_layer_gives_what_its_definition_does(height, width, channels, size, seed):
    random, more = np.random.default_rng(seed), channels + 9

    def weighted(layer, inputs):
        rows = random.normal(size=(FIRST_WEIGHT + layer.size**2 * inputs, layer.channels))
        return layer, rows / np.sqrt(len(rows))

    bilinear = np.outer([0, 1, 9 / 16, 3 / 16, 3 / 16, 1 / 16], np.ones(more))
    layers = [
        weighted(Layer(Kind.FULL, 0, 0, size, 1, channels, ceiling=6), inputs=2),
        weighted(Layer(Kind.DEPTHWISE, 1, 0, size, 2, channels, 0), inputs=1),
        weighted(Layer(Kind.POOLING, 1, 0, 2, 2, channels, 0), inputs=1),
        weighted(Layer(Kind.FULL, 2, 3, 1, 1, more, 0), inputs=channels),
        (Layer(Kind.DOUBLING, 4, 0, 2, 1, more, 0), bilinear),
        weighted(Layer(Kind.FULL, 5, 1, 1, 1, more, 0), inputs=more),
        weighted(Layer(Kind.MEAN, 6, 0, 1, 1, more, 0), inputs=1),
    ]
    image = random.integers(0, 20, (height, width), np.uint8)
    results = [np.dstack([image, np.ones(image.shape)])]
    for layer, rows in layers:
        results.append(plainly(layer, rows, results))

    outputs = [6, 1, 4, 7]
    for found, number in zip(assemble(layers, outputs)(image[None]), outputs, strict=True):
        wanted = results[number].transpose(2, 0, 1).reshape(found.shape)
        np.testing.assert_allclose(found, wanted, atol=1e-3)
