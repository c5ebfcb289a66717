"""A Raspberry Pi camera, through picamera2, with nothing left to its automatics."""

import atexit
import gc
import threading
import time
from collections import deque
from typing import Any

import numpy as np

from device.capture.camera import CameraError, CameraStuckError, Frame
from device.capture.settings import CameraSettings
from device.capture.tone import LIGHT_OF_GREY

# Without these, the camera would brighten the unlit frame to match the lit one, and the light
# could not be switched between two frames.
REQUIRED = ("ExposureTime", "AnalogueGain", "FrameDurationLimits")
TOLERANCE = 0.15  # exposure comes in whole lines, and gain in steps
FRAME_TOLERANCE = 0.005  # a frame's duration comes in whole lines too
BUFFERS = 6  # which the sensor can fill while Python is busy
KEPT_FRAMES = 16  # those of one flash, and the ones that come while it is being recognised
CLOSE_SECONDS = 3.0
MOST_FAILED_OPENINGS = 100  # picamera2 leaks a file descriptor at each
_MANUAL_FOCUS = 0
_NO_DENOISING = 0  # on a Pi 5 every other mode blends successive frames, whose light differs


class PiCamera:
    def __init__(self, settings: CameraSettings) -> None:
        self._settings = settings
        self._camera: Any = None
        self._failed_openings = 0
        self._frames: deque[Frame] = deque(maxlen=KEPT_FRAMES)
        self._failure: str | None = None  # what was wrong with the latest frame
        self._arrival = threading.Condition()

    def open(self) -> None:
        try:
            import libcamera
            from picamera2 import Picamera2
        except ImportError as error:
            raise CameraError(f"{error}: sudo apt install python3-picamera2") from error
        except ValueError as error:  # as on Bookworm, whose simplejpeg is built for numpy 1
            raise CameraError(f"picamera2 does not load ({error}): upgrade simplejpeg") from error
        self.close()
        number = self._settings.number
        try:
            if number >= len(Picamera2.global_camera_info()):
                Picamera2._cm.reset()  # or the list would never be read again
                raise CameraError(f"no camera {number}: switch off, and reseat its cable")
            # libcamera reads its tuning as it starts, which it does anew only after a close.
            self._camera = Picamera2(number)
            model = self._camera.camera_properties["Model"]
            self.close()
            gc.collect()  # a closed camera's reference cycles keep libcamera and its buffers alive
            self._camera = Picamera2(number, tuning=_fixed_tone(Picamera2, model))
            self._configure(libcamera.ColorSpace.Sycc())
            self._frames.clear()
            self._failure, self._camera.post_callback = None, self._keep
            self._camera.start()
        except (RuntimeError, OSError) as error:
            self._failed_openings += 1
            cause = f"the camera does not open ({error.__cause__ or error})"
            if self._failed_openings >= MOST_FAILED_OPENINGS:
                raise CameraStuckError(cause) from error
            raise CameraError(f"{cause}: stop any other program that uses it") from error

    def capture(self, after: float | None = None) -> Frame:
        if self._camera is None:
            raise CameraError("the camera is not open")
        since = time.monotonic() if after is None else after

        def wanted() -> Frame | None:
            if self._failure:
                raise CameraError(self._failure)
            return next((frame for frame in self._frames if frame.time > since), None)

        patience = self._settings.timeout_seconds
        with self._arrival:
            if frame := self._arrival.wait_for(wanted, patience):
                return frame
        raise CameraError(
            f"the camera gave no frame in {patience:g} s: reseat its cable, and check the power"
        )

    def focus(self, position: float) -> bool:
        if "LensPosition" not in self._camera.camera_controls:
            return False
        self._camera.set_controls({"LensPosition": position})
        return True

    def close(self) -> None:
        """picamera2 waits for ever on a driver that has hung, so another thread does the asking."""
        camera, self._camera = self._camera, None
        if camera is None:
            return
        closed = threading.Event()

        def shut() -> None:
            camera.close()
            closed.set()

        closing = threading.Thread(target=shut, name="camera-close", daemon=True)
        closing.start()
        closing.join(CLOSE_SECONDS)
        if not closed.is_set():
            atexit.unregister(camera.close)  # or the process could not end either
            raise CameraStuckError("the camera's driver does not let go")

    def _keep(self, request: Any) -> None:
        """Copy a frame. picamera2 calls this in its own thread, which an exception would end."""
        try:
            frame, failure = self._frame_of(request), None
        except CameraError as error:
            frame, failure = None, str(error)
        except (RuntimeError, OSError, KeyError) as error:
            frame, failure = None, f"the camera failed ({error}): reseat its cable"
        with self._arrival:
            self._failure = failure
            if frame:
                self._frames.append(frame)
            self._arrival.notify_all()

    def _frame_of(self, request: Any) -> Frame:
        settings, metadata = self._settings, request.get_metadata()
        for key, name in (("exposure_us", "ExposureTime"), ("gain", "AnalogueGain")):
            wanted = getattr(settings, key)
            if abs(metadata[name] - wanted) > TOLERANCE * wanted:
                raise CameraError(f"camera.{key} is {wanted}, but the camera used {metadata[name]}")
        duration = metadata["FrameDuration"]
        if abs(duration / 1e6 / settings.frame_seconds - 1) > FRAME_TOLERANCE:
            raise CameraError(
                f"the camera takes {duration} µs for a frame: set camera.readout_us to that"
            )
        # A Pi stamps a frame when its first row is read out, which ends that row's exposure.
        began = metadata["SensorTimestamp"] / 1e9 - metadata["ExposureTime"] / 1e6
        planes = request.make_array("main")
        return Frame(np.array(planes[: settings.height, : settings.width], order="C"), began)

    def _configure(self, full_range: Any) -> None:
        camera, settings = self._camera, self._settings
        offered = camera.camera_controls
        if missing := [name for name in REQUIRED if name not in offered]:
            raise CameraError(f"this camera cannot fix its {missing[0]}: use a Pi camera module")
        controls = {
            "AeEnable": False,
            "ExposureTime": settings.exposure_us,
            "AnalogueGain": settings.gain,
            "FrameDurationLimits": (round(settings.frame_seconds * 1e6),) * 2,
            "AwbEnable": False,
            "ColourGains": (settings.red_gain, settings.blue_gain),
            "AfMode": _MANUAL_FOCUS,
            "LensPosition": settings.lens_position,
            "NoiseReductionMode": _NO_DENOISING,
        }
        size = settings.width, settings.height
        mode = settings.sensor_width, settings.sensor_height
        camera.configure(
            camera.create_video_configuration(
                main={"format": "YUV420", "size": size},
                sensor={"output_size": mode, "bit_depth": settings.sensor_bits},
                colour_space=full_range,
                buffer_count=BUFFERS,
                queue=False,
                controls={name: value for name, value in controls.items() if name in offered},
            )
        )
        actual = camera.camera_configuration()  # libcamera adjusts what it cannot do, in silence
        for keys, wanted, got in (
            ("width and height", size, actual["main"]["size"]),
            ("sensor_width and _height", mode, (actual["sensor"] or {}).get("output_size", mode)),
        ):
            if tuple(got) != wanted:
                raise CameraError(f"the camera cannot do {wanted}: set camera.{keys} to {got}")


def _fixed_tone(picamera: Any, model: str) -> Any:
    """The sensor's own tuning, with the sRGB curve for one that adapts to each frame."""
    try:
        tuning = picamera.load_tuning_file(f"{model}.json")
    except RuntimeError as error:
        raise CameraError(f"libcamera has no tuning for {model}: use a Pi camera module") from error
    contrast = picamera.find_tuning_algo(tuning, "rpi.contrast")
    contrast["ce_enable"] = 0
    contrast["gamma_curve"] = [
        value
        for grey in (*range(0, 255, 8), 255)
        for value in (round(65535 * float(LIGHT_OF_GREY[grey])), 257 * grey)
    ]
    return tuning
