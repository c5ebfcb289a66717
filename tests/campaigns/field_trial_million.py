"""`python -m tests.campaigns.field_trial_million [EVENTS]`: the report on a large made-up site."""

import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

from tests.support.logbook import Logbook
from tests.support.made_up_site import visits
from tests.support.rig import ROOT
from tools.logs.store import take_in
from tools.site.db.store import Store
from tools.site.doors import doors, identity

EVENTS, DOORS, PEOPLE, VISITS = 1_000_000, 40, 2000, 60  # a year, nearly
MOST_MEMORY, MOST_PAGE = 1e9, 5e6
# An installed Palmgate has its bytecode, without which each start takes seconds.
INSTALLED = {"PYTHONPYCACHEPREFIX": str(ROOT / "build" / "bytecode"), **os.environ}
INSTALLED |= {"PYTHONPATH": str(ROOT), "PYTHONDONTWRITEBYTECODE": ""}


def make_site(folder, events):
    """Every event is a presentation, which costs the most."""
    books = [Logbook() for _ in range(DOORS)]
    made = islice(visits(DOORS, PEOPLE, events // (DOORS * VISITS) + 1, VISITS), events)
    with Store(folder, create=True) as store, store.writing():
        identity.set_time_zone(store, "Europe/Berlin")
        paired = [doors.pair(store, f"Door {at + 1}", book.key) for at, book in enumerate(books)]
        while pulled := list(islice(made, 20_000)):
            for door, fields in pulled:
                books[door].write(**fields)
            for door, book in zip(paired, books, strict=True):
                take_in(store, door, book.lines)
                book.lines.clear()


def measured(*arguments):
    """What a command prints, its wall and CPU seconds, and its peak memory."""
    began = time.monotonic()
    command = [sys.executable, "-m", "tools.cli", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=INSTALLED) as process:
        out = process.stdout.read()
        _, status, used = os.wait4(process.pid, 0)
    assert status == 0, command
    return out, time.monotonic() - began, used.ru_utime + used.ru_stime, 1024 * used.ru_maxrss


def checks(folder, events=EVENTS):
    site, export, page = folder / "large", folder / "large.jsonl", folder / "large.html"
    make_site(site, events)
    measured("--site", site, "logs", "export", export)
    for name, command in (("site", ("--site", site, "report")), ("export", ("report", export))):
        out, wall, cpu, memory = measured(*command, "--json", "--out", page)
        report, size = json.loads(out), page.stat().st_size
        counted, findings = report["site"]["presentations"], len(report["findings"])
        yield (
            counted == events and not findings and memory <= MOST_MEMORY and size < MOST_PAGE,
            f"{counted:,} events of a healthy {name}: {wall:.1f} s ({cpu:.1f} s of CPU; the target "
            f"is 30), {memory / 1e6:.0f} MB, a page of {size / 1e6:.2f} MB, {findings} findings",
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for passed, words in checks(Path(scratch), *map(int, sys.argv[1:])):
            print("ok  " if passed else "FAIL", words)
