"""Putting a door together from its config and its state folder."""

from collections.abc import Callable
from contextlib import ExitStack, closing, suppress

from device.capture.camera import Camera
from device.capture.flash import halves, whole_ring
from device.capture.light import RingLight
from device.capture.scanner import Scanner
from device.capture.simulated import SimulatedCamera
from device.daemon.access.door import Door
from device.daemon.access.presentations import Presentations
from device.daemon.access.watch import Watch
from device.daemon.runtime.backends import Backends
from device.daemon.state.blocklist import Blocklist
from device.daemon.state.clock import SystemClocks, Timekeeper
from device.daemon.state.folder import door_key
from device.daemon.state.gallery_manager import GalleryManager
from device.daemon.state.journal import Journal
from device.daemon.state.persistent_state import PersistentState
from device.daemon.state.proof import proved
from device.daemon.state.warmup import drawn_sample
from device.formats.config import Config
from device.formats.keys import door_id
from device.formats.revocations import Ledger, LedgerError
from device.models.load import load_extractor
from device.models.relief import load_relief_check
from device.outputs.clock import Clock
from device.outputs.keypad.link import Keypad
from device.outputs.osdp_reader import OsdpReader
from device.outputs.wiring import Wiring


def assemble(
    stack: ExitStack,
    config: Config,
    persistent_state: PersistentState,
    wiring: Wiring,
    clock: Clock,
    clocks: SystemClocks,
) -> Door:
    """Build the door. Its parts are closed with `stack`."""
    folder, key = config.state, door_key(config.state)
    time = Timekeeper(persistent_state, clocks, trust_system=config.clock.trust_system)
    name, most = door_id(key.public_key()), config.log.most_events
    journal = stack.enter_context(
        closing(Journal(folder / "events.db", name, most, persistent_state, time))
    )
    gallery_manager = GalleryManager(folder, key, persistent_state)
    blocklist, panel = Blocklist(folder, persistent_state), None
    if gallery_manager.current and (carried := gallery_manager.current.contents.revocations):
        with suppress(LedgerError):  # the power may have failed just after the gallery came
            blocklist.merge(Ledger.unpack(carried))
    wiring.was_tampered = persistent_state.values.tampered  # before the panel is first told
    if config.output == "osdp" and not config.observe_only:
        panel = stack.enter_context(
            closing(OsdpReader(config.osdp, folder / "osdp.key", wiring, name))
        )
    door = Door(
        config, persistent_state, time, gallery_manager, blocklist, journal, wiring, panel, clock
    )
    if config.keypad.port:
        door.keypad = stack.enter_context(closing(Keypad(config.keypad, folder / "keypad.key")))
    return door


def assemble_watch(
    stack: ExitStack,
    door: Door,
    backends: Backends,
    camera: Camera,
    light: RingLight,
    ping: Callable[[], None],
) -> Watch:
    """Build the reader, and the loop that connects it to the door."""
    config, simulated = backends.config, isinstance(camera, SimulatedCamera)
    checks_relief = bool(config.pins.quarters) and not config.accept_prints
    door.cropped = backends.cropped
    door.ring_unproved = not (
        config.accept_prints or (checks_relief and (simulated or proved(config)))
    )
    drawn_sample()  # so that a damaged network stops the start, even with no gallery
    pattern = halves if checks_relief else whole_ring
    scanner = Scanner(camera, light, backends.finder(), pattern, config.camera, door.clock)
    stack.enter_context(closing(scanner))
    presentations = Presentations(
        door,
        scanner,
        load_extractor(),
        load_relief_check() if checks_relief else None,
        camera.answered if isinstance(camera, SimulatedCamera) else lambda: None,
    )
    return Watch(door, scanner, presentations, ping)
