"""`palmgate-door record`: saves what a reader sees as scenes, which the simulator replays.

It searches no gallery and drives no output but the ring light, so it cannot unlock.
"""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import count
from pathlib import Path

import cv2
import numpy as np

from device.capture.ambient import Spoiled
from device.capture.flash import FLASH_SECONDS, DroppedFrameError, single_quarters, whole_ring
from device.capture.light import DIM, RingLight
from device.capture.patch import Skin
from device.capture.photographs import FIRST_LIT, PalmFlash
from device.capture.scanner import Absent, Scanner
from device.capture.shows import REFERENCE_EXPOSURE
from device.capture.simulated import SimulatedCamera
from device.capture.stage import SCENES_FILE, QuarterImages, Scene, Scenes
from device.capture.tone import to_grey
from device.daemon.runtime.backends import Backends
from device.daemon.state.folder import locked_folder
from device.formats.files import replace_file
from device.outputs.clock import REAL_TIME, Clock
from device.outputs.settings import QUARTERS
from device.pipeline.arrays import Floats
from device.pipeline.retry import Reason

FLASHES = 3  # of each presentation: as many as a door takes of a stranger


def record(
    backends: Backends, folder: Path, wanted: int, seconds: float, clock: Clock = REAL_TIME
) -> int:
    """Save presentations in numbered folders. Returns 1 if the time runs out before the last."""
    config, saved = backends.config, 0
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    gain = REFERENCE_EXPOSURE / (config.camera.exposure_us * config.camera.gain)
    with ExitStack() as stack:
        stack.enter_context(locked_folder(config.state))
        light = RingLight(stack.enter_context(closing(backends.pins())), config.pins, clock)
        camera = backends.camera(light, clock)
        pattern = single_quarters if config.pins.quarters else whole_ring
        scanner = Scanner(camera, light, backends.finder(), pattern, config.camera, clock)
        stack.enter_context(closing(scanner))
        _say("Show a hand or a print for two seconds, and take it away. Nobody is let in.")
        for flashes in _presentations(scanner, clock, clock.monotonic() + seconds):
            print(_save(flashes, folder.resolve(), gain), flush=True)
            if isinstance(camera, SimulatedCamera):
                camera.answered()
            if (saved := saved + 1) == wanted:
                return 0
    _say(f"Time ran out after {saved} of {wanted}.")
    return 1


def _presentations(scanner: Scanner, clock: Clock, deadline: float) -> Iterator[list[PalmFlash]]:
    """Yield the first few flashes at each hand. The next must wait until the view has had none."""
    flashes: list[PalmFlash] = []
    is_saved, advised = False, None
    while clock.monotonic() < deadline:
        seen = scanner.poll()
        if isinstance(seen, PalmFlash):
            try:
                seen.finish()
            except DroppedFrameError:
                scanner.look_again()
                continue
            if is_saved:
                scanner.follow(seen)
                continue
            flashes += [seen] * seen.steady
            scanner.look_again()
        elif isinstance(seen, Reason | Spoiled) and seen is not advised:
            _say(advised := seen)
        if len(flashes) == FLASHES or (flashes and seen is Absent.NO_HAND):
            yield flashes
            flashes, is_saved = [], True
        if seen is Absent.NO_HAND:
            is_saved, advised = False, None


def _save(flashes: list[PalmFlash], folder: Path, gain: float) -> Path:
    own = next(path for number in count(1) if not (path := folder / str(number)).exists())
    own.mkdir(mode=0o700)
    scenes = []
    for number, flash in enumerate(flashes, 1):
        paths = {}
        for name, light in _lights(flash).items():
            paths[name] = Path(f"{number}-{name}.png")
            image = cv2.imencode(".png", to_grey(light * np.float32(gain)))[1]
            replace_file(own / paths[name], image.tobytes())
        # The last scene lasts long enough for a door to finish, whenever it began.
        seconds = FLASH_SECONDS * (1 if number < len(flashes) else 1 + FLASHES)
        unlit = paths.pop("unlit")
        scenes.append(
            Scene(seconds=seconds, lit=QuarterImages(**paths), unlit=unlit, drift=_drift(flash))
        )
    written = Scenes(scenes=scenes).model_dump_json(indent=1, include={"scenes"})
    replace_file(own / SCENES_FILE, written.encode())
    return own


def _lights(flash: PalmFlash) -> dict[str, Floats]:
    """What each quarter adds at full power, and the room's light alone."""
    added: dict[str, list[Floats]] = {name: [] for name in QUARTERS}
    for index, frame in enumerate(flash.frames[FIRST_LIT:], FIRST_LIT):
        more = flash.light(index) - flash.light(index % FIRST_LIT)  # the same phase of flicker
        for name in frame.lit:
            added[name].append(more / ((1 - DIM) * len(frame.lit)))
    quarters = {name: np.mean(lights, axis=0) for name, lights in added.items()}
    dim = np.mean([flash.light(index) for index in range(FIRST_LIT)], axis=0)
    return quarters | {"unlit": dim - DIM * np.sum(list(quarters.values()), axis=0)}


def _drift(flash: PalmFlash) -> tuple[float, float]:
    first = flash.places[FIRST_LIT]
    last = Skin(flash.first_lit, first).find(flash.frames[-1].pixels, 2, flash.places[-1]).square
    seconds = flash.frames[-1].time - flash.frames[FIRST_LIT].time
    return round((last.x - first.x) / seconds, 1), round((last.y - first.y) / seconds, 1)


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
