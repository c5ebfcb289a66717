"""What a simulated camera is shown over time: scenes by the clock, or a hand from plain images."""

import math
from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from device.capture.sensor import Flicker, View
from device.capture.settings import CameraSettings
from device.capture.stage import Act, Scenes
from device.capture.tone import to_light
from device.outputs.settings import QUARTERS
from device.pipeline.arrays import Floats, Grey
from device.pipeline.frame import to_frame

REFERENCE_EXPOSURE = 2000 * 1.5  # microseconds times gain, at which scenes are given
MAINS_ERROR = 1.0005  # the mains and the sensor keep different time, so the bands creep
KEPT_IMAGES = 200  # of one file's scenes, read before the first begins; later ones are read late

ROOM_LIGHT = 0.02  # on a plain image, as a multiple of the ring's light
SCREEN_SHEEN = 0.004  # what a screen's glass scatters back
TURN_SECONDS = 0.1  # after a flash, a hand takes up the next of its images
PATIENCE_SECONDS = 3.0  # a hand that is neither lit nor answered for this long gives up

# Divides a photograph's light among the ring's quarters, as the relief of a palm would.
Relief = Callable[[Grey], Mapping[str, Floats]]


class Show(Protocol):
    def begin(self, now: float) -> None: ...

    def changes(self, start: float, end: float) -> list[float]:
        """The times between these two at which the view changes."""

    def view(self, time: float, flashed: float) -> View | None:
        """What is in view, or None if the show is over. `flashed` is when the ring was last lit."""

    def answered(self, now: float) -> None:
        """The reader has given its verdict or its advice."""


class SceneShow:
    """Plays scenes by the clock, whatever the reader does."""

    def __init__(
        self, scenes: Scenes, folders: Sequence[Path], settings: CameraSettings, mains_hz: int
    ) -> None:
        """A relative path is taken from the first of `folders` that has it."""
        self._scenes, self._folders = scenes.scenes, folders
        self._flicker = Flicker(2 * (scenes.mains_hz or mains_hz) * MAINS_ERROR, scenes.flicker)
        self._exposure = np.float32(settings.exposure_us * settings.gain / REFERENCE_EXPOSURE)
        self._read = lru_cache(KEPT_IMAGES)(self._read_image)
        self._view_of = lru_cache(2)(self._make_view)
        self._starts = [0.0]
        for index in reversed(range(len(self._scenes))):  # so that the first ones stay in the cache
            if len({image.shape for image in self._images(index)}) > 1:
                raise ValueError(f"the images of scene {index + 1} differ in size")
        self._view_of(0)

    def begin(self, now: float) -> None:
        self._starts = list(accumulate((one.seconds for one in self._scenes), initial=now))

    def changes(self, start: float, end: float) -> list[float]:
        return self._starts[bisect_right(self._starts, start) : bisect_right(self._starts, end)]

    def view(self, time: float, flashed: float) -> View | None:
        index = bisect_right(self._starts, time) - 1
        if index >= len(self._scenes):
            self._read.cache_clear()
            self._view_of.cache_clear()
            return None
        view = self._view_of(index)
        view.since = self._starts[index]
        return view

    def answered(self, now: float) -> None:
        pass

    def _images(self, index: int) -> list[Grey]:
        scene = self._scenes[index]
        paths = [*(getattr(scene.lit, name) for name in QUARTERS), scene.unlit]
        return [self._read(path) for path in paths if path]

    def _read_image(self, path: Path) -> Grey:
        places = (folder / path for folder in self._folders)
        return read_frame(next((place for place in places if place.exists()), path))

    def _make_view(self, index: int) -> View:
        lights = [to_light(image, self._exposure) for image in self._images(index)]
        quarters, unlit = lights[: len(QUARTERS)], next(iter(lights[len(QUARTERS) :]), None)
        return View(quarters, unlit, self._flicker, self._scenes[index].drift)


class HandShow:
    """A person who holds a hand still until the reader answers, and then takes it away."""

    def __init__(self, act: Act, relief: Relief) -> None:
        self._act, self._relief = act, relief
        self._images = [read_frame(path) for path in act.images]
        self._turn, self._turned_at = 0, -math.inf
        self._view = self._make_view(self._images[0])
        self._began, self._answered_at = -math.inf, math.inf

    def begin(self, now: float) -> None:
        self._began = self._turned_at = now

    def changes(self, start: float, end: float) -> list[float]:
        return [self._began] if start < self._began <= end else []

    def view(self, time: float, flashed: float) -> View | None:
        gives_up = max(flashed, self._began) + PATIENCE_SECONDS
        if time >= max(min(self._answered_at, gives_up), self._began + self._act.stay):
            return None
        is_due = self._turned_at < flashed <= time - TURN_SECONDS
        if is_due and len(self._images) > 1 and self._answered_at == math.inf:
            self._turn, self._turned_at = self._turn + 1, time
            self._view = self._make_view(self._images[self._turn % len(self._images)])
        return self._view

    def answered(self, now: float) -> None:
        self._answered_at = min(self._answered_at, now)

    def _make_view(self, image: Grey) -> View:
        if self._act.screen:
            sheen = np.full(image.shape, SCREEN_SHEEN / len(QUARTERS), np.float32)
            return View([sheen] * len(QUARTERS), to_light(image))
        quarters = self._relief(image)
        room = to_light(image, np.float32(ROOM_LIGHT + self._act.daylight))
        return View([quarters[name] for name in QUARTERS], room)


def read_frame(path: Path) -> Grey:
    data = np.fromfile(path, np.uint8)
    image = cv2.imdecode(data, cv2.IMREAD_GRAYSCALE) if data.size else None
    if image is None:
        raise ValueError(f"{path.name!r} is not an image")
    return to_frame(np.asarray(image, np.uint8))
