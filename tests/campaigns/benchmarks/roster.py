"""How long a large import takes on a site of 10,000 palms, and how long it holds up a revocation.

Each command is a process of its own. A revocation starts at the worst moment: as the import takes
the site's write lock, or at once if it takes none.
"""

import csv
import random
import sqlite3
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

from tests.campaigns.benchmarks import sites
from tests.campaigns.benchmarks.commands import run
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


def measure(site, file, *options, status=0):
    """The seconds of the command, of its processor, of its write lock, and of a revocation."""
    run(site, "reinstate", "Witness")
    with (
        ThreadPoolExecutor(2) as pool,
        closing(sqlite3.connect(site / "site.db", timeout=0, isolation_level=None)) as db,
    ):
        locked, held = None, 0
        task = pool.submit(run, site, "people", "import", file, *options, statuses=(status,))
        revocation = pool.submit(run, site, "revoke", "Witness") if "--dry-run" in options else None
        while not task.done():
            try:
                db.executescript("BEGIN IMMEDIATE; ROLLBACK")
                held, locked = max(held, time.monotonic() - locked if locked else 0), None
            except sqlite3.OperationalError:
                locked = locked or time.monotonic()
                revocation = revocation or pool.submit(run, site, "revoke", "Witness")
            time.sleep(POLL)
        waited = (revocation or pool.submit(run, site, "revoke", "Witness")).result().wall
        assert db.execute("SELECT revoked_at FROM people WHERE name = 'Witness'").fetchone()[0]
    return *task.result()[:2], held, waited


def trials(data, folder, count):
    def save(rows, first=0):
        with (folder / "staff.csv").open("w", newline="") as file:
            csv.writer(file).writerows(row[first:] for row in (HEADER, *rows))
        return folder / "staff.csv"

    site, rows = sites.copy_to(folder / "site", data), list(staff(count, 1))
    run(site, "people", "add", "Witness")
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
    assert found == (sites.LARGE + count + 1, count // LEAVERS + 1)
    # The most searching for near names: nobody fits exactly, and no staff number rules anyone out.
    others = save(staff(count, 2), first=1)
    yield "all strangers, with no numbers", measure(site, others, "--dry-run", status=2)


def main(data, count=20_000):
    print(f"{f'{count:,} rows':32}  command  processor  write lock  revocation")
    with tempfile.TemporaryDirectory() as folder:
        for name, (wall, used, held, waited) in trials(data, Path(folder), count):
            print(
                f"{name:32} {wall:6.1f} s {used:8.1f} s {held:9.2f} s {waited:9.2f} s", flush=True
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
