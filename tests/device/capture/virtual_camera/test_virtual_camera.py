"""The picamera2 back end on the real library and libcamera's virtual camera. See build-root.sh."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest

HERE = Path(__file__).parent
ROOT = os.environ.get("PALMGATE_CAMERA_ROOT")
TOPS = range(40, 180, 10)
CAMERA = """
Cam0:
  supported_formats:
  - {width: 640, height: 480, frame_rates: [30]}
  frames: {path: /opt/frames}
  model: test
"""

pytestmark = pytest.mark.skipif(
    not ROOT, reason="optional: run build-root.sh, and set PALMGATE_CAMERA_ROOT"
)


@pytest.fixture(scope="module")
def seen():
    root = Path(ROOT)

    def put(path, data):
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(data)

    put("usr/share/libcamera/pipeline/virtual/virtual.yaml", CAMERA.encode())
    put("usr/share/libcamera/ipa/rpi/vc4/test.json", b'{"rpi.contrast": {}}')
    for top in TOPS:
        image = np.full((480, 640, 3), 220, np.uint8)
        image[:240] = top
        put(f"opt/frames/{top:03d}.jpg", cv2.imencode(".jpg", image)[1].tobytes())
    shutil.copytree(HERE.parents[3] / "device", root / "opt/test/device", dirs_exist_ok=True)
    shutil.copy(HERE / "inside.py", root / "opt/test")
    result = subprocess.run(
        [shutil.which("chroot"), root, "/usr/bin/python3", "/opt/test/inside.py"],
        env={"PYTHONPATH": "/opt/site", "LIBCAMERA_LOG_LEVELS": "*:ERROR"},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout.splitlines()[-1])


def test_frames_are_the_grey_of_what_the_camera_saw(seen):
    assert len(seen["frames"]) == 12
    for shape, contiguous, top, bottom in seen["frames"]:
        assert (shape, contiguous) == ([480, 640], True)
        assert min(abs(top - shown) for shown in TOPS) <= 2
        assert bottom == pytest.approx(220, abs=2)


def test_a_stall_times_out_and_the_next_capture_works(seen):
    assert "no frame in 2 s" in seen["stalled"]
    assert seen["after_stall"] is None


def test_reopening_leaks_nothing(seen):
    assert len(set(seen["descriptors"])) == 1


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ("no_exposure", "cannot fix its ExposureTime"),
        ("absent", "no camera 3"),
        ("wrong_size", "set camera.width and height to (640, 480)"),
        ("busy", "stop any other program"),
        ("frozen", "repeats one frame"),
    ],
)
def test_each_fault_is_named(seen, case, message):
    assert message in seen[case]


def test_a_fixed_lens_is_left_alone(seen):
    assert seen["has_lens"] is False
