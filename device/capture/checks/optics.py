"""The checks of the ring's brightness and of the focus, on a palm held where a palm goes."""

import cv2
import numpy as np

from device.capture.ambient import Region, Spoiled, illumination, middle
from device.capture.checks.reader import Check, Prompt, Reader
from device.capture.light import DIM, NONE, WHOLE
from device.capture.patch import Square
from device.capture.relief.frames import FLICKER_SECONDS
from device.capture.settings import CameraSettings
from device.capture.tone import to_light
from device.pipeline.arrays import Grey

HOLD = "hold a palm where a palm goes"
LEAST_ANSWER = 0.01  # grey 25: a dark palm gives more, and the far side of a corridor less
GOOD_GREY = (80, 225)  # of a palm: lines show above the noise, and paler skin does not clip
LEAST_DIM = DIM / 3  # of the ring's light
LENS_STEPS = (-3, -2, -1, 1, 2, 3)
LENS_FRAMES = 8  # a control takes effect after the buffers in flight, and three or four more
SHARP_ENOUGH = 0.8  # of the best position's sharpness: a hand's own movement costs as much
LEAST_SHARPNESS = 0.14  # real palms in focus give 0.15 to 0.45; blurred by 4 px, 0.10 to 0.18


def check_light(reader: Reader, settings: CameraSettings) -> tuple[Check, bool]:
    """Also returns whether something is in view on which the other checks can be made."""
    reader.prompt(Prompt.PALM)
    dim, lit, region = _wait_for_palm(reader)
    light = illumination(dim, lit, WHOLE, region)
    if light.spoiled is Spoiled.DAYLIGHT:
        remedy = "or shorten camera.exposure_us and brighten the ring"
        return Check("light", False, f"{light.spoiled}, {remedy}"), False
    if light.ring < LEAST_ANSWER:
        remedy = f"{HOLD}; if you did, check the ring's power and its pins"
        return Check("light", False, f"nothing answers to the ring light: {remedy}"), False
    return _check_levels(reader, settings, lit, region, light.ring), True


def _check_levels(
    reader: Reader, settings: CameraSettings, lit: Grey, region: Region, ring: float
) -> Check:
    dim, unlit = _dim_and_unlit(reader, settings)
    if not lit.shape == dim.shape == unlit.shape:  # only a simulated camera does this
        dim = unlit = lit
    grey, dim_grey, unlit_grey = (int(np.median(frame[region])) for frame in (lit, dim, unlit))
    if not GOOD_GREY[0] <= grey <= GOOD_GREY[1]:
        factor = 0.5 if grey > GOOD_GREY[1] else min(4.0, (150 / max(grey, 1)) ** 2.2)
        remedy = f"try camera.exposure_us = {round(settings.exposure_us * factor, -1):.0f}"
        return Check("light", False, f"the lit palm is at grey level {grey} of 255: {remedy}")
    if (to_light(dim)[region] - to_light(unlit)[region]).mean() < LEAST_DIM * ring:
        remedy = "check pins.ring_dim, or fit a smaller resistor"
        return Check("light", False, f"the dim light would not show a hand's coming: {remedy}")
    return Check("light", True, f"grey level {grey} lit, {dim_grey} dim, {unlit_grey} unlit")


def check_focus(reader: Reader, settings: CameraSettings) -> Check:
    def lit() -> Grey:
        for _ in range(LENS_FRAMES):
            reader.camera.capture()
        return reader.flasher.take([WHOLE])[0].pixels

    own = settings.lens_position
    found = {own: sharpness(lit())}
    for position in (own + step for step in LENS_STEPS if own + step >= 0):
        if not reader.lens.focus(position):
            break
        found[position] = sharpness(lit())
    reader.lens.focus(own)
    best = max(found, key=lambda position: found[position])
    if found[own] < SHARP_ENOUGH * found[best]:
        return Check("focus", False, f"set camera.lens_position = {best:g}, and test again")
    if found[own] < LEAST_SHARPNESS:
        return Check("focus", False, f"the image is soft: clean the window, refocus, and {HOLD}")
    return Check("focus", True, f"sharp at lens position {own:g}")


def sharpness(frame: Grey) -> float:
    """Fine detail as a share of coarse, in the middle. Brightness and distance matter little."""
    height, width = frame.shape
    part = frame[height // 4 : -height // 4, width // 4 : -width // 4].astype(np.float32)
    fine, medium, coarse = (cv2.GaussianBlur(part, (0, 0), sigma) for sigma in (1.0, 2.0, 8.0))
    return float(np.abs(fine - medium).mean() / max(np.abs(medium - coarse).mean(), 1.0))


def _wait_for_palm(reader: Reader) -> tuple[Grey, Grey, Region]:
    """A dim frame, a lit one, and where the palm is. If none comes, the last view's middle."""
    was_there = False
    for _ in reader.waiting():
        dim, _between, lit = (frame.pixels for frame in reader.flasher.take([NONE, NONE, WHOLE]))
        corners = reader.finder.corners(lit)
        region = middle(lit.shape) if corners is None else Square.of(corners).region(lit.shape)
        if dim.shape != lit.shape:  # only a simulated camera does this
            dim = lit
        answers = illumination(dim, lit, WHOLE, region).shows_something
        if was_there and corners is not None and answers:
            break  # seen twice, so it is not just arriving
        was_there = corners is not None and answers
    return dim, lit, region


def _dim_and_unlit(reader: Reader, settings: CameraSettings) -> tuple[Grey, Grey]:
    """Two frames at the same phase of the room's flicker."""
    reader.flasher.wait()
    dim = reader.camera.capture()
    reader.light.dim(False)
    periods = 1 + (reader.clock.monotonic() - dim.time) // FLICKER_SECONDS
    unlit = reader.camera.capture(dim.time + periods * FLICKER_SECONDS - settings.frame_seconds / 2)
    reader.light.dim(True)
    return dim.pixels, unlit.pixels
