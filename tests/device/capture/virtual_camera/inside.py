"""Runs inside the root: the back end on the real picamera2. Prints what it saw, as JSON.

The virtual camera has no dma-heap, no raw modes and no exposure. The first two are worked round
below. The back end must refuse the third, and is then let off it, with the metadata filled in.
"""

import contextlib
import json
import mmap
import os
import sys
import time
from pathlib import Path
from unittest.mock import MagicMock

sys.modules["kms"] = sys.modules["ljpegCompress"] = MagicMock()

import libcamera  # noqa: E402
import picamera2.picamera2 as library  # noqa: E402
from picamera2.allocators import Allocator  # noqa: E402
from picamera2.request import CompletedRequest  # noqa: E402

from device.capture import picamera  # noqa: E402
from device.capture.camera import CameraError  # noqa: E402
from device.capture.settings import CameraSettings  # noqa: E402
from device.capture.supervisor import SupervisedCamera  # noqa: E402
from device.outputs.clock import SimulatedClock  # noqa: E402

SETTINGS = CameraSettings(width=640, height=480, timeout_seconds=2)


class PlainMemory(Allocator):
    def allocate(self, configuration, _use_case):
        maps = {}

        def buffer(size):
            descriptor = os.memfd_create("frame")
            os.ftruncate(descriptor, size)
            planes = []
            for offset, length in ((0, size * 2 // 3), (size * 2 // 3, size // 3)):
                plane = libcamera.FrameBuffer.Plane()
                plane.fd, plane.offset, plane.length = descriptor, offset, length
                planes.append(plane)
            frame = libcamera.FrameBuffer(planes)
            maps[frame] = mmap.mmap(descriptor, size)
            os.close(descriptor)
            return frame

        self.sync = lambda _allocator, frame, _write: contextlib.nullcontext(maps[frame])
        self.buffers = {
            stream.stream: [buffer(stream.frame_size) for _ in range(stream.buffer_count)]
            for stream in configuration
        }.get


def failure(action):
    try:
        action()
    except CameraError as error:
        return str(error)
    return None


def descriptors():
    def is_open(number):
        with contextlib.suppress(OSError):
            return bool(os.fstat(number))
        return False

    return sum(map(is_open, range(1024)))


library.DmaAllocator = PlainMemory
library.Picamera2._get_raw_modes = lambda _: [{"format": "NV12", "size": (640, 480)}]
seen = {}

camera = picamera.PiCamera(SETTINGS)
seen["no_exposure"] = failure(camera.open)
camera.close()

picamera.REQUIRED = ()
own_metadata = CompletedRequest.get_metadata
fixed = {"ExposureTime": SETTINGS.exposure_us, "AnalogueGain": SETTINGS.gain}
fixed["FrameDuration"] = SETTINGS.frame_seconds * 1e6
CompletedRequest.get_metadata = lambda request: (
    own_metadata(request) | fixed | {"SensorTimestamp": time.monotonic_ns()}
)

for name, change in (("absent", {"number": 3}), ("wrong_size", {"width": 800})):
    other = picamera.PiCamera(SETTINGS.model_copy(update=change))
    seen[name] = failure(other.open)
    other.close()

clock = SimulatedClock()
supervised = SupervisedCamera(camera, clock)
frames = [supervised.capture().pixels for _ in range(12)]  # more than there are buffers
seen["frames"] = [
    [list(frame.shape), frame.flags.c_contiguous, int(frame[:240].mean()), int(frame[240:].mean())]
    for frame in frames
]
seen["has_lens"] = camera.focus(5.0)

other = picamera.PiCamera(SETTINGS)
seen["busy"] = failure(other.open)
other.close()

# Holding every buffer starves the camera, as a stall does.
held = [camera._camera.capture_request(wait=2.0) for _ in range(picamera.BUFFERS)]
time.sleep(0.1)
seen["stalled"] = failure(camera.capture)
for request in held:
    request.release()
del held, request
seen["after_stall"] = failure(camera.capture)

counts = []
for _ in range(5):
    supervised.close()
    supervised.capture()
    counts.append(descriptors())
seen["descriptors"] = counts
supervised.close()

for image in sorted(Path("/opt/frames").iterdir())[1:]:
    image.unlink()
seen["frozen"] = failure(lambda: [supervised.capture() for _ in range(3)])
supervised.close()
print(json.dumps(seen))
