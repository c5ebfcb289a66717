"""The tables of the door's config that describe the camera and a presentation."""

from pydantic import Field

from device.outputs.settings import Table


class CameraSettings(Table):
    number: int = Field(default=0, ge=0)
    width: int = Field(default=1024, ge=320, le=2048, multiple_of=2)
    height: int = Field(default=576, ge=240, le=2048, multiple_of=2)
    # The binned, full-view mode of Camera Module 3. Left to itself, libcamera picks a cropped one.
    sensor_width: int = Field(default=2304, ge=320)
    sensor_height: int = Field(default=1296, ge=240)
    sensor_bits: int = Field(default=10, ge=8, le=16)
    # Short enough to freeze a hand's tremor and to leave a lit room nearly black.
    exposure_us: int = Field(default=2000, ge=50, le=30_000)
    gain: float = Field(default=1.5, ge=1, le=16)
    red_gain: float = Field(default=2.0, gt=0, le=32)
    blue_gain: float = Field(default=1.8, gt=0, le=32)
    lens_position: float = Field(
        default=7.0, ge=0, le=35
    )  # about 1 / metres; `selftest` finds the best
    timeout_seconds: float = Field(default=1.0, ge=0.2, le=5)


class PresentationSettings(Table):
    frames: int = Field(default=5, ge=2, le=10)  # the most that one burst yields
    seconds: float = Field(default=2.0, ge=0.2, le=10)  # and how long it may go on asking for more
