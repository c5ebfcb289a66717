"""How soon the reader answers a panel that polls seven other readers too, at 9600 baud."""

import multiprocessing
import statistics
import tempfile
from contextlib import closing
from pathlib import Path

from device.outputs.osdp_key import store_key
from device.outputs.osdp_reader import OsdpReader
from device.outputs.settings import LockSettings, OsdpSettings, PinSettings
from device.outputs.simulated import SimulatedPins
from device.outputs.wiring import Wiring
from tests.support.wire_panel import POLL, WirePanel


def reply_times(polls=100, *, busy=False):
    """Seconds from the end of each poll to its reply, in a secure session.

    The reader has a process of its own. If `busy`, another thread there keeps Python busy.
    """
    spawn = multiprocessing.get_context("spawn")
    done = spawn.Event()
    with WirePanel(others=7, paced=True) as panel:
        reader = spawn.Process(target=serve, args=(panel.port, panel.key, busy, done))
        reader.start()
        try:
            assert panel.find(60)
            panel.connect()
            for _ in range(polls):
                assert panel.ask(POLL)
                assert panel.session
        finally:
            done.set()
            reader.join()
    return panel.reply_times[-polls:]


def serve(port, key, busy, done):
    with tempfile.TemporaryDirectory() as folder:
        store_key(key_path := Path(folder, "osdp.key"), key)
        wiring = Wiring(SimulatedPins(Path(folder)), PinSettings(), LockSettings(), has_relay=False)
        with closing(wiring), closing(OsdpReader(OsdpSettings(port=port), key_path, wiring)):
            while not done.wait(0 if busy else 1):
                sum(n * n for n in range(1_000_000 * busy))


def main():
    for busy in (False, True):
        times = reply_times(busy=busy)
        print(
            f"{'beside a busy thread' if busy else 'alone'}: median"
            f" {1000 * statistics.median(times):.0f} ms, longest {1000 * max(times):.0f} ms"
        )


if __name__ == "__main__":
    main()
