"""What watching an empty doorway, and taking one frame, cost in processor time.

The camera is a stand-in that costs nothing, so picamera2's own share is not in these figures.
"""

import itertools
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np

from device.capture.ambient import own_light
from device.capture.light import RingLight
from device.capture.scanner import Scanner
from device.capture.settings import CameraSettings, PresentationSettings
from device.outputs.settings import LockSettings, PinSettings
from device.outputs.simulated import SimulatedPins
from device.outputs.wiring import Wiring

SECONDS = 10
PAIRS = 50


def main():
    cv2.setNumThreads(1)
    shape = CameraSettings().height, CameraSettings().width
    dark = np.random.default_rng(0).integers(8, 12, (2, *shape), np.uint8)
    frames = itertools.cycle(dark)
    camera = SimpleNamespace(open=lambda: None, capture=lambda: next(frames))
    with tempfile.TemporaryDirectory() as folder:
        pins = SimulatedPins(Path(folder))
        wiring = Wiring(pins, PinSettings(), LockSettings(), has_relay=True)
        scanner = Scanner(camera, RingLight(pins, PinSettings()), PresentationSettings())
        started, until = time.process_time(), time.monotonic() + SECONDS
        while time.monotonic() < until:
            scanner.poll()
        print(f"idle: {(time.process_time() - started) / SECONDS:.1%} of one core")
        wiring.close()
    lit, started = dark[0] + 130, time.process_time()
    for _ in range(PAIRS):
        own_light(lit, dark[1])
    print(f"lit minus unlit: {1000 * (time.process_time() - started) / PAIRS:.1f} ms")


if __name__ == "__main__":
    main()
