"""Watches the view under the dim light, and lights it when a palm may have come or gone."""

import math
from enum import Enum, auto

from device.capture.ambient import MOST_CLIPPED, Spoiled, illumination, middle
from device.capture.camera import Camera, CameraError, Frame
from device.capture.flash import REFERENCES, DroppedFrameError, Flasher, Pattern
from device.capture.light import RingLight
from device.capture.patch import Square
from device.capture.photographs import PalmFlash
from device.capture.presence import (
    Followed,
    Follower,
    PalmFinder,
    SeenPalm,
    changed_share,
    thumbnail,
)
from device.capture.relief.frames import LitFrame
from device.capture.settings import CameraSettings
from device.capture.supervisor import SupervisedCamera
from device.outputs.clock import REAL_TIME, Clock
from device.pipeline.arrays import Floats, Grey
from device.pipeline.retry import Reason

POLL_SECONDS = 0.05  # whole periods of any room light's flicker
CHANGED_SHARE = 0.03  # of a thumbnail's cells; a hand that is too far to be read covers more
DRIFT = 0.03  # of the way, at each poll: the remembered view follows dusk and clouds
# A change between two polls is sudden if it is this many times the usual one.
SUDDEN, USUAL_DRIFT = 3.0, 0.2
# Someone who only stands there is lit no more often than this, in case a glimpse misses a palm.
RELOOK_SECONDS = 1.0
GLIMPSE_SECONDS = 0.09  # so at every other poll
LOST_POLLS = 2  # in a row, after which a palm has gone
FURNITURE_SECONDS = 15.0  # a palm that stays this long is lit again only if the view changes
# Grey 115. Clothes at arm's length give less, so this is as near as a hand, if not in its shape.
NEAR = 0.17


class Absent(Enum):
    NO_HAND = auto()


# What a poll found: nothing new, no hand, something like a hand that cannot be read, or a palm.
Seen = Absent | Reason | Spoiled | PalmFlash | None


