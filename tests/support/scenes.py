"""Small scenes for tests: an image as a live hand, as a flat print, or as cloth."""

import itertools

import cv2
import numpy as np

from device.capture.relief.standin import with_relief
from device.capture.tone import LIGHT_OF_GREY, to_grey, to_light
from device.outputs.settings import QUARTERS


class SceneMaker:
    """Each method returns a scene without its `seconds`."""

    def __init__(self, folder):
        self._folder, self._numbers = folder, itertools.count()
        folder.mkdir(exist_ok=True)

    def hand(self, image, corners=None, *, grey=None, room=0.0):
        """`corners` are those of the palm's crop, unless the image is a crop already."""
        light = _at_level(image, corners, grey)
        return self.of(with_relief(light, corners), light * room)

    def flat(self, image, *, grey=None, room=0.0):
        light = _at_level(image, None, grey)
        return self.of(dict.fromkeys(QUARTERS, light / len(QUARTERS)), light * room)

    def shirt(self, shape, grey, room=0.0):
        folds = np.random.default_rng(grey).normal(grey, 0.1 * grey, (5, 20))
        cloth = cv2.resize(folds, shape[::-1], interpolation=cv2.INTER_CUBIC)
        return self.flat(cloth.astype(np.uint8), room=room)

    def of(self, quarters, unlit):
        lit = {name: self._write(light) for name, light in quarters.items()}
        return {"lit": lit, "unlit": self._write(unlit)}

    def _write(self, light):
        path = self._folder / f"{next(self._numbers)}.pgm"
        cv2.imwrite(str(path), to_grey(np.asarray(light, np.float32)))
        return str(path)


def lasting(scene, seconds, drift=(0, 0)):
    return scene | {"seconds": seconds, "drift": drift}


def most_flashes_in_a_second(light):
    """A flash is a rise of the ring's total light, and the fall after it."""
    steps = [
        now.time for last, now in itertools.pairwise(light.history) if len(now.lit) != len(last.lit)
    ]
    return max(sum(at <= other <= at + 1 for other in steps) for at in steps) / 2


def _at_level(image, corners, grey):
    if grey is None:
        return to_light(image)
    palm = image
    if corners is not None:
        x, y = corners.mean(axis=0).astype(int)
        palm = image[y - 40 : y + 40, x - 40 : x + 40]
    return to_light(image, LIGHT_OF_GREY[grey] / np.median(to_light(palm)))
