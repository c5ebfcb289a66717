"""What both back ends promise; then what the virtual camera cannot show, on a fake picamera2."""

import contextlib
import sys
import threading
import time
from types import SimpleNamespace

import numpy as np
import pytest

from device.capture import picamera
from device.capture.camera import CameraError, CameraStuckError
from device.capture.picamera import PiCamera
from device.capture.settings import CameraSettings
from device.capture.supervisor import REOPEN_SECONDS, SupervisedCamera
from device.capture.tone import to_light
from device.outputs.clock import SimulatedClock

SETTINGS = CameraSettings(width=330, height=240, timeout_seconds=0.5)
PADDING = 255


class Picamera2:
    fault = last = None
    _cm = SimpleNamespace(reset=lambda: None)
    offered = (
        *("AeEnable", "ExposureTime", "AnalogueGain", "AwbEnable", "ColourGains"),
        *("AfMode", "LensPosition", "NoiseReductionMode", "FrameDurationLimits"),
    )

    @classmethod
    def global_camera_info(cls):
        return [] if cls.fault == "vanish" else [{}]

    @staticmethod
    def load_tuning_file(name):
        return {"file": name, "rpi.contrast": {"ce_enable": 1}}

    @staticmethod
    def find_tuning_algo(tuning, name):
        return tuning[name]

    def __init__(self, number, tuning=None):
        if self.fault == "busy":
            raise RuntimeError("Camera __init__ sequence did not complete.") from OSError("busy")
        self.tuning, self.camera_properties = tuning, {"Model": "imx708"}
        self.camera_controls = dict.fromkeys(self.offered)
        self.random, self.closed = np.random.default_rng(), threading.Event()
        self.reported, self.may_close = {}, threading.Event()
        self.may_close.set()
        type(self).last = self

    def create_video_configuration(self, **configuration):
        return configuration

    def configure(self, configuration):
        self.configuration, self.controls = configuration, {}
        self.set_controls(configuration["controls"])

    def set_controls(self, controls):
        if controls.keys() - self.camera_controls.keys():
            raise RuntimeError("Control is not advertised by libcamera")
        self.controls |= controls

    def camera_configuration(self):
        mode = {"output_size": (1536, 864)} if self.fault == "mode" else {}
        return {**self.configuration, "sensor": self.configuration["sensor"] | mode}

    def start(self):
        self.at_start = dict(self.controls)
        threading.Thread(target=self._stream, daemon=True).start()

    def _stream(self):
        while not self.closed.wait(0.005):
            if self.fault not in ("hang", "vanish"):
                self.post_callback(self.request(time.monotonic()))

    def request(self, read_out):
        random = np.random.default_rng(0) if self.fault == "repeat" else self.random
        planes = np.full((360, 384), PADDING, np.uint8)
        planes[:240, :330] = random.integers(10, 14, (240, 330))
        timing = {
            "SensorTimestamp": round(read_out * 1e9),
            "FrameDuration": self.controls["FrameDurationLimits"][0],
        }
        metadata = self.controls | timing | self.reported
        return SimpleNamespace(make_array=lambda _: planes, get_metadata=lambda: metadata)

    def close(self):
        self.closed.set()
        self.may_close.wait()


@pytest.fixture
def library(monkeypatch):
    fresh = type("Picamera2", (Picamera2,), {})
    monkeypatch.setattr(picamera.gc, "collect", lambda: None)  # slow, and of no use to a fake
    spaces = SimpleNamespace(Sycc=lambda: "sYCC")
    monkeypatch.setitem(sys.modules, "libcamera", SimpleNamespace(ColorSpace=spaces))
    monkeypatch.setitem(sys.modules, "picamera2", SimpleNamespace(Picamera2=fresh))
    yield fresh
    if fresh.last:
        fresh.last.closed.set()


@pytest.fixture(params=["simulated", "picamera2"])
def either(request, library, reader):
    """A camera, and the way to break it."""
    if request.param == "simulated":
        return reader.camera, reader.stage.break_camera
    return PiCamera(SETTINGS), lambda fault: setattr(library, "fault", fault)


@pytest.fixture
def opened(library):
    camera = PiCamera(SETTINGS)
    camera.open()
    return camera


def test_gives_fresh_grey_frames_only_while_open(either):
    camera, _ = either
    camera.close()
    camera.open()
    first, second = camera.capture(), camera.capture()
    one, other = first.pixels, second.pixels
    assert first.time < second.time
    assert (one.ndim, one.dtype, one.flags.c_contiguous) == (2, np.uint8, True)
    assert not np.array_equal(one, other)
    camera.close()
    camera.close()
    with pytest.raises(CameraError, match="not open"):
        camera.capture()


