"""`speed.py DATA [PALMS...]`: real 640×480 hands to a decision on one core, against the baseline.

Half of the people of COEP and 11k are enrolled, and every other image of everyone is searched for.
docs/measurements/speed.md has the method. It measures time: `make accuracy` judges the decisions.
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import sys
import tempfile
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median

import cv2

from device.cli.bench.trial import check_room, contents_of, run_trial, table, use_one_core
from device.models.load import load_extractor
from device.pipeline.locate.crop import whole
from device.pipeline.match.gallery import Palm
from device.pipeline.retry import RetryError
from tests.campaigns.benchmarks import distractors
from tests.campaigns.benchmarks.baseline import PUBLISHED, THRIFTY, Baseline
from tests.support.rig import keep_bytecode
from tools.common.images import read_image
from tools.research.datasets import COEP, HANDS_11K, list_palms
from tools.research.parallel import run_all

SMALL, LARGE = 1000, 10_000
BASELINE_FRAMES = 3  # its work does not depend on the frame
JOB = 200  # distractors


def frame_of(image):
    return cv2.resize(read_image(image), (640, 480), interpolation=cv2.INTER_AREA)


def enrol(folders):
    """(frames, palm) for each one that has a usable image."""
    for folder in folders:
        usable = []
        for frame in map(frame_of, folder.enrolled):
            with suppress(RetryError):
                usable.append((frame, load_extractor().extract(frame).template))
        if usable:
            frames, templates = zip(*usable, strict=True)
            yield frames, Palm(0, 0, templates)


def describe(data, count, skip):
    made = load_extractor().describe
    return [
        Palm(0, 0, tuple(made(whole(crop)).template for crop in crops))
        for _, crops in distractors.palms(data, count, skip)
    ]


def baseline_ms(data, probes):
    print("The baseline...", flush=True)
    baseline = Baseline([[*map(whole, crops[:2])] for _, crops in distractors.palms(data, SMALL)])

    def timings(search):
        for frame in probes:
            with suppress(RetryError):
                if seconds := baseline.seconds(frame, search):
                    yield 1000 * seconds

    return [median(islice(timings(search), BASELINE_FRAMES)) for search in (PUBLISHED, THRIFTY)]


def targets(small, large, published, thrifty):
    (a, b), trials = (one.searches.stages["total"] for one in (small, large)), (small, large)
    ratios = [f"{s.p99_ms:.1f} ms, {s.p99_ms / s.median_ms:.2f} × median (2)" for s in (a, b)]
    return {
        "The limit is in brackets": [f"{one.palms:,} palms" for one in trials],
        "---": ["---", "---"],
        "Median": [
            f"{a.median_ms:.1f} ms (15)",
            f"{b.median_ms:.1f} ms, {b.median_ms / a.median_ms:.2f} × (2.5)",
        ],
        "99th percentile": ratios,
        "Baseline": [f"{published:,.0f} ms, {published / a.median_ms:.0f} × slower (100)", ""],
        "Thrifty baseline": [f"{thrifty:,.0f} ms, {thrifty / a.median_ms:.0f} × slower", ""],
        "Resident memory": [
            f"{one.resident_mb} MB, at most {one.peak_mb} ({limit})"
            for one, limit in zip(trials, (300, 700), strict=True)
        ],
        "Start to ready": [f"{small.start_s:.1f} s (3)", f"{large.start_s:.1f} s (5)"],
        "Idle": [f"{one.idle_percent}% of a core (5)" for one in trials],
    }


def main(data, sizes):
    scratch = Path(tempfile.gettempdir())
    check_room(scratch, sizes[-1])
    folders = [folder for name in (COEP, HANDS_11K) for folder in list_palms(data, name)]
    frames, members = zip(*enrol(folder for folder in folders if folder.fold == 0), strict=True)
    probes = [frame_of(image) for folder in folders for image in folder.probes]
    wanted = sizes[-1] - len(members)
    jobs = [partial(describe, data, min(JOB, wanted - at), at) for at in range(0, wanted, JOB)]
    palms = [*members, *(palm for job in run_all(jobs, "Distractors") for palm in job)]

    use_one_core()
    keep_bytecode(os.environ)
    trials = {}
    for size in sizes:
        print(f"{size:,} palms...", flush=True)
        numbered = (
            replace(palm, id=n, person=n, mean=palm.lines) for n, palm in enumerate(palms[:size])
        )
        trials[size] = run_trial(contents_of(numbered, size), probes, frames[0][0], scratch)
    against = baseline_ms(data, probes)

    of_members = sum(len(folder.probes) for folder in folders if folder.fold == 0)
    print(f"\n{len(probes)} frames, {of_members} of them of the {len(members)} enrolled hands.")
    print(table(list(trials.values())), end="\n\n")
    for label, cells in targets(trials[SMALL], trials[sizes[-1]], *against).items():
        print(f"| {' | '.join([label, *cells])} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sorted({SMALL, *map(int, sys.argv[2:] or (100, LARGE))}))
