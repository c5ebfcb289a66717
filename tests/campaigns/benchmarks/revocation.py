"""How soon a revocation and a lockdown are in force, while other things compete with them.

Run it as `python -m tests.campaigns.benchmarks.revocation [DATA] [TRIALS]`. It needs no data.

The command, ssh, sshd and the daemon are real. The time runs from starting the command until the
daemon's own event, so it includes starting Python on both sides.
"""

import csv
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from itertools import count, product
from pathlib import Path

from device.formats import control
from device.formats.keys import show_key
from device.formats.places import remote_socket
from tests.campaigns.benchmarks.roster import HEADER, staff
from tests.support.crowd import crowd
from tests.support.rig import Rig, keep_bytecode
from tests.support.sshd import Sshd
from tools.site.db.store import Store
from tools.site.doors import doors, identity
from tools.site.people import people

ROWS, TARGET = 20_000, 1.0


class Site:
    def __init__(self, folder, rig, sshd):
        self.folder, self.rig, self.leavers = folder, rig, count()
        self.environment = os.environ | sshd.environment | {"PALMGATE_SITE": str(folder / "site")}
        keep_bytecode(self.environment)
        with Store(folder / "site", create=True) as store, store.writing():
            door = doors.pair(store, "front", rig.start()["key"])
            doors.set_address(store, door, sshd.serve("front", rig))
            rig.ask(control.Pair(site_key=show_key(identity.signing_key(store).public_key())))
            for number in range(2000):
                people.insert(store, f"Leaver {number}")

    def start(self, *arguments):
        command, quiet = [sys.executable, "-m", "tools.cli", *arguments], subprocess.DEVNULL
        return subprocess.Popen(command, env=self.environment, stdout=quiet, stderr=quiet)

    def time(self, kind, *arguments):
        before, began = self.rig.status()["last_event"], time.time()
        assert self.start(*arguments).wait() == 0
        return self.rig.events(kind, before)[0]["time"] - began

    def revoke(self):
        return self.time("revocation", "revoke", f"Leaver {next(self.leavers)}")

    def lock_down(self):
        self.rig.ask(control.Lockdown(on=False))
        return self.time("command", "door", "lockdown", "--all")

    @contextmanager
    def importing(self):
        """Yields whether a roster of new people is still being imported."""
        with (roster := self.folder / "roster.csv").open("w", newline="") as file:
            csv.writer(file).writerows([HEADER, *staff(ROWS, 1)])
        process = self.start("people", "import", roster, "--yes")
        yield lambda: process.poll() is None
        assert process.wait() == 0


def show(case, times):
    figures = f"{statistics.median(times):6.2f} {max(times):6.2f} {len(times):6}"
    print(f"{case:<44}{figures}", flush=True)


def main(trials):
    with (
        tempfile.TemporaryDirectory() as short,
        Sshd(Path(short) / "ssh") as sshd,
        Rig(Path(short) / "door") as rig,
    ):
        site = Site(Path(short), rig, sshd)
        site.revoke()  # writes the ssh key and the bytecode
        print(f"{'Seconds until in force':<44}median  worst trials")
        used = _processor_time()
        site.revoke()
        used, cases = _processor_time() - used, defaultdict(list)
        for _, size in product(range(trials), (0, 64, 1000)):  # in turn, so that all meet one load
            with crowd(remote_socket(rig.folder / "socket"), size):
                cases[f"revoke, {size:,} connections"].append(site.revoke())
                cases[f"lockdown, {size:,} connections"].append(site.lock_down())
        for case, times in cases.items():
            show(case, times)
        with site.importing() as running:
            times = [site.revoke()]
            while running():
                times.append(site.revoke())
        show(f"revoke, throughout a {ROWS:,}-row import", times)
    print(f"The target is {TARGET:g} s. Load: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores.")
    print(f"One whole `revoke`, with its ssh, takes {used:.2f} s of the laptop's processor.")


def _processor_time():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


if __name__ == "__main__":
    main(int(sys.argv[2]) if sys.argv[2:] else 10)
