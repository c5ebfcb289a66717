import cv2
import numpy as np
import pytest

from device.models.networks import load_locator
from device.pipeline.locate.pose import corners
from device.pipeline.locate.refine import STILL
from tools.research.datasets import HANDS_11K, list_palms
from tools.research.locator.examples import finder_example, refiner_example
from tools.research.locator.label import labelled
from tools.research.scenes.cutout import cut_out, read_colour


@pytest.fixture(scope="module")
def hand(data):
    palm = list_palms(data, HANDS_11K)[1]
    cutout = cut_out(read_colour(palm.images[0]))
    return labelled(palm, [cutout], [load_locator().sight(cutout.pixels).pose])[0]


def test_the_refiner_is_taught_what_it_answers(hand):
    random, errors = np.random.default_rng(0), []
    for _ in range(60):
        patch, (taught, _) = refiner_example(hand, random)
        answer, *_ = load_locator().refiner(patch[None])
        if taught[6]:
            one, other = (corners(STILL + each[:6].reshape(2, 3)) for each in (answer, taught))
            errors.append(np.abs(one - other).mean())
    assert np.median(errors) < 0.06  # answering "no correction" errs by about 0.1


def test_the_finder_is_taught_what_it_answers(hand):
    random, agreements = np.random.default_rng(0), []
    for _ in range(40):
        image, (taught,) = finder_example(hand, random)
        votes, _ = load_locator().finder(image[None])
        column, row = cv2.minMaxLoc(votes[0])[3]
        if taught[5]:
            agreements.append(votes[3:5, row, column] @ taught[2:4])
    assert np.median(agreements) > 0.85
