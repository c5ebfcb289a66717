import cv2
import numpy as np

from device.pipeline.locate.pose import corners, upright
from tools.research.locator.label import steady


def skin(seed):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=(300, 300)), (0, 0), 3)
    return (128 + 15 * noise / noise.std()).astype(np.uint8)


POSES = [upright(np.array((150 + x, 150)), np.array((x, 120))) for x in (-4, 0, 4)]


def test_labels_of_one_palm_meet_in_the_middle():
    for pose in steady([skin(0)] * 3, POSES):
        assert np.abs(corners(pose) - corners(POSES[1])).max() < 0.5


def test_an_image_that_does_not_register_keeps_its_label():
    assert np.array_equal(steady([skin(0), skin(0), skin(1)], POSES)[2], POSES[2])
