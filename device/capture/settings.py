"""The tables of the door's config that describe the camera and a presentation."""

import math

from pydantic import Field

from device.outputs.settings import Table

# Two frames this far apart span whole periods of room light that flickers at 100 Hz or at 120 Hz.
SHORTEST_FRAME_US = 25_000
SWITCHING_US = 4700  # between two frames' exposures, in which the light is switched


class CameraSettings(Table):
    number: int = Field(default=0, ge=0)
    width: int = Field(default=1024, ge=320, le=2048, multiple_of=2)
    height: int = Field(default=576, ge=240, le=2048, multiple_of=2)
    # The binned, full-view mode of Camera Module 3. Left to itself, libcamera picks a cropped one.
    sensor_width: int = Field(default=2304, ge=320)
    sensor_height: int = Field(default=1296, ge=240)
    sensor_bits: int = Field(default=10, ge=8, le=16)
    readout_us: int = Field(default=17_300, ge=1000, le=100_000)  # from the first row to the last
    # Short enough to freeze a hand's tremor and to leave a lit room nearly black.
    exposure_us: int = Field(default=2000, ge=50, le=30_000)
    gain: float = Field(default=1.5, ge=1, le=16)
    red_gain: float = Field(default=2.0, gt=0, le=32)
    blue_gain: float = Field(default=1.8, gt=0, le=32)
    # About 1 / metres; `selftest` finds the best.
    lens_position: float = Field(default=7.0, ge=0, le=35)
    timeout_seconds: float = Field(default=1.0, ge=0.2, le=5)

    @property
    def exposing_seconds(self) -> float:
        """From the start of the first row's exposure to the end of the last row's."""
        return (self.exposure_us + self.readout_us) / 1e6

    @property
    def frame_seconds(self) -> float:
        needed = self.exposure_us + self.readout_us + SWITCHING_US
        return math.ceil(needed / SHORTEST_FRAME_US) * SHORTEST_FRAME_US / 1e6


class PresentationSettings(Table):
    frames: int = Field(default=5, ge=2, le=10)  # the most photographs that are searched for
    seconds: float = Field(default=2.0, ge=0.2, le=10)  # and for how long more are taken
