import cv2
import numpy as np
import pytest

from device.capture.flash import Flasher, halves
from device.capture.light import RingLight
from device.capture.photographs import PalmFlash
from device.capture.scanner import Scanner
from device.daemon.runtime.backends import Backends
from device.formats.config import Config
from device.outputs.clock import SimulatedClock
from device.outputs.simulated import SimulatedPins
from tests.support.scenes import SceneMaker


class Reader:
    """A scanner on simulated parts, in simulated time. With `cropped`, anything is a palm."""

    def __init__(self, folder, play=(), cropped=True, **camera):
        backends = Backends(Config(output="relay", camera=camera), folder, play, cropped=cropped)
        self.clock, self.pins = SimulatedClock(), SimulatedPins(folder)
        settings = backends.config.camera
        self.light = RingLight(self.pins, backends.config.pins, self.clock)
        self.camera = backends.camera(self.light, self.clock, seed=0)
        self.stage = self.camera.stage
        self.flasher = Flasher(self.camera, self.light, self.clock, settings)
        self.scanner = Scanner(
            self.camera, self.light, backends.finder(), halves, settings, self.clock
        )

    def begin(self, scenes=(), **room):
        """Run the camera until the scenes, or what is waiting, have begun. Returns that frame."""
        if scenes:
            self.stage.play(scenes, **room)
        self.camera.open()
        while not self.camera.showing:
            self.camera.capture()
        return self.camera.capture()

    def watch(self, seconds):
        """What the scanner finds. Each palm is answered, and comes as its last photograph."""
        found, until = [], self.clock.monotonic() + seconds
        while self.clock.monotonic() < until:
            seen = self.scanner.poll()
            if isinstance(seen, PalmFlash):
                found.append(list(seen.photographs())[-1])
                self.scanner.follow(seen)
            elif seen:
                found.append(seen)
            if seen:
                self.camera.answered()
        return found

    def flashes(self):
        return sum(not switching.lit for switching in self.light.history) - 2


@pytest.fixture
def make_reader(tmp_path):
    return lambda play=(), **camera: Reader(tmp_path / "stage", play, **camera)


@pytest.fixture
def make(tmp_path):
    return SceneMaker(tmp_path / "scenes")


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
