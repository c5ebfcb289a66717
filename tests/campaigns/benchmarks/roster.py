"""How long a large import takes, and how long it can hold up a revocation.

Each command is a process of its own. A revocation starts at the worst moment: as the import takes
the site's write lock, or at once if it takes none.
"""

import csv
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

from tests.support.workbooks import write_workbook

HEADER = ["Employee ID", "Name", "Card", "Groups", "Start date", "End date", "Status", "E-mail"]
SYLLABLES = [first + second for first in "bdfgklmnprstvz" for second in ("a", "e", "i", "o", "ur")]
LEAVERS = 20  # one person in this many
POLL = 0.005


def staff(count, seed):
    """As in a real firm, a few hundred first names and a few thousand surnames recur."""
    chance = random.Random(seed)
    first, last = (
        ["".join(chance.choices(SYLLABLES, k=length)).title() for _ in range(number)]
        for length, number in ((2, 400), (3, 4000))
    )
    names = {f"{chance.choice(first)} {chance.choice(last)}": None for _ in range(2 * count)}
    for number, name in enumerate(list(names)[:count], seed * count):
        start = date(2015, 1, 1) + timedelta(chance.randrange(4000))
        end = date.today() + timedelta(chance.randrange(1, 2000))
        group, mail = f"Department {number % 40}", f"{name.replace(' ', '.')}@example.org"
        yield [number, name, 10 * number, group, start, end, "Active", mail]


def palmgate(site, *arguments):
    command = [sys.executable, "-m", "tools.cli", "--site", site, *arguments]
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    return subprocess.Popen(command, **quiet)


def finish(process, status=0):
    """Waits for it, and returns the seconds of processor that it used."""
    _, result, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(result)
    assert process.returncode == status, process.args
    return usage.ru_utime + usage.ru_stime


def revoke(site):
    began = time.monotonic()
    finish(palmgate(site, "revoke", "Witness"))
    return time.monotonic() - began


def measure(site, file, *options, status=0):
    """The seconds of the command, of its processor, of its write lock, and of a revocation."""
    finish(palmgate(site, "reinstate", "Witness"))
    with (
        ThreadPoolExecutor(2) as pool,
        closing(sqlite3.connect(site / "site.db", timeout=0, isolation_level=None)) as db,
    ):
        began, locked, held = time.monotonic(), None, 0
        run = pool.submit(finish, palmgate(site, "people", "import", file, *options), status)
        revocation = pool.submit(revoke, site) if "--dry-run" in options else None
        while not run.done():
            try:
                db.executescript("BEGIN IMMEDIATE; ROLLBACK")
                held, locked = max(held, time.monotonic() - locked if locked else 0), None
            except sqlite3.OperationalError:
                locked = locked or time.monotonic()
                revocation = revocation or pool.submit(revoke, site)
            time.sleep(POLL)
        wall, waited = time.monotonic() - began, (revocation or pool.submit(revoke, site)).result()
        assert db.execute("SELECT revoked_at FROM people WHERE name = 'Witness'").fetchone()[0]
    return wall, run.result(), held, waited


def trials(folder, count):
    def save(rows, first=0):
        with (folder / "staff.csv").open("w", newline="") as file:
            csv.writer(file).writerows(row[first:] for row in (HEADER, *rows))
        return folder / "staff.csv"

    site, rows = folder / "site", list(staff(count, 1))
    finish(palmgate(site, "init", site))
    finish(palmgate(site, "people", "add", "Witness"))
    yield "a preview", measure(site, save(rows), "--dry-run")
    yield "a first import", measure(site, save(rows), "--yes")
    yield "the same again", measure(site, save(rows), "--yes")
    book = write_workbook(folder / "staff.xlsx", {"Staff": [HEADER, *rows]})
    yield "the same, as .xlsx", measure(site, book, "--yes")
    for row in rows:
        row[3], row[5] = f"Department {row[0] % 41}", row[5] + timedelta(365)
        row[6] = "Active" if row[0] % LEAVERS else "Terminated"
    yield "everyone changed, 5% revoked", measure(site, save(rows), "--yes")
    with closing(sqlite3.connect(site / "site.db")) as db:
        found = db.execute("SELECT count(*), count(revoked_at) FROM people").fetchone()
    assert found == (count + 1, count // LEAVERS + 1)
    # The most searching for near names: nobody fits exactly, and no staff number rules anyone out.
    others = save(staff(count, 2), first=1)
    yield "all strangers, with no numbers", measure(site, others, "--dry-run", status=2)


def main(count=20_000):
    print(f"{f'{count:,} rows':32}  command  processor  write lock  revocation")
    with tempfile.TemporaryDirectory() as folder:
        for name, (wall, used, held, waited) in trials(Path(folder), count):
            print(
                f"{name:32} {wall:6.1f} s {used:8.1f} s {held:9.2f} s {waited:9.2f} s", flush=True
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[2:]))  # after the folder of palms, which every benchmark is given
