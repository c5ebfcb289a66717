"""Hands for a browser: as the files of a form, and as a film for Chromium's fake camera."""

import io
from functools import cache

import cv2
import numpy as np
from PIL import Image

from tools.demo.hands import Hand

RATE = 5  # frames a second: as many as the console looks at, since each costs processor time
HELD = 2  # frames for which each pose stays


def jpeg(pixels):
    Image.fromarray(pixels).convert("RGB").save(file := io.BytesIO(), "JPEG", quality=95)
    return file.getvalue()


@cache
def _hand(seed, left):
    return Hand(seed, left)


@cache
def photograph(seed, showing, *, left=False):
    return jpeg(_hand(seed, left).show(showing))


def through_a_webcam(pixels):
    """As a laptop's camera shows it in room light: small, dim, noisy and then denoised."""
    small = cv2.resize(pixels, (512, 384), interpolation=cv2.INTER_AREA)
    noisy = small * 0.7 + np.random.default_rng(0).normal(0, 3, small.shape)
    return cv2.fastNlMeansDenoising(noisy.clip(0, 255).astype(np.uint8), None, 6, 5, 11)


def film(path, photographs):
    """Write them as a film that repeats. Chromium reads it each time that its camera starts."""
    images = [np.array(Image.open(io.BytesIO(one))) for one in photographs]
    height, width, _ = images[0].shape
    head = f"YUV4MPEG2 W{width} H{height} F{RATE}:1 Ip A1:1 C420jpeg\n".encode()
    frames = (b"FRAME\n" + cv2.cvtColor(one, cv2.COLOR_RGB2YUV_I420).tobytes() for one in images)
    path.write_bytes(head + b"".join(frame * HELD for frame in frames))


def flags(path):
    """With these, Chromium's only camera plays the film at `path`, which ends in .y4m."""
    fakes = "--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"
    return [*fakes, f"--use-file-for-fake-video-capture={path}"]