class Scanner:
    """`poll` raises CameraError while the camera is out. Keep polling: it recovers.

    After a poll has found a hand, call `follow`, `look_again` or both.
    """

    def __init__(
        self,
        camera: Camera,
        light: RingLight,
        finder: PalmFinder,
        pattern: Pattern,
        settings: CameraSettings,
        clock: Clock = REAL_TIME,
    ) -> None:
        self._camera = SupervisedCamera(camera, clock)
        self._flasher = Flasher(self._camera, light, clock, settings)
        self._light, self._finder, self._pattern, self._clock = light, finder, pattern, clock
        self._period = settings.frame_seconds
        self._delay = settings.exposing_seconds + settings.frame_seconds
        self._polled: Frame | None = None
        self._previous: tuple[Floats, float] | None = None  # the last poll's thumbnail and time
        self._lit_view: Floats | None = None  # the view just before the last flash
        self._empty_view: Floats | None = None  # the last one that was found to hold no hand
        self._hand_in_view = self._changed = False
        self._usual_motion = 0.0
        self._follower: Follower | None = None
        self._corners: Floats | None = None  # of the palm that the last flash showed
        self._lost_polls = 0
        self._flashed_at = self._glimpsed_at = self._changed_at = -math.inf
        self._due_at = -math.inf  # of the next flash
        self._asked_at = math.inf  # the time that `look_again` asked for

    def poll(self) -> Seen:
        """Look once. Calls are paced, so a loop around this needs no sleep of its own."""
        try:
            self._flasher.wait()
            self._light.dim(True)
            frame = self._next_frame()
            if self._has_left(frame):
                self._hand_in_view, self._follower = False, None
                return Absent.NO_HAND
            if self._clock.monotonic() < self._due_at or not self._flasher.ready(frame):
                return None
            return self._flash(frame)
        except DroppedFrameError:
            self.look_again()
            return None
        except CameraError:
            self._polled, self._due_at = None, -math.inf
            raise

    def look_again(self, seconds: float = 0.0) -> None:
        """Light the view again after so long, or sooner if it changes."""
        self._due_at = self._asked_at = self._clock.monotonic() + seconds

    def follow(self, flash: PalmFlash) -> None:
        """Notice when this palm leaves, and do not light it merely because it drifts."""
        self._follower, self._lost_polls = Follower(flash.frames[0].pixels, flash.places[0]), 0

    def close(self) -> None:
        try:
            self._flasher.close()
            self._light.dim(False)
        finally:
            self._camera.close()

    def _next_frame(self) -> Frame:
        """Take the newest frame that is a whole number of polls after the last one."""
        if self._polled is None:
            self._polled = self._camera.capture()
            return self._polled
        # After a flash, that is one under the dim light again.
        earliest = max(self._clock.monotonic() - self._delay, self._light.history[-1].time)
        polls = max(1, math.ceil((earliest - self._polled.time) / POLL_SECONDS))
        wanted = self._polled.time + polls * POLL_SECONDS
        self._polled = self._camera.capture(wanted - self._period / 2)
        return self._polled

    def _has_left(self, frame: Frame) -> bool:
        """Decide from a dim frame when the next flash is due, and whether a hand has left."""
        scene, now = thumbnail(frame.pixels), self._clock.monotonic()
        previous, self._previous = self._previous, (scene, frame.time)
        if previous is None or self._lit_view is None:
            return False
        motion = changed_share(scene, previous[0]) * POLL_SECONDS / (frame.time - previous[1])
        sudden = motion > CHANGED_SHARE + SUDDEN * self._usual_motion
        self._usual_motion += USUAL_DRIFT * (min(motion, 0.2) - self._usual_motion)

        if changed_share(scene, self._lit_view) >= CHANGED_SHARE:
            self._changed, self._changed_at = True, now
        elif not self._changed:
            self._lit_view += DRIFT * (scene - self._lit_view)
            if not self._hand_in_view:
                self._empty_view = self._lit_view
        if self._changed and self._is_empty(scene):
            self._lit_view, self._changed, self._due_at = self._empty_view, False, math.inf
            return self._hand_in_view

        if self._follower:
            return self._follow(self._follower, frame.pixels, now)
        if self._changed and now < self._due_at:
            at_once = self._hand_in_view or sudden or self._glimpses(frame.pixels, now)
            self._due_at = min(self._due_at, now if at_once else self._flashed_at + RELOOK_SECONDS)
        return False

    def _is_empty(self, scene: Floats) -> bool:
        empty = self._empty_view
        return empty is not None and changed_share(scene, empty) < CHANGED_SHARE

    def _follow(self, follower: Follower, frame: Grey, now: float) -> bool:
        followed = follower.follow(frame)
        if followed is Followed.LOST and not self._finder.glimpses(frame):
            self._lost_polls += 1
            if self._lost_polls < LOST_POLLS:
                return False
            self._changed, self._due_at = True, now
            return True
        self._lost_polls = 0
        if followed is Followed.SAME_SKIN:
            self._due_at = self._asked_at
        elif now - self._changed_at < FURNITURE_SECONDS:
            self._due_at = now
        return False

    def _glimpses(self, frame: Grey, now: float) -> bool:
        if now - self._glimpsed_at < GLIMPSE_SECONDS:
            return False
        self._glimpsed_at = now
        return self._finder.glimpses(frame)

    def _flash(self, last: Frame) -> Seen:
        coming = self._flasher.flash(last, self._pattern())
        taken = [next(coming) for _ in range(REFERENCES + 1)]
        unlit, lit = taken[0], taken[-1]
        if any(frame.pixels.shape != lit.pixels.shape for frame in taken):
            raise DroppedFrameError  # only a simulated camera does this
        self._lit_view, self._changed = thumbnail(unlit.pixels), False
        self._flashed_at, self._due_at = self._clock.monotonic(), math.inf
        self._asked_at = math.inf
        last_seen = self._corners if self._hand_in_view else None
        self._hand_in_view, self._follower, self._corners = True, None, None

        if (hand := self._hand_in(unlit, lit, last_seen)) is Absent.NO_HAND:
            self._hand_in_view = False
        if isinstance(hand, SeenPalm):
            self._corners = hand.corners
            return PalmFlash(taken, coming, Square.of(hand.corners), hand.crop)
        return hand

    def _hand_in(
        self, unlit: LitFrame, lit: LitFrame, last_seen: Floats | None
    ) -> SeenPalm | Reason | Spoiled | Absent:
        """Look in the lit frame as it is: subtracting from a moving hand would leave ghosts."""
        shape = lit.pixels.shape
        centre = illumination(unlit.pixels, lit.pixels, lit.lit, middle(shape))
        if centre.shows_something and (palm := self._finder.find(lit.pixels, last_seen)):
            region = Square.of(palm.corners).region(shape)
            light = illumination(unlit.pixels, lit.pixels, lit.lit, region)
            if light.shows_something:
                return light.spoiled or palm
        if centre.spoiled is Spoiled.DAYLIGHT and centre.clipped > MOST_CLIPPED:
            return centre.spoiled
        if centre.nearest > NEAR:
            return Reason.GLARE if centre.clipped > MOST_CLIPPED else Reason.NO_HAND
        return Absent.NO_HAND