@pytest.mark.parametrize("fault", ["hang", "vanish", "repeat"])
def test_recovers_once_the_fault_is_gone(either, fault):
    (camera, set_fault), clock = either, SimulatedClock()
    supervised = SupervisedCamera(camera, clock)
    supervised.capture()
    set_fault(fault)
    with contextlib.suppress(CameraError):
        supervised.capture()  # the frame that will be repeated may itself be new
    for _ in range(3):
        with pytest.raises(CameraError):
            supervised.capture()
        clock.sleep(REOPEN_SECONDS)
    set_fault(None)
    assert supervised.capture().pixels.any()


def test_everything_is_fixed_before_the_first_frame(opened, library):
    assert library.last.at_start == {
        "AeEnable": False,
        "ExposureTime": 2000,
        "AnalogueGain": 1.5,
        "FrameDurationLimits": (25_000, 25_000),
        "AwbEnable": False,
        "ColourGains": (2.0, 1.8),
        "AfMode": 0,
        "LensPosition": 7.0,
        "NoiseReductionMode": 0,
    }
    assert library.last.configuration["colour_space"] == "sYCC"
    assert library.last.configuration["sensor"] == {"output_size": (2304, 1296), "bit_depth": 10}


def test_the_tone_curve_is_the_one_that_subtraction_undoes(opened, library):
    contrast = library.last.tuning["rpi.contrast"]
    light, grey = np.reshape(contrast["gamma_curve"], (-1, 2)).T
    assert (contrast["ce_enable"], light[0], light[-1]) == (0, 0, 65535)
    assert (np.diff(light) > 0).all()
    assert to_light((grey // 257).astype(np.uint8)) == pytest.approx(light / 65535, abs=1e-4)


def test_padding_and_colour_are_cut_off(opened):
    frame = opened.capture().pixels
    assert frame.shape == (240, 330)
    assert PADDING not in frame


def test_a_recent_frame_is_found_by_when_its_exposure_began(library):
    library.fault, camera = "hang", PiCamera(SETTINGS)
    camera.open()
    for read_out in (100.0, 100.025, 100.05):
        library.last.post_callback(library.last.request(read_out))
    assert camera.capture(after=100.0).time == pytest.approx(100.023)
    with pytest.raises(CameraError, match=r"no frame in 0\.5 s"):
        camera.capture(after=100.049)


def test_a_sensor_that_is_too_slow_is_explained(opened, library):
    library.last.reported = {"FrameDuration": 33_333}
    with pytest.raises(CameraError, match=r"33333 µs for a frame: set camera\.readout_us"):
        [opened.capture() for _ in range(2)]
    assert CameraSettings(readout_us=33_333).frame_seconds == 0.05


def test_an_exposure_that_did_not_apply_is_a_fault(opened, library):
    library.last.reported = {"ExposureTime": 1987}
    opened.capture()
    library.last.reported = {"ExposureTime": 33000}
    with pytest.raises(CameraError, match=r"camera.exposure_us is 2000.*33000"):
        [opened.capture() for _ in range(2)]


def test_a_module_with_a_fixed_lens_works(library):
    library.offered = picamera.REQUIRED
    camera = PiCamera(SETTINGS)
    camera.open()
    assert not camera.focus(3)
    assert camera.capture().pixels.any()


def test_an_adjusted_sensor_mode_is_refused(library):
    library.fault = "mode"
    with pytest.raises(CameraError, match=r"sensor_width.*1536, 864"):
        PiCamera(SETTINGS).open()


def test_a_busy_camera_is_explained_and_in_the_end_needs_a_new_process(library):
    library.fault, camera = "busy", PiCamera(SETTINGS)
    for _ in range(picamera.MOST_FAILED_OPENINGS - 1):
        with pytest.raises(CameraError, match=r"\(busy\)"):
            camera.open()
    with pytest.raises(CameraStuckError):
        camera.open()


def test_a_driver_that_hangs_on_closing_needs_a_new_process(opened, library, monkeypatch):
    monkeypatch.setattr(picamera, "CLOSE_SECONDS", 0.01)
    library.last.may_close.clear()
    with pytest.raises(CameraStuckError):
        opened.close()
    library.last.may_close.set()


def test_without_picamera2_there_is_no_falling_back(library, monkeypatch):
    monkeypatch.setitem(sys.modules, "picamera2", None)
    with pytest.raises(CameraError, match="apt install python3-picamera2"):
        PiCamera(SETTINGS).open()
