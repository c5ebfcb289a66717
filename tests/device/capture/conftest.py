import cv2
import numpy as np
import pytest

from device.capture.light import RingLight
from device.capture.scanner import Presence, Scanner
from device.capture.settings import PresentationSettings
from device.capture.simulated import SimulatedCamera
from device.outputs.clock import SimulatedClock
from device.outputs.settings import PinSettings
from device.outputs.simulated import SimulatedPins


class Reader:
    """A scanner on simulated parts, in simulated time."""

    def __init__(self, folder, play=()):
        self.clock, self.pins = SimulatedClock(), SimulatedPins(folder)
        self.light = RingLight(self.pins, PinSettings())
        self.camera = SimulatedCamera(self.light, folder, play, self.clock, seed=0)
        self.stage = self.camera.stage
        self.scanner = Scanner(self.camera, self.light, PresentationSettings(), self.clock)

    def bursts(self, seconds=3.0, after=lambda: None):
        taken, until = [], self.clock.monotonic() + seconds
        while self.clock.monotonic() < until:
            if self.scanner.poll() is Presence.STEADY:
                taken.append(list(self.scanner.burst()))
                after()
        return taken


@pytest.fixture
def make_reader(tmp_path):
    return lambda play=(): Reader(tmp_path / "stage", play)


@pytest.fixture
def reader(make_reader):
    return make_reader()


@pytest.fixture
def skin():
    def skin(seed=0, grey=140):
        texture = cv2.GaussianBlur(np.random.default_rng(seed).normal(0, 1, (96, 128)), (0, 0), 1)
        return np.clip(grey * (1 + 0.1 * texture / texture.std()), 0, 255).astype(np.uint8)

    return skin


@pytest.fixture
def picture(tmp_path, skin):
    def picture(seed=0, grey=140):
        path = tmp_path / f"hånd {seed} {grey}.png"
        path.write_bytes(cv2.imencode(".png", skin(seed, grey))[1].tobytes())
        return path

    return picture
