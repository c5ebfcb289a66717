"""`identify` beside the release's, and `train`, as whole commands on a site of 10,000 palms.

Run it as `python -m tests.campaigns.benchmarks.large_site DATA [PALMS]`. It needs 3.5 GB of disk.

The release enrols 50 palms for itself, and copies of 49 of them fill its site: what its `identify`
loads and scans does not depend on whose the palms are.
"""

import json
import sqlite3
import statistics
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.campaigns.benchmarks import distractors, sites
from tests.campaigns.benchmarks.commands import run
from tests.support.released import released
from tests.support.rig import ROOT
from tools.research.datasets import TONGJI, list_palms
from tools.site.db.store import DATABASE, Store

ENROLLED, TRIALS, DUPLICATES = 50, 5, 20


def released_site(data, folder, count):
    distractors.write_folders(data, folder / "crops", ENROLLED)
    run(site := folder / "released", "init", site, root=released().root)
    run(site, "enroll", "--from", folder / "crops", "--cropped", root=released().root)
    with closing(sqlite3.connect(site / DATABASE)) as db, db:
        for number in range(ENROLLED, count):
            db.execute("INSERT INTO people (id, name, enrolled_at) VALUES (?1, ?1, '')", (number,))
            sites.copy_palm(db, 2 + number % (ENROLLED - 1), number)
    return site


def identify(data, ours, theirs):
    """By turns, so that both meet the same load. The first run of each may compile."""
    probe, runs = list_palms(data, TONGJI)[0].probes[0], {"This version": [], "The release": []}
    for _ in range(1 + TRIALS):
        for times, site, root in zip(
            runs.values(), (ours, theirs), (ROOT, released().root), strict=True
        ):
            times.append(run(site, "identify", "--cropped", probe, root=root))
    medians = {
        name: [statistics.median(one[part] for one in times[1:]) for part in (0, 1)]
        for name, times in runs.items()
    }
    for name, (wall, processor) in medians.items():
        print(f"`identify`. {name}: {wall:.2f} s, and {processor:.2f} s of processor")
    ratios = (now / then for now, then in zip(*medians.values(), strict=True))
    print(
        "That is {:.2f} of its time, and {:.2f} of its processor. The target is 0.6.".format(
            *ratios
        )
    )


def train(data, site):
    """Some members come again under other names, with images of their second sitting."""
    with Store(site) as store:
        for number, palm in enumerate(list_palms(data, TONGJI)[:DUPLICATES]):
            sites.add_person(
                store, f"Again {number}", distractors.crops(palm.probes[:5], lambda c: c)
            )
    done = run(site, "train", "--json")
    result = json.loads(done.out)
    found = sum(
        any(
            f"{sites.name_of(n)} (" in one and f"Again {n} (" in two
            for one, two in result["duplicates"]
        )
        for n in range(DUPLICATES)
    )
    print(
        f"`train`: {done.wall:.0f} s, and {done.processor:.0f} s of processor. The target is 60 s."
    )
    others = len(result["duplicates"]) - found
    print(
        f"It named {found} of {DUPLICATES} duplicates, and {others} other pairs.", result["summary"]
    )
    assert found == DUPLICATES


def main(data, count=sites.LARGE):
    with tempfile.TemporaryDirectory() as scratch:
        site = sites.copy_to(Path(scratch, "site"), Path(data), int(count))
        identify(Path(data), site, released_site(Path(data), Path(scratch), int(count)))
        train(Path(data), site)


if __name__ == "__main__":
    main(*sys.argv[1:])
