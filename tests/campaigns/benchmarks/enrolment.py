"""How the site's work grows with its size.

Run it as `python -m tests.campaigns.benchmarks.enrolment DATA [PALMS...]`.

One site is enrolled up to each size in turn, from folders of five crops.
"""

import contextlib
import io
import sys
import tempfile
import time
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from device.formats.keys import show_key
from tests.campaigns.benchmarks.distractors import write_folders
from tools.cli.palms.enrolling import enrol_folder
from tools.common.progress import Feedback
from tools.fleet.gallery import make_gallery
from tools.fleet.listing import current_fingerprint
from tools.services.actor import Actor
from tools.site.db.store import DATABASE, Store
from tools.site.doors import doors, identity
from tools.site.palms.search import Search
from tools.site.palms.training import train
from tools.site.people.admission import members_of

SIZES = (250, 1000, 2000)


def seconds(work, *arguments, **options):
    """In all, and of processor time."""
    wall, processor = time.perf_counter(), time.process_time()
    with contextlib.redirect_stdout(io.StringIO()):
        work(*arguments, **options)
    return time.perf_counter() - wall, time.process_time() - processor


def grow(store, door, data, scratch, had, size):
    def enrol(count, skip):
        write_folders(data, folder := scratch / str(skip), count, skip)
        return seconds(enrol_folder, Actor(store, Feedback()), folder, cropped=True, replace=False)

    added = size - had - 1
    each = [1000 * spent / added for spent in enrol(added, had)]
    row = {"Enrol a palm of many, ms": each, "Enrol one more, s": enrol(1, size - 1)}
    row["Load the search, s"] = seconds(Search, store, Feedback())
    row["Train, s"] = seconds(train, store, Feedback())
    members = members_of(store, door.id)
    row["Is a door current?, s"] = seconds(current_fingerprint, store, door)
    with (scratch / "gallery").open("wb") as out:
        row["Make a gallery, s"] = seconds(make_gallery, store, door, members, out)
    row["Rewrite after an erasure, s"] = seconds(store.scrub)
    size = (store.folder / DATABASE).stat().st_size / 1e6
    spent = {name: "{:.2f} ({:.2f})".format(*pair) for name, pair in row.items()}
    return {"Palms": f"{len(members):,}", "---": "---", **spent, "The site, MB": f"{size:.0f}"}


def main(data, scratch, sizes):
    with Store(scratch / "site", create=True) as store:
        identity.set_time_zone(store, "UTC")
        door = doors.pair(store, "front", show_key(X25519PrivateKey.generate().public_key()))
        steps = zip((0, *sizes), sizes, strict=False)
        columns = [grow(store, door, data, scratch, had, size) for had, size in steps]
    print("Processor time is in brackets.")
    for name in columns[0]:
        print(f"| {' | '.join([name, *(column[name] for column in columns)])} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder), sorted(map(int, sys.argv[2:])) or SIZES)
