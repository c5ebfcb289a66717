"""The people of the campaign, and the scenes that show them, their prints and their clothes."""

import itertools
import math
from contextlib import suppress

import cv2
import numpy as np

from device.capture.shows import read_frame
from device.capture.tone import LIGHT_OF_GREY, to_grey
from device.formats.members import show_id
from device.models.load import load_extractor
from device.outputs.settings import QUARTERS
from device.pipeline.match.gallery import Palm
from device.pipeline.retry import RetryError
from tools.research.datasets import COEP, HANDS_11K, list_palms
from tools.research.relief.scenes import FRAME, render

PIXELS_PER_MM, FASTEST_MM = 3.1, 30  # a second
STRANGERS = 4  # every fourth person is one
# These show the person's other hand, which is not enrolled, so no scene is made of them.
MISLABELLED = ("0000012_right/s1_04.jpg", "0000012_right/s1_05.jpg")


class Cast:
    """Whole hands of one half of the people. A member is enrolled from other photographs."""

    def __init__(self, data, fold, most):
        hands = [one for name in (COEP, HANDS_11K) for one in list_palms(data, name)]
        people = {one.person: one for one in hands if one.fold == fold and one.probes}
        chosen = list(people.values())
        np.random.default_rng(0).shuffle(chosen)
        self.palms, self.members, self.strangers = [], [], []
        for index, hand in enumerate(chosen[:most]):
            shown = (path for path in hand.probes[:2] if not str(path).endswith(MISLABELLED))
            probes = [path for path in shown if _template(path)]
            if index % STRANGERS == STRANGERS - 1:
                self.strangers += [(None, path) for path in probes]
            elif templates := tuple(filter(None, map(_template, hand.enrolled))):
                number = len(self.palms)
                self.palms.append(Palm(number, number, templates))
                self.members += [(show_id(number), path) for path in probes]


class Studio:
    """Writes scenes' images into a folder, as PGM files, which are quick to write and to read."""

    def __init__(self, folder, seed, number):
        self.random, self._folder = np.random.default_rng(seed), folder
        self.number, self._numbers = number, itertools.count()  # of the trial, and of its images
        folder.mkdir(parents=True, exist_ok=True)

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def room_light(self):
        """As a multiple of the ring's light: none in a third of the scenes, else up to as much."""
        return float(max(0, self.random.uniform(-0.5, 1)))

    def drift(self):
        speed = self.random.uniform(0, FASTEST_MM) * PIXELS_PER_MM
        angle = self.random.uniform(0, 2 * math.pi)
        return [speed * math.cos(angle), speed * math.sin(angle)]

    def shape(self, photo, kind, grey=155, room=0.0, shirt=None):
        """A hand, a print or a screen; in front of a shirt, if one is given."""
        scene = render(photo, kind, int(self.random.integers(2**31)), grey, room)
        lit, unlit = scene.lit, scene.unlit
        if shirt is not None:
            behind = cv2.blur(np.float32(sum(lit.values()) < 0.06 * LIGHT_OF_GREY[grey]), (3, 3))
            lit = {name: light + behind * shirt / len(QUARTERS) for name, light in lit.items()}
            unlit = unlit + behind * shirt * room
        return {
            "lit": {name: self._write(light) for name, light in lit.items()},
            "unlit": self._write(unlit),
        }

    def shirt(self, grey):
        """The light from a shirt that fills the view: folded cloth, plain, striped or checked."""
        width, height = FRAME
        noise = self.random.normal(0, 1, (6, self.random.integers(8, 30))).astype(np.float32)
        cloth = 1 + 0.2 * cv2.resize(noise, FRAME, interpolation=cv2.INTER_CUBIC)
        for axis in self.random.permutation(2)[: self.random.integers(3)]:
            steps = np.indices((height, width))[axis] / self.random.uniform(3, 12)
            cloth *= 1 + 0.3 * np.tanh(3 * np.sin(steps, dtype=np.float32))
        return cloth.clip(0.1) * LIGHT_OF_GREY[grey]

    def flat(self, light, room=0.0):
        """Something with no relief, such as a shirt or the empty room."""
        lit = dict.fromkeys(QUARTERS, self._write(light / len(QUARTERS)))
        return {"lit": lit, "unlit": self._write(light * np.float32(room))}

    def empty_room(self):
        return self.flat(np.full(FRAME[::-1], 0.002, np.float32), room=0.5)

    def _write(self, light):
        path = self._folder / f"{next(self._numbers)}.pgm"
        cv2.imwrite(str(path), to_grey(np.asarray(light, np.float32)))
        return str(path)


def _template(path):
    with suppress(RetryError):
        return load_extractor().extract(read_frame(path)).template
    return None
