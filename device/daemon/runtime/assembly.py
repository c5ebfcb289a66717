"""Putting a door together from its config and its state folder."""

from contextlib import ExitStack, closing, suppress

from device.daemon.access.door import Door
from device.daemon.state.blocklist import Blocklist
from device.daemon.state.clock import SystemClocks, Timekeeper
from device.daemon.state.folder import door_key
from device.daemon.state.gallery_manager import GalleryManager
from device.daemon.state.journal import Journal
from device.daemon.state.persistent_state import PersistentState
from device.formats.config import Config
from device.formats.keys import door_id
from device.formats.revocations import Ledger, LedgerError
from device.outputs.clock import Clock
from device.outputs.osdp_reader import OsdpReader
from device.outputs.wiring import Wiring


def assemble(
    stack: ExitStack,
    config: Config,
    memory: PersistentState,
    wiring: Wiring,
    clock: Clock,
    clocks: SystemClocks,
) -> Door:
    """`stack` closes its parts."""
    folder, key = config.state, door_key(config.state)
    time = Timekeeper(memory, clocks, trust_system=config.clock.trust_system)
    name, most = door_id(key.public_key()), config.log.most_events
    journal = stack.enter_context(closing(Journal(folder / "events.db", name, most, memory, time)))
    gallery_manager, blocklist, panel = (
        GalleryManager(folder, key, memory),
        Blocklist(folder, memory),
        None,
    )
    if gallery_manager.current and (carried := gallery_manager.current.contents.revocations):
        with suppress(LedgerError):  # the power may have failed just after the gallery came
            blocklist.merge(Ledger.unpack(carried))
    wiring.was_tampered = memory.facts.tampered  # before the panel is first told
    if config.output == "osdp" and not config.observe_only:
        panel = stack.enter_context(closing(OsdpReader(config.osdp, folder / "osdp.key", wiring)))
    return Door(config, memory, time, gallery_manager, blocklist, journal, wiring, panel, clock)
