"""The self-test's checks of pins, camera, ring light and focus. None energises the relay.

The light and the focus are judged on a palm, or a printed card, held where a palm would be.
"""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass

import cv2
import numpy as np

from device.capture.ambient import Spoiled, middle, own_light
from device.capture.camera import Camera, CameraError, CameraStuckError
from device.capture.light import Level, RingLight
from device.capture.scanner import CHANGE
from device.capture.settings import CameraSettings
from device.capture.supervisor import SupervisedCamera
from device.capture.tone import to_grey
from device.outputs.clock import REAL_TIME, Clock
from device.outputs.pins import PinError, Pins
from device.outputs.settings import PinSettings
from device.pipeline.arrays import Grey

HOLD = "hold a palm or a printed card where a palm goes"
WAIT_SECONDS = 5.0  # for that to happen
GOOD_GREY = (80, 225)  # of a palm: lines show above the noise, and paler skin does not clip
LENS_STEPS = (-3, -2, -1, 1, 2, 3)
LENS_FRAMES = 8  # a control takes effect after the buffers in flight, and three or four more
SHARP_ENOUGH = 0.8  # of the best position's sharpness: a hand's own movement costs as much
LEAST_SHARPNESS = 0.14  # real palms in focus give 0.15 to 0.45; blurred by 4 px, 0.10 to 0.18


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str  # what was seen; on failure, also what to fix


def check_hardware(
    make_pins: Callable[[], Pins],
    make_camera: Callable[[RingLight], Camera],
    wiring: PinSettings,
    settings: CameraSettings,
    clock: Clock = REAL_TIME,
) -> list[Check]:
    """Always four checks: pins, camera, light and focus. The daemon must not be running."""
    checks: list[Check] = []
    names = ["pins", "camera", "light", "focus"]
    try:
        with closing(make_pins()) as pins:
            checks.append(check_pins(pins, wiring))
            light = RingLight(pins, wiring)
            for check in _check_optics(make_camera(light), light, settings, clock):
                checks.append(check)
    except (PinError, CameraError, CameraStuckError) as error:
        del checks[len(names) - 1 :]
        checks.append(Check(names[len(checks)], False, str(error)))
    unchecked = f"not checked: first fix the {checks[-1].name}"
    return checks + [Check(name, False, unchecked) for name in names[len(checks) :]]


def check_pins(pins: Pins, wiring: PinSettings) -> Check:
    """Outputs are only driven low, and contacts read."""
    faults = []
    for name in ("relay", "red", "green", "blue", "buzzer", "alarm"):
        pin = getattr(wiring, name)
        pins.claim_output(pin)
        if pins.read(pin):
            faults.append(f"{name} (GPIO {pin}) stays high: look for a short to 3.3 V")
    for name, rests_closed, remedy in (
        ("door_contact", True, "is open: shut the door"),
        ("tamper", True, "is open: shut the housing"),
        ("exit_button", False, "is closed: use its normally open contact"),
        ("keypad", False, "is closed: use its normally open contact"),
    ):
        if (pin := getattr(wiring, name)) is not None:
            pins.claim_input(pin)
            if pins.read(pin) == rests_closed:
                faults.append(f"{name} (GPIO {pin}) {remedy}, or check its wires")
    return Check("pins", not faults, "; ".join(faults) or "outputs low, contacts at rest")


def sharpness(frame: Grey) -> float:
    """Fine detail as a share of coarse, in the middle. Brightness and distance matter little."""
    height, width = frame.shape
    part = frame[height // 4 : -height // 4, width // 4 : -width // 4].astype(np.float32)
    fine, medium, coarse = (cv2.GaussianBlur(part, (0, 0), sigma) for sigma in (1.0, 2.0, 8.0))
    return float(np.abs(fine - medium).mean() / max(np.abs(medium - coarse).mean(), 1.0))


def _check_optics(
    camera: Camera, light: RingLight, settings: CameraSettings, clock: Clock
) -> Iterator[Check]:
    with closing(SupervisedCamera(camera, clock)) as supervised:

        def under(level: Level) -> Grey:
            light.set(level)
            return supervised.capture()

        height, width = [under(Level.DIM) for _ in range(3)][-1].shape
        yield Check("camera", True, f"fresh frames of {width} × {height}")
        deadline = clock.monotonic() + WAIT_SECONDS
        while True:
            dim, unlit, lit = under(Level.DIM), under(Level.OFF), under(Level.LIT)
            shot = own_light(lit, unlit) if dim.shape == lit.shape else None
            if isinstance(shot, np.ndarray) or clock.monotonic() >= deadline:
                break
            light.set(Level.DIM)
            clock.sleep(0.5)
        yield _judge_light(shot, dim, unlit, lit, settings)
        if isinstance(shot, np.ndarray):
            yield _check_focus(camera, lambda: under(Level.LIT), settings)


def _judge_light(
    shot: Grey | Spoiled | None, dim: Grey, unlit: Grey, lit: Grey, settings: CameraSettings
) -> Check:
    if shot is Spoiled.DAYLIGHT:
        return Check("light", False, f"{shot}, or shorten camera.exposure_us and brighten the ring")
    if not isinstance(shot, np.ndarray):
        remedy = f"{HOLD}; if you did, check the ring's power and pins.ring_lit"
        return Check("light", False, f"nothing answers to the ring light: {remedy}")
    grey, dim_grey, unlit_grey = (
        int(np.median(to_grey(middle(frame)))) for frame in (lit, dim, unlit)
    )
    if not GOOD_GREY[0] <= grey <= GOOD_GREY[1]:
        factor = 0.5 if grey > GOOD_GREY[1] else min(4.0, (150 / max(grey, 1)) ** 2.2)
        remedy = f"try camera.exposure_us = {round(settings.exposure_us * factor, -1):.0f}"
        return Check("light", False, f"the lit palm is at grey level {grey} of 255: {remedy}")
    if dim_grey - unlit_grey < CHANGE:
        remedy = "check pins.ring_dim, or fit a smaller resistor"
        return Check("light", False, f"the dim light would not show a hand's coming: {remedy}")
    return Check("light", True, f"grey level {grey} lit, {dim_grey} dim, {unlit_grey} unlit")


def _check_focus(camera: Camera, lit: Callable[[], Grey], settings: CameraSettings) -> Check:
    own = settings.lens_position
    found = {own: sharpness(lit())}
    for position in (own + step for step in LENS_STEPS if own + step >= 0):
        if not camera.focus(position):
            break
        found[position] = sharpness([lit() for _ in range(LENS_FRAMES)][-1])
    best = max(found, key=lambda position: found[position])
    if found[own] < SHARP_ENOUGH * found[best]:
        return Check("focus", False, f"set camera.lens_position = {best:g}, and test again")
    if found[own] < LEAST_SHARPNESS:
        return Check("focus", False, f"the image is soft: clean the window, refocus, and {HOLD}")
    return Check("focus", True, f"sharp at lens position {own:g}")
