"""A simulated sensor: a rolling shutter, flickering room light, defocus and noise."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

import cv2
import numpy as np

from device.capture.settings import CameraSettings
from device.capture.tone import to_grey
from device.pipeline.arrays import Floats, Grey

NOISE = 1.0  # grey levels. Through the sRGB curve, shot noise is about the same at every level.
EMPTY_ROOM = 4  # grey level
KEPT_LIGHTS = 6  # of a view: the dim light and those of one flash

Power = tuple[float, ...]  # of each quarter of the ring, where 1 is full power


@dataclass(frozen=True)
class Flicker:
    hertz: float = 0.0
    depth: float = 0.0  # the swing to either side, over the mean


@dataclass(eq=False)
class View:
    """What is before the lens, as amounts of light."""

    quarters: Sequence[Floats]  # what each adds at full power
    unlit: Floats | None = None
    flicker: Flicker = Flicker()
    drift: tuple[float, float] = (0.0, 0.0)  # pixels a second
    since: float = 0.0  # when it was in the place that the images show
    _ring_light: dict[Power, Floats] = field(default_factory=dict)
    _greys: dict[Power, Grey] = field(default_factory=dict)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.quarters[0].shape

    def under(self, power: Power, row_times: np.ndarray) -> Grey:
        """The view at each row's own time, before the noise."""
        across, down = self.drift
        if self.unlit is not None and self.flicker.depth:
            # The bands belong to the sensor's rows, so they are shifted against the drift.
            shift = down * (row_times[len(row_times) // 2] - self.since)
            times = row_times + shift * (row_times[-1] - row_times[0]) / len(row_times)
            swing = 1 + self.flicker.depth * np.sin(2 * math.pi * self.flicker.hertz * times)
            grey = to_grey(self.unlit * swing[:, None].astype(np.float32) + self._of_ring(power))
        elif (grey := self._greys.get(power)) is None:  # type: ignore[assignment]
            room = 0 if self.unlit is None else self.unlit
            grey = self._greys[power] = to_grey(self._of_ring(power) + room)
        if not (across or down):
            return grey
        elapsed = row_times[0] - self.since
        per_row = (row_times[-1] - row_times[0]) / len(row_times)
        to_image = np.array(
            [[1, -across * per_row, -across * elapsed], [0, 1 - down * per_row, -down * elapsed]]
        )
        how = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
        moved = cv2.warpAffine(grey, to_image, grey.shape[::-1], None, how, cv2.BORDER_REPLICATE)
        return np.asarray(moved, np.uint8)

    def _of_ring(self, power: Power) -> Floats:
        if power not in self._ring_light:
            if len(self._ring_light) >= KEPT_LIGHTS:
                self._ring_light.clear()
            light = np.zeros(self.shape, np.float32)
            for share, quarter in zip(power, self.quarters, strict=True):
                cv2.scaleAdd(quarter, share, light, light)
            self._ring_light[power] = light
        return self._ring_light[power]


@dataclass(frozen=True)
class Stretch:
    """From this time until the next stretch, the view and the ring's light do not change."""

    since: float
    view: View | None  # None for the empty room
    power: Power


class Sensor:
    def __init__(self, settings: CameraSettings, seed: int | None) -> None:
        self._settings, self._random = settings, np.random.default_rng(seed)
        self.blur = 0.0  # pixels

    def expose(self, start: float, stretches: Sequence[Stretch]) -> Grey:
        """Take the frame that begins at `start`. Each row shows the middle of its own exposure."""
        settings = self._settings
        views = [stretch.view for stretch in stretches if stretch.view]
        if not views:
            return self._noise((settings.height, settings.width), EMPTY_ROOM)
        height, width = shape = views[-1].shape
        first = start + settings.exposure_us / 2e6
        row_times = first + np.arange(height) * (settings.readout_us / 1e6 / height)
        frame = np.empty(shape, np.uint8)
        for stretch, rows in _rows_of(stretches, row_times):
            if stretch.view is None:
                frame[rows] = EMPTY_ROOM
                continue
            grey = stretch.view.under(stretch.power, _resampled(row_times, stretch.view.shape[0]))
            frame[rows] = (grey if grey.shape == shape else cv2.resize(grey, (width, height)))[rows]
        if self.blur:
            frame = np.asarray(cv2.GaussianBlur(frame, (0, 0), self.blur), np.uint8)
        noise = self._noise(shape, _NOISE_LEVEL)
        return np.asarray(cv2.addWeighted(frame, 1, noise, 1, -_NOISE_LEVEL), np.uint8)

    def _noise(self, shape: tuple[int, ...], level: int) -> Grey:
        """Each frame takes a random part of one long run of noise, which is far cheaper."""
        size = math.prod(shape)
        run = _noise_run(level, max(1 << 21, 2 * size))
        start = self._random.integers(run.size - size)
        return run[start : start + size].reshape(shape)


_NOISE_LEVEL = 128


@cache
def _noise_run(level: int, length: int) -> Grey:
    noise = np.random.default_rng(level).standard_normal(length, np.float32)
    run: Grey = np.clip(np.rint(level + NOISE * noise), 0, 255).astype(np.uint8)
    run.flags.writeable = False
    return run


def _rows_of(
    stretches: Sequence[Stretch], row_times: np.ndarray
) -> Iterator[tuple[Stretch, slice]]:
    later = np.searchsorted(row_times, [stretch.since for stretch in stretches[1:]]).tolist()
    for stretch, first, end in zip(stretches, [0, *later], [*later, len(row_times)], strict=True):
        if first < end:
            yield stretch, slice(first, end)


def _resampled(row_times: np.ndarray, rows: int) -> np.ndarray:
    return row_times if rows == len(row_times) else np.linspace(row_times[0], row_times[-1], rows)
