"""How often enrolment sees a second palm: in real photographs of one hand, and in pasted pairs.

Run it as `make bench-two_palms`.
"""

import random
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np

from device.models.networks import load_locator
from device.pipeline.frame import to_frame
from device.pipeline.retry import RetryError
from tools.common.images import list_images, read_image

SETS = ("coep-hands", "11k-hands", "tongji-hands")


def paste(one, other, way):
    """Side by side: as they are, the second smaller, both turned, or close and mirrored."""
    other = cv2.resize(other, one.shape[::-1], interpolation=cv2.INTER_AREA)
    margin = one.shape[1] // 8
    one, other = [
        (one, other),
        (one, cv2.resize(other, None, None, 0.6, 0.6, cv2.INTER_AREA)),
        (np.rot90(one), np.rot90(other)),
        (one[:, margin:-margin], np.fliplr(other[:, margin:-margin])),
    ][way % 4]
    room = len(one) - len(other)
    other = np.pad(other, ((room // 2, room - room // 2), (0, 0)), "edge")
    return to_frame(np.hstack([one, other]))


def sees_two(frame):
    """None if it finds no palm at all."""
    with suppress(RetryError):
        return load_locator().sees_another(frame, load_locator().locate(frame))


def measure(folder, count):
    """The answers for `count` single hands, and for half as many pairs."""
    choose, files = random.Random(0), list_images(folder)
    hands = [to_frame(read_image(path)) for path in choose.sample(files, min(count, len(files)))]
    pairs = (paste(*choose.sample(hands, 2), way) for way in range(count // 2))
    return Counter(map(sees_two, hands)), Counter(map(sees_two, pairs))


if __name__ == "__main__":
    for name in SETS:
        for what, seen in zip(
            ("one hand", "two"), measure(Path(sys.argv[1]) / name, 200), strict=True
        ):
            print(f"{name}, {what}: two in {seen[True]} of {seen.total()}, none in {seen[None]}")
