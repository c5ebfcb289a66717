"""Taking frames for the site to enrol. They are never searched for, so they cannot unlock."""

import threading
from collections.abc import Iterable
from queue import SimpleQueue

import cv2

from device.capture.ambient import Spoiled
from device.daemon.access.reading import Extract, examine
from device.pipeline.arrays import Grey
from device.pipeline.extractor import Sample
from device.pipeline.locate.quality import sharpness
from device.pipeline.retry import Reason

TOO_BRIEF = "too quick: hold the hand there until the light turns green"


class Enrolment:
    """Keeps one frame from each presentation, since the frames of one burst are too alike."""

    def __init__(self, count: int) -> None:
        self._count = count
        self.images: list[bytes] = []  # PNG files
        self.unusable: list[Reason | Spoiled] = []
        self.progress: SimpleQueue[dict[str, int | str]] = (
            SimpleQueue()
        )  # one for each presentation
        self.complete = threading.Event()

    def take(self, burst: Iterable[Grey | Spoiled], extract: Extract) -> bool:
        """Keep the sharpest frame. Returns whether any was usable."""
        usable, before = [], len(self.unusable)
        for shot in burst:
            sample = examine(shot, extract)
            if not isinstance(sample, Sample):
                self.unusable.append(sample)
            elif not isinstance(shot, Spoiled):
                usable.append((sharpness(sample.crop), shot))
        if usable and not self.complete.is_set():
            _, frame = max(usable, key=lambda pair: pair[0])
            self.images.append(cv2.imencode(".png", frame)[1].tobytes())
            self.progress.put({"taken": len(self.images)})
            if len(self.images) == self._count:
                self.complete.set()
        elif not usable:
            why = self.unusable[-1].value if self.unusable[before:] else TOO_BRIEF
            self.progress.put({"advice": why})
        return bool(usable)
