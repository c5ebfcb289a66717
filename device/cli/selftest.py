"""`palmgate-door selftest`: what is wrong with this door, and what to do about it."""

import shutil
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from device.capture.camera import Camera
from device.capture.checks.hardware import HardwareTest
from device.capture.checks.reader import Check, Prompt
from device.capture.checks.ring import NAMES
from device.capture.light import RingLight
from device.capture.relief.standin import with_relief
from device.capture.simulated import SimulatedCamera
from device.capture.tone import to_grey
from device.cli.client import NotRunningError, ask
from device.daemon.runtime.backends import Backends
from device.daemon.state.blocklist import Blocklist
from device.daemon.state.clock import SystemClocks, Timekeeper
from device.daemon.state.folder import StateError, door_key, locked_folder
from device.daemon.state.gallery_manager import GalleryManager
from device.daemon.state.persistent_state import PersistentState
from device.daemon.state.proof import forget_proof, proved, record_proof
from device.formats.config import Config
from device.formats.control import Status
from device.models.relief import load_relief_check
from device.outputs.clock import REAL_TIME, Clock
from device.outputs.osdp_key import load_key

EVENT_BYTES = 1000
ONE_PIECE = (
    "a one-piece ring cannot tell a hand from a print: wire it in four quarters and name their "
    "pins, or set accept_prints = true"
)
SHEET_LIGHT, SHEET_SECONDS = 0.5, 10.0  # of the simulated sheet


def selftest(backends: Backends, clock: Clock = REAL_TIME) -> int:
    """Print a line for each check. Returns the exit status: 0 if the door is fit to serve."""
    config = backends.config
    try:
        ask(config.control.socket, Status())
    except NotRunningError:
        pass
    else:
        raise StateError("the running door holds the camera: stop it first, or use `status`")
    with locked_folder(config.state):
        checks = _check_hardware(backends, clock) + _check_state(config)
    for check in checks:
        print(f"{'ok' if check.ok else 'FIX':<5}{check.name:<12}{check.detail}")
    return int(not all(check.ok for check in checks))


def _check_hardware(backends: Backends, clock: Clock) -> list[Check]:
    config, cameras = backends.config, []

    def make_camera(light: RingLight) -> Camera:
        cameras.append(backends.camera(light, clock))
        return cameras[-1]

    def prompt(what: Prompt) -> None:
        print(what, flush=True)
        if what is Prompt.SHEET and isinstance(cameras[-1], SimulatedCamera):
            _swap_hand_for_sheet(cameras[-1])

    models = backends.finder(), load_relief_check()
    test = HardwareTest(
        backends.pins, make_camera, *models, config.pins, config.camera, prompt, clock
    )
    if config.accept_prints:
        accepted = "not checked: accept_prints is set, so a photograph of a palm opens this door"
        return [*test.run(prove_ring=False), Check("quarters", True, accepted)]
    if not config.pins.quarters:
        return [*test.run(prove_ring=False), Check("quarters", False, ONE_PIECE)]
    checks = test.run(prove_ring=True)
    ring = {check.name: check for check in checks if check.name in NAMES}
    simulated = backends.stage is not None
    if simulated and proved(config):
        return checks  # the real reader's proof stays as it is
    if all(check.ok for check in ring.values()):
        record_proof(config, simulated=simulated)
    elif ring["quarters"].ran and not ring["quarters"].ok:
        # Nothing less takes a proof away: a test run with nobody at the door must not shut it.
        forget_proof(config)
    return checks


def _swap_hand_for_sheet(camera: SimulatedCamera) -> None:
    """Play the installer. Whatever has been staged already is shown first."""
    camera.answered()
    height, width = camera.capture().pixels.shape
    blank = np.full((height, width), SHEET_LIGHT, np.float32)
    lit = {}
    for quarter, light in with_relief(blank, None, flat=True).items():
        lit[quarter] = camera.stage.folder.resolve() / f"sheet-{quarter}.png"
        lit[quarter].write_bytes(cv2.imencode(".png", to_grey(light))[1].tobytes())
    camera.stage.play([{"seconds": SHEET_SECONDS, "lit": lit}])


def _check_state(config: Config) -> list[Check]:
    with closing(PersistentState(config.state / "memory")) as state:
        checks = [*_check_gallery_and_clock(config, state), _check_disk(config, state)]
        revocations, saved = Blocklist(config.state, state).failure, state.values
    tamper = "the housing was opened: inspect the reader, then run `palmgate-door clear-alarms`"
    lockdown = "nobody is let in until `palmgate-door lockdown off`"
    checks += [
        Check("revocations", not revocations, revocations or "none is missing"),
        Check("tamper", not saved.tampered, tamper if saved.tampered else "no alarm"),
        Check("lockdown", not saved.lockdown, lockdown if saved.lockdown else "off"),
    ]
    if config.output == "osdp" and not config.observe_only:
        checks.append(_check_panel(config))
    return checks


def _check_gallery_and_clock(config: Config, state: PersistentState) -> list[Check]:
    gallery_manager = GalleryManager(config.state, door_key(config.state), state)
    if loaded := gallery_manager.current:  # a start reads no palm
        loaded.gallery.check_next(len(loaded.gallery))
    time = Timekeeper(state, SystemClocks(), trust_system=config.clock.trust_system)
    if installed := gallery_manager.current:
        time.gallery_made = installed.contents.made_at.timestamp()
        time.check()
        people = len(installed.contents.members)
        gallery = Check("gallery", True, f"number {installed.edition.number}; people: {people}")
    else:
        gallery = Check("gallery", False, str(gallery_manager.failure))
    remedy = "fit a real-time clock with a good battery, then run `palmgate-door set-time`"
    clock = Check("clock", not time.doubt, f"{time.doubt}: {remedy}" if time.doubt else "trusted")
    return [gallery, clock]


def _check_disk(config: Config, state: PersistentState) -> Check:
    if state.failure:
        return Check("disk", False, state.failure)
    free, needed = shutil.disk_usage(config.state).free, config.log.most_events * EVENT_BYTES
    advice = "" if free >= needed else f", and a full log takes {needed >> 20}: make room"
    return Check("disk", not advice, f"{free >> 20} MiB free{advice}")


def _check_panel(config: Config) -> Check:
    """Only the running door can say whether the panel is polling it."""
    remedy = "start the door, and run `palmgate-door pair-panel`"
    if not Path(config.osdp.port).exists():
        return Check("panel", False, f"there is no serial port {config.osdp.port}: check osdp.port")
    try:
        paired = load_key(config.state / "osdp.key") is not None
    except ValueError as error:
        return Check("panel", False, f"{error}: {remedy}")
    return Check("panel", paired, "paired" if paired else f"not paired: {remedy}")
