"""`palmgate-door run`: starts the daemon, and runs its loop until it is told to stop."""

import gc
import signal
import sys
import threading
from contextlib import ExitStack, closing
from functools import partial

import cv2

from device.capture.light import RingLight
from device.daemon.control.server import listening, serving
from device.daemon.control.sessions import SiteSessions
from device.daemon.runtime.backends import Backends
from device.daemon.state.clock import SystemClocks
from device.daemon.state.folder import door_key, locked_folder
from device.daemon.state.heap import trim_heap, use_one_arena
from device.daemon.state.persistent_state import PersistentState
from device.daemon.systemd import notify
from device.formats.events import Started, Stopped
from device.formats.places import remote_socket
from device.outputs.clock import REAL_TIME
from device.outputs.wiring import Wiring
from device.pipeline.recipe import RECIPE
from device.version import VERSION

# How long a thread may keep the interpreter from the one that switches the ring light. Python's
# own 5 ms is all the time that there is between two frames.
SWITCH_INTERVAL = 0.0005


def run(backends: Backends) -> None:
    config = backends.config
    with ExitStack() as stack:
        stack.enter_context(locked_folder(config.state))
        persistent_state = stack.enter_context(closing(PersistentState(config.state / "memory")))
        pins = backends.pins()
        has_relay = config.output == "relay" and not config.observe_only
        latch = partial(persistent_state.update, tampered=True)  # closing the lid does not undo it
        wiring = Wiring(pins, config.pins, config.lock, has_relay=has_relay, on_tamper=latch)
        stack.callback(wiring.close)
        light = RingLight(pins, config.pins, REAL_TIME)

        # Only now that the relay is off: importing the pipeline may mean minutes of compiling.
        use_one_arena()
        from device.daemon.control.requests import answer
        from device.daemon.runtime.assembly import assemble, assemble_watch
        from device.daemon.runtime.caches import drop_old_caches

        drop_old_caches()
        # Otherwise each full collection would go through all of numba's objects while a hand waits.
        gc.collect()
        gc.freeze()
        sys.setswitchinterval(SWITCH_INTERVAL)
        cv2.setNumThreads(1)  # on images this small, waking its threads costs more than they save
        stopping = threading.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: stopping.set())
        door = assemble(stack, config, persistent_state, wiring, REAL_TIME, SystemClocks())
        ping = partial(notify, "WATCHDOG=1")
        watch = assemble_watch(stack, door, backends, backends.camera(light), light, ping)
        installed = door.gallery_manager.current
        started = Started(
            version=VERSION,
            recipe=RECIPE,
            gallery=installed.edition.number if installed else None,
            model=installed.model if installed else None,
            output=config.output,
            observe_only=config.observe_only,
            simulated=backends.stage is not None,
            memory_lost=door.persistent_state.damaged,
        )
        door.record(started)
        stack.callback(door.save)
        trim_heap()
        watch.step()  # so that the first status knows of the camera
        site = SiteSessions(door_key(config.state), persistent_state, partial(answer, door))
        # Anyone may connect to the site's socket, since only the site's key is obeyed there.
        for_site = listening(remote_socket(config.control.socket), 0o666, site.handshake)
        with for_site, serving(config.control, site.local):
            notify("READY=1")
            while not stopping.is_set():
                watch.step()
            notify("STOPPING=1")
        door.record(Stopped())
