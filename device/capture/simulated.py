"""A camera that plays scenes and images, with a real sensor's timing.

Frames follow a clock of their own, are exposed row by row, and arrive one frame after their last
row. A frame is drawn only if it is asked for, from the record of when the light was switched.
"""

import logging
import math
import random
from collections import deque
from collections.abc import Iterable
from pathlib import Path

from device.capture.camera import CameraError, Frame
from device.capture.light import DIM, RingLight, Switching
from device.capture.sensor import Power, Sensor, Stretch, View
from device.capture.settings import CameraSettings
from device.capture.shows import HandShow, Relief, SceneShow, Show
from device.capture.stage import Act, Stage, read_presentation
from device.outputs.clock import REAL_TIME, Clock
from device.outputs.settings import QUARTERS
from device.pipeline.arrays import Grey

log = logging.getLogger(__name__)

SHARPEST = CameraSettings().lens_position
BLUR = 0.6  # pixels, for each unit that the lens is away from there
# Between two files the room is empty for so long, and for so many of the frames that are asked for.
EMPTY_SECONDS, EMPTY_FRAMES = 0.3, 4


class SimulatedCamera:
    """Shows what is in `play`, each an image, a folder or a JSON file, then whatever is staged."""

    def __init__(
        self,
        light: RingLight,
        folder: Path,
        relief: Relief,
        play: Iterable[Path] = (),
        clock: Clock = REAL_TIME,
        settings: CameraSettings | None = None,
        seed: int | None = None,
    ) -> None:
        self._light, self._relief, self._clock = light, relief, clock
        self._settings = settings or CameraSettings()
        self._sensor, self._random = Sensor(self._settings, seed), random.Random(seed)
        self.stage = Stage(folder)
        # For each quarter's switch, the power that it gives to each quarter. Tests can miswire it.
        self.wiring = {name: {name: 1.0} for name in QUARTERS}
        self.dim = DIM
        self._play = deque(play)
        self._opened_at: float | None = None
        self._show: Show | None = None
        self.began = math.inf  # when the latest show did
        self._empty_since, self._empty_frames = math.inf, 0
        self._last: Grey | None = None

    @property
    def finished(self) -> bool:
        """Whether all there was to show has come and gone."""
        return self._is_free() and not self._play and not self.stage.waiting()

    @property
    def showing(self) -> bool:
        return self._show is not None

    def open(self) -> None:
        self._check_present(self.stage.fault())
        self._opened_at = self._clock.monotonic()

    def focus(self, position: float) -> bool:
        self._sensor.blur = BLUR * abs(position - SHARPEST)
        return True

    def close(self) -> None:
        self._opened_at = None

    def answered(self) -> None:
        """Tell the simulated person that the reader has answered."""
        if self._show:
            self._show.answered(self._clock.monotonic())

    def capture(self, after: float | None = None) -> Frame:
        if self._opened_at is None:
            raise CameraError("the camera is not open")
        settings, fault = self._settings, self.stage.fault()
        self._check_present(fault)
        if fault == "hang":
            self._clock.sleep(settings.timeout_seconds)
            raise CameraError(f"the camera gave no frame in {settings.timeout_seconds:g} s")
        since = max((self._clock.monotonic() if after is None else after) - self._opened_at, 0)
        number = math.floor(since / settings.frame_seconds + 1e-6) + 1
        start = self._opened_at + number * settings.frame_seconds
        end = start + settings.exposing_seconds
        if self._is_free():
            self._begin_next()
        self._sleep_until(end)
        if fault != "repeat" or self._last is None:
            self._last = self._sensor.expose(start, self._stretches(start, end))
        self._sleep_until(end + settings.frame_seconds)
        return Frame(self._last, start)

    def _check_present(self, fault: str) -> None:
        if fault == "vanish":
            raise CameraError("no camera found")

    def _sleep_until(self, time: float) -> None:
        self._clock.sleep(max(0.0, time - self._clock.monotonic()))

    def _is_free(self) -> bool:
        long_enough = self._clock.monotonic() - self._empty_since >= EMPTY_SECONDS
        return self._show is None and long_enough and self._empty_frames >= EMPTY_FRAMES

    def _begin_next(self) -> None:
        """Read the next file, and only then take it from the queue, at which moment it begins."""
        is_staged = not self._play
        if not (waiting := self._play or self.stage.waiting()):
            return
        path = waiting[0]
        try:
            self._show = self._load(path)
        except (OSError, ValueError) as error:
            log.error("cannot show %r: %s", str(path), error)
        if not is_staged:
            self._play.popleft()
        elif path.exists() or path.is_symlink():
            self.stage.take(path)
        if self._show:
            self.began = self._clock.monotonic()
            self._show.begin(self.began)

    def _load(self, path: Path) -> Show:
        presentation = read_presentation(path)
        if isinstance(presentation, Act):
            return HandShow(presentation, self._relief)
        # By the time a late scene is read, a staged folder has moved.
        folders = path, path.parent, self.stage.folder / "shown" / path.name, self.stage.folder
        return SceneShow(presentation, folders, self._settings, self._random.choice((50, 60)))

    def _stretches(self, start: float, end: float) -> list[Stretch]:
        history = list(self._light.history)
        switched = [one.time for one in history if start < one.time < end]
        changed = self._show.changes(start, end) if self._show else []
        stretches = []
        for time in sorted({start, *switched, *changed}):
            light, flashed = _light_at(history, time)
            stretches.append(Stretch(time, self._view(time, flashed), self._power(light)))
        if self._show is None:
            self._empty_since = min(self._empty_since, start)
            self._empty_frames += 1
        return stretches

    def _view(self, time: float, flashed: float) -> View | None:
        if self._show is None or time < self.began:
            return None
        if (view := self._show.view(time, flashed)) is None:
            self._show, self._empty_since, self._empty_frames = None, time, 0
        return view

    def _power(self, light: Switching) -> Power:
        power = dict.fromkeys(QUARTERS, self.dim * light.dim)
        for switch in light.lit:
            for name, share in self.wiring[switch].items():
                power[name] = max(power[name], share)
        return tuple(power.values())


def _light_at(history: list[Switching], time: float) -> tuple[Switching, float]:
    """The light at that time, and when any quarter was last lit before it."""
    found, ended = None, time
    for switching in reversed(history):
        if switching.time <= time:
            found = found or switching
            if switching.lit:
                return found, ended
            ended = switching.time
    return found or history[0], -math.inf
