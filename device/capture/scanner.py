"""One presentation after another: wait for a steady hand, take a burst, wait for it to leave.

While idle it compares thumbnails and nothing more. Only a change is looked at under the light.
"""

import math
from collections.abc import Generator
from enum import Enum, auto

import cv2
import numpy as np

from device.capture.ambient import Spoiled, own_light
from device.capture.camera import Camera, CameraError
from device.capture.light import Level, RingLight
from device.capture.settings import PresentationSettings
from device.capture.supervisor import SupervisedCamera
from device.outputs.clock import REAL_TIME, Clock
from device.pipeline.arrays import Floats, Grey
from device.pipeline.frame import to_frame

POLL_SECONDS = 0.1
THUMBNAIL = (32, 24)
# Grey levels of a thumbnail's cell: several times its noise, and half of what a dark palm gives
# at the right distance under the dim light.
CHANGE = 8
CHANGED_SHARE = 0.04  # of the cells; a hand that is too far to be read covers more
DRIFT = 0.05  # of the way, at each poll: the empty scene follows dusk and clouds
# A hand that trembles is tried all the same: the exposure is short, and the pipeline judges blur.
PATIENCE_SECONDS = 1.0
ADVICE_SECONDS = 0.8  # to see a signal and act on it
MOST_BURSTS = 8  # for one hand, before it has to leave
STALE_SECONDS = 0.5  # a burst that starts later than this may meet another hand, or none
FURNITURE_SECONDS = 15.0  # what keeps still for this long is part of the scene


class Presence(Enum):
    EMPTY = auto()
    MOVING = auto()  # something has come, and is not steady yet
    STEADY = auto()  # take the burst now
    LINGERING = auto()  # what was presented has not left yet


class Scanner:
    """`poll` and `burst` raise CameraError while the camera is out. Keep polling: it recovers."""

    def __init__(
        self,
        camera: Camera,
        light: RingLight,
        settings: PresentationSettings,
        clock: Clock = REAL_TIME,
    ) -> None:
        self._camera = SupervisedCamera(camera, clock)
        self._light, self._settings, self._clock = light, settings, clock
        self._empty: Floats | None = None  # the scene with nobody there
        self._previous: Floats | None = None
        self._presented: Floats | None = None  # the scene with what has yet to leave
        self._answered = False  # whether that gave a frame; if not, the next thing may
        self._first: Grey | Spoiled | None = None
        self._bursts = 0
        self._polled_at = self._presented_at = self._first_at = -math.inf
        self._moving_since = self._again_at = math.inf

    def poll(self) -> Presence:
        """Look once. Calls are paced, so a loop around this needs no sleep of its own."""
        self._first = None
        self._light.set(Level.DIM)
        self._clock.sleep(max(0.0, self._polled_at + POLL_SECONDS - self._clock.monotonic()))
        now = self._polled_at = self._clock.monotonic()
        scene = _thumbnail(self._capture(Level.DIM))
        previous, self._previous = self._previous, scene
        steady = _same(scene, previous)

        if self._empty is not None and _same(scene, self._empty):
            if steady:  # one frame could be a hand's flick out of view and back
                self._settle(self._empty + DRIFT * (scene - self._empty))
            return self._waiting(Presence.EMPTY)
        if _same(scene, self._presented) and now < self._again_at:
            self._moving_since = math.inf
            if now - self._presented_at > FURNITURE_SECONDS:
                self._settle(scene)
            return self._waiting(Presence.EMPTY)
        self._moving_since = min(self._moving_since, now)
        if not steady and now - self._moving_since < PATIENCE_SECONDS:
            return self._waiting(Presence.EMPTY if self._empty is None else Presence.MOVING)
        return self._examine(scene, now)

    def burst(self) -> Generator[Grey | Spoiled, None, None]:
        """The frames of what `poll` just found steady. Stop taking them once you have decided."""
        shot, self._first = self._first, None
        if shot is not None and self._clock.monotonic() - self._first_at > STALE_SECONDS:
            shot = self._shoot()
        deadline = self._clock.monotonic() + self._settings.seconds
        for left in reversed(range(self._settings.frames)):
            if shot is None:
                return
            yield shot
            if not left or self._clock.monotonic() > deadline:
                return
            shot = self._shoot()

    def again(self) -> None:
        """No frame was usable: give the same hand another burst, once it has had time to move."""
        if self._answered and self._bursts < MOST_BURSTS:
            self._again_at = self._clock.monotonic() + ADVICE_SECONDS

    def close(self) -> None:
        try:
            self._light.set(Level.OFF)
        finally:
            self._camera.close()

    def _examine(self, scene: Floats, now: float) -> Presence:
        shot = self._shoot()
        answers = isinstance(shot, np.ndarray)
        lingering = self._presented is not None
        if shot is None or (not answers and (self._empty is None or self._answered)):
            self._settle(scene)  # the room's own light changed, or is seen for the first time
            return Presence.EMPTY
        self._presented, self._presented_at, self._moving_since = scene, now, math.inf
        if lingering and answers == self._answered and now < self._again_at:
            return Presence.LINGERING
        self._first, self._answered, self._again_at = shot, answers, math.inf
        self._first_at, self._bursts = self._clock.monotonic(), self._bursts + 1
        return Presence.STEADY

    def _waiting(self, otherwise: Presence) -> Presence:
        return otherwise if self._presented is None else Presence.LINGERING

    def _settle(self, empty: Floats) -> None:
        self._empty, self._presented, self._answered, self._bursts = empty, None, False, 0
        self._moving_since = self._again_at = math.inf

    def _shoot(self) -> Grey | Spoiled | None:
        """The ring is never left lit: it would overheat, or dazzle, if the caller got stuck."""
        try:
            unlit = self._capture(Level.OFF)
            lit = self._capture(Level.LIT)
        finally:
            self._light.set(Level.DIM)
        if lit.shape != unlit.shape:
            return None
        shot = own_light(lit, unlit)
        return to_frame(shot) if isinstance(shot, np.ndarray) else shot

    def _capture(self, level: Level) -> Grey:
        self._light.set(level)
        try:
            return self._camera.capture()
        except CameraError:
            self._previous, self._moving_since = None, math.inf
            raise


def _thumbnail(frame: Grey) -> Floats:
    step = max(1, min(frame.shape) // 96)  # 16 samples a cell are enough, and cost far less
    sparse = frame[::step, ::step].astype(np.float32)
    return np.asarray(cv2.resize(sparse, THUMBNAIL, interpolation=cv2.INTER_AREA), np.float32)


def _same(scene: Floats, other: Floats | None) -> bool:
    return other is not None and bool((np.abs(scene - other) > CHANGE).mean() < CHANGED_SHARE)
