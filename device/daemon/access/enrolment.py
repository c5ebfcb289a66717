"""Taking frames for the site to enrol. They are never searched for, so they cannot unlock."""

import threading
from collections.abc import Sequence
from queue import SimpleQueue

import cv2

from device.capture.ambient import Spoiled
from device.capture.photographs import PalmFlash
from device.capture.relief.check import Surface
from device.daemon.access.reading import MOST_RELIEF_FLASHES, Shot, SkinTest
from device.pipeline.arrays import Grey
from device.pipeline.locate.quality import sharpness
from device.pipeline.retry import Reason

TOO_BRIEF = "too quick: hold the hand there until the light turns green"
PRINT = "this has no relief, like a print: show a real hand"
CHOICES = 2  # photographs of each presentation: at the first, the hand may still be arriving


class Enrolment:
    """Keeps one image from each presentation, since those of one presentation are too alike."""

    def __init__(self, count: int) -> None:
        self._count = count
        self.images: list[bytes] = []  # PNG files
        self.advice: list[str] = []
        self.progress: SimpleQueue[dict[str, int | str]] = SimpleQueue()
        self.complete = threading.Event()

    def keep(self, photograph: Grey) -> None:
        if not self.complete.is_set():
            self.images.append(cv2.imencode(".png", photograph)[1].tobytes())
            self.progress.put({"taken": len(self.images)})
            if len(self.images) == self._count:
                self.complete.set()

    def advise(self, advice: str) -> None:
        self.advice.append(advice)
        self.progress.put({"advice": advice})


class Showing:
    """One presentation during an enrolment. It keeps only photographs whose relief was skin's."""

    def __init__(self, enrolment: Enrolment, skin: SkinTest) -> None:
        self.enrolment, self.skin = enrolment, skin
        self.unusable: list[Reason | Spoiled] = []
        self._choices: list[tuple[float, Grey]] = []
        self._flashes = 0

    def take(self, flash: PalmFlash, shots: Sequence[Shot]) -> None:
        best = shots[-1]  # the one made from the most frames
        self.skin.judge(flash, best.sample.crop)
        self._flashes += 1
        if self.skin.surface is Surface.SKIN and best.photograph is not None:
            self._choices.append((sharpness(best.sample.crop), best.photograph))

    @property
    def is_print(self) -> bool:
        return self.skin.surface is Surface.PAPER

    @property
    def doubtful(self) -> bool:
        return bool(self._flashes) and not (self._choices or self.is_print)

    @property
    def settled(self) -> bool:
        enough = len(self._choices) >= CHOICES or self._flashes >= MOST_RELIEF_FLASHES
        return enough or self.is_print

    @property
    def sharpest(self) -> Grey | None:
        return max(self._choices, key=lambda choice: choice[0], default=(0, None))[1]
