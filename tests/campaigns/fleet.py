"""A site of three doors, and how fast a large one is.

Run it as `python -m tests.campaigns.fleet DATA [PALMS]`.

The command, ssh, sshd, sudo, the installer and the daemons are real, and the palms are Tongji's.
Each door is a machine of its own, as in pi.py, which needs root.
"""

import sys
import traceback
from pathlib import Path

import pytest

from tests.campaigns.fleet_benchmark import benchmark
from tests.campaigns.fleet_story import Story
from tests.support.pi import Street

TIMINGS = 3


def results(story, palms):
    for step in Story.STEPS:
        yield step.__name__.replace("_", " "), step(story)
    yield from benchmark(story, palms)


def main(data, palms):
    rows, total = [], len(Story.STEPS) + TIMINGS
    with Street() as street:
        try:
            for name, result in results(Story(street, data), palms):
                print(f"{name}: done", flush=True)
                rows.append(f"{name:<36}ok: {result}")
        except Exception:
            traceback.print_exc()
    print("", *rows, sep="\n")
    print(f"\n{len(rows)} of {total} steps passed.")
    return int(len(rows) < total)


if __name__ == "__main__":
    if not Path(sys.argv[1]).is_dir():
        sys.exit(f"There are no data sets at {sys.argv[1]}: see docs/measurements/data.md.")
    try:
        sys.exit(main(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if sys.argv[2:] else 1000))
    except (pytest.skip.Exception, pytest.fail.Exception) as missing:
        sys.exit(f"This {missing}.")
