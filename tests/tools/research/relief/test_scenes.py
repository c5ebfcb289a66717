"""The scene maker, and the shipped network on shapes and shading that it was not fitted on."""

import cv2
import numpy as np
import pytest

from device.capture.relief.check import Surface
from device.capture.relief.slopes import CELLS
from device.capture.tone import to_grey, to_light
from device.models.networks import load_locator
from device.models.relief import load_relief_check
from tools.research.datasets import COEP, list_palms
from tools.research.relief.examples import PALMS, PRINTS, make_examples
from tools.research.relief.measure import present, presentations
from tools.research.relief.scenes import make_scene


def test_a_scene_adds_up_to_a_photograph_at_the_level_asked_for(data, tmp_path):
    photo = list_palms(data, COEP)[0].images[0]
    scene = make_scene(photo, "hand", 1, tmp_path, grey=120, room=0.5)
    ring = sum(to_light(cv2.imread(path, cv2.IMREAD_GRAYSCALE)) for path in scene["lit"].values())
    assert np.median(load_locator().locate(to_grey(ring)).pixels) == pytest.approx(120, abs=8)
    room = to_light(cv2.imread(scene["unlit"], cv2.IMREAD_GRAYSCALE))
    assert room.sum() / ring.sum() == pytest.approx(0.5, abs=0.25)

    written = {path: path.stat().st_mtime_ns for path in tmp_path.iterdir()}
    assert make_scene(photo, "hand", 1, tmp_path, grey=120, room=0.5) == scene
    assert {path: path.stat().st_mtime_ns for path in tmp_path.iterdir()} == written


def surfaces(data, kind, shape, count):
    """A few presentations. `make relief` measures the rates."""
    shown = presentations(data, kind, shape, count, 0)
    return [found[-1].surface for one in shown if (found := present(load_relief_check(), one))]


@pytest.mark.parametrize("family", ["lofted", "inflated"])
def test_hands_of_an_unseen_family_pass(data, family):
    found = surfaces(data, "hand", family, 10)
    assert found.count(Surface.SKIN) >= 9
    assert Surface.PAPER not in found


@pytest.mark.parametrize("kind", ["flat", "bent", "folded", "crumpled", "held"])
def test_prints_do_not_pass(data, kind):
    found = surfaces(data, kind, "dents", 3)
    assert Surface.PAPER in found
    assert Surface.SKIN not in found


def test_every_kind_of_example_can_be_rendered(data):
    examples = make_examples(data, [*PALMS, *PRINTS], seed=0)
    assert examples.shape[1:] == (6, CELLS, CELLS)
    assert len(examples) >= len(PALMS | PRINTS) - 2
    assert np.isfinite(examples).all()
