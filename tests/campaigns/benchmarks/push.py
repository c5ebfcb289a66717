"""What one person's change costs, until it is in force at three doors of 10,000 palms.

Run it as `python -m tests.campaigns.benchmarks.push DATA [PALMS]`. It needs 5 GB of disk.

The command, the console, ssh, sshd and the daemons are real, and all share this computer.
"""

import os
import socket
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch

from device.formats import control
from device.formats.keys import show_key
from tests.campaigns.benchmarks import commands, sites
from tests.support.rig import Rig, until
from tests.support.sshd import Sshd
from tools.fleet import link
from tools.fleet.push import push
from tools.site.db.store import Store
from tools.site.doors import doors, identity
from tools.site.people import people, terms
from tools.site.privacy import audit

DOORS, TRIALS = 3, 3


class Site:
    def __init__(self, store, rigs):
        self.store, self.rigs, self.ids = store, rigs, []

    def add(self):
        with self.store.writing():
            self.ids.append(person := people.insert(self.store, f"Joiner {len(self.ids)}").id)
            sites.copy_palm(self.store.db, len(self.ids), person)
            audit.record(self.store, "enroll", person=person)

    def change(self):
        terms.change(self.store, self.ids[0], card=time.time_ns())

    def push(self):
        assert all(one.ok for one in push(self.store, doors.every_door(self.store)))

    def command(self):
        commands.run(self.store.folder, "push")

    @contextmanager
    def console(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        process = commands.start(self.store.folder, "serve", "--port", port)
        try:
            self.seconds(self.change, lambda: None)  # until it has loaded all that it needs
            yield process.pid
        finally:
            process.terminate()
            process.wait()

    def seconds(self, change, deliver):
        """From the change being stored, until the last door's own event."""
        before = [rig.status()["last_event"] for rig in self.rigs]
        change()
        began = time.time()
        deliver()
        times = []
        for rig, last in zip(self.rigs, before, strict=True):
            rig.ask(control.Wait(last_event=last, seconds=60))
            times.append(until(lambda: rig.events("gallery", last))[0]["time"])  # noqa: B023
        time.sleep(1)  # the site records it
        return max(times) - began


def figure(rig, file, key):
    text = Path(f"/proc/{rig.process.pid}/{file}").read_text()
    return int(text.partition(f"{key}:")[2].split()[0])


def traffic(site):
    """What a door is sent and writes for a new person, and its memory meanwhile."""
    rig, sent, write = site.rigs[0], [], link._Watched.write
    Path(f"/proc/{rig.process.pid}/clear_refs").write_text("5")  # its peak starts again
    written, resident = figure(rig, "io", "write_bytes"), figure(rig, "status", "VmRSS")
    site.add()
    with patch.object(
        link._Watched, "write", lambda to, data: (sent.append(len(data)), write(to, data))
    ):
        site.push()
    print(f"Sent to each door: {sum(sent) / DOORS / 1e3:.0f} kB")
    print(f"Written at one: {(figure(rig, 'io', 'write_bytes') - written) / 1e3:.0f} kB")
    peak = figure(rig, "status", "VmHWM")
    print(f"Its memory: {resident / 1024:.0f} MB before, and {peak / 1024:.0f} MB at the peak")


def processor_seconds(pid):
    """Of a process and the children that it has waited for."""
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def show(case, site, change, deliver, sender):
    pids = sender, site.rigs[0].process.pid
    before = list(map(processor_seconds, pids))
    times = [site.seconds(change, deliver) for _ in range(TRIALS)]
    host, door = (
        (processor_seconds(p) - was) / TRIALS for p, was in zip(pids, before, strict=True)
    )
    print(f"{case}: median {statistics.median(times):.2f} s, worst {max(times):.2f} s.", end=" ")
    print(f"Processor: {host:.2f} s at the site, {door:.2f} s at a door", flush=True)


def main(data, count, folder, stack):
    sshd = stack.enter_context(Sshd(folder / "ssh"))
    os.environ.update(sshd.environment)
    store = stack.enter_context(Store(sites.copy_to(folder / "site", data, count)))
    site = Site(store, [stack.enter_context(Rig(folder / str(n))) for n in range(DOORS)])
    for number, rig in enumerate(site.rigs):
        door = doors.pair(store, f"door{number}", rig.start()["key"])
        doors.set_address(store, door, sshd.serve(door.name, rig))
        rig.ask(control.Pair(site_key=show_key(identity.signing_key(store).public_key())))
    whole = site.seconds(lambda: None, site.command)
    size = (site.rigs[0].state / "gallery").stat().st_size
    print(f"{count:,} palms. A whole gallery, of {size / 1e6:.0f} MB: {whole:.1f} s", flush=True)
    os.sync()
    traffic(site)
    show("One added, by `push`", site, site.add, site.command, os.getpid())
    with site.console() as pid:
        show("One added, by the console", site, site.add, lambda: None, pid)
        show("One changed, by the console", site, site.change, lambda: None, pid)
    site.rigs[0].kill()
    began, status = time.monotonic(), site.rigs[0].start()
    assert status["serving"]
    took, read = time.monotonic() - began, figure(site.rigs[0], "io", "rchar")
    print(f"A door starts in {took:.1f} s, and reads {read / 1e6:.0f} MB with its program")
    print(
        f"The targets are 2 s and 1 MB. Load: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores."
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as at, ExitStack() as opened:
        main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else sites.LARGE, Path(at), opened)
