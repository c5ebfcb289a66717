"""`palmgate-door selftest`: what is wrong with this door, and what to do about it."""

import shutil
import sys
from contextlib import closing

from device.capture.checks import HOLD, Check, check_hardware
from device.cli.client import NotRunningError, ask
from device.daemon.runtime.backends import Backends
from device.daemon.state.clock import SystemClocks, Timekeeper
from device.daemon.state.folder import StateError, door_key, locked_folder
from device.daemon.state.gallery_manager import GalleryManager
from device.daemon.state.persistent_state import PersistentState
from device.formats.config import Config
from device.formats.control import Status

EVENT_BYTES = 1000


def selftest(backends: Backends) -> int:
    config = backends.config
    try:
        ask(config.control.socket, Status())
    except NotRunningError:
        pass
    else:
        raise StateError("the running door holds the camera: stop it first, or use `status`")
    with locked_folder(config.state):
        print(f"For the light and the focus, {HOLD}.", file=sys.stderr, flush=True)
        checks = check_hardware(backends.pins, backends.camera, config.pins, config.camera)
        checks += _check_state(config)
    for check in checks:
        print(f"{'ok' if check.ok else 'FIX':<5}{check.name:<9}{check.detail}")
    return int(not all(check.ok for check in checks))


def _check_state(config: Config) -> list[Check]:
    with closing(PersistentState(config.state / "memory")) as persistent_state:
        gallery_manager = GalleryManager(config.state, door_key(config.state), persistent_state)
        time = Timekeeper(persistent_state, SystemClocks(), trust_system=config.clock.trust_system)
        if installed := gallery_manager.current:
            time.gallery_made = installed.contents.made_at.timestamp()
            time.check()
            people = len(installed.contents.members)
            gallery = Check("gallery", True, f"number {installed.edition.number}; people: {people}")
        else:
            gallery = Check("gallery", False, str(gallery_manager.failure))
    remedy = "fit a real-time clock with a good battery, then run `palmgate-door set-time`"
    clock = Check("clock", not time.doubt, f"{time.doubt}: {remedy}" if time.doubt else "trusted")
    free, needed = shutil.disk_usage(config.state).free, config.log.most_events * EVENT_BYTES
    advice = "" if free >= needed else f", and a full log takes {needed >> 20}: make room"
    return [gallery, clock, Check("disk", not advice, f"{free >> 20} MiB free{advice}")]
