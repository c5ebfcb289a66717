"""More palms than the data set has, from Tongji's crops turned and transposed.

A palm turned by a quarter does not match itself, as the search reaches 16 degrees. A person's two
hands are near mirror images, so only one hand of each is also transposed. That gives 2,400 palms;
beyond them, the crops are also shifted round, further than the search reaches.
"""

from itertools import islice, product

import cv2
import numpy as np

from tools.research.datasets import TONGJI, list_palms

SHIFTS = (0, 43, 86)  # pixels, of 128


def views(data):
    """(name, Tongji's palm, function of a crop) for each distinct palm, the real ones first."""
    folders = list_palms(data, TONGJI)
    for down, across in product(SHIFTS, repeat=2):
        for transposed, turns in product((False, True), range(4)):

            def view(crop, transposed=transposed, turns=turns, shift=(down, across)):
                return np.roll(np.rot90(crop.T if transposed else crop, turns), shift, (0, 1))

            for folder in folders[:: 2 if transposed else 1]:
                yield f"{folder.name}-{turns}{'t' * transposed}-{down}-{across}", folder, view


def crops(paths, view):
    return [np.ascontiguousarray(view(cv2.imread(str(p), cv2.IMREAD_GRAYSCALE))) for p in paths]


def palms(data, count, skip=0):
    """(name, its five enrolment crops) for each of `count` distinct palms."""
    for name, folder, view in islice(views(data), skip, skip + count):
        yield name, crops(folder.enrolled, view)


def write_folders(data, folder, count, skip=0):
    """One sub-folder a palm, as `palmgate enroll --from FOLDER --cropped` takes them."""
    for name, images in palms(data, count, skip):
        (own := folder / name).mkdir(parents=True)
        for number, image in enumerate(images):
            cv2.imwrite(str(own / f"{number}.png"), image)
