import numpy as np
import pytest

from device.models.load import load_extractor
from device.pipeline.lines.elastic import elastic_distance
from device.pipeline.texture.fractal import fractal_grid
from tests.campaigns.benchmarks import baseline
from tools.demo.hands import Hand


def test_the_baseline_computes_what_the_products_kernels_do():
    crop = load_extractor().crop(Hand(1).show())
    expected = fractal_grid(crop, as_published=True).ravel()
    assert baseline.fractal(crop) == pytest.approx(expected, abs=1e-4)

    search, lines = baseline.PUBLISHED, baseline.lines(crop)
    assert [len(line) > 40 for line in lines] == [True] * 3
    shapes = np.array([baseline.srvf(line, search.points) for line in lines])
    curves = np.c_[np.zeros(3), (shapes * abs(shapes)).cumsum(1)].astype(np.complex64)
    expected = [elastic_distance(curves[0], curve) for curve in curves]
    assert baseline.elastic(shapes[0], shapes, search.moves) == pytest.approx(expected, abs=0.02)
