"""Prints the accuracy table for `DATA [STUDY...]`, and fails if a target is missed."""

import sys
from functools import partial
from pathlib import Path

from tools.research.accuracy import crossing, locating, matching, ratings, sides
from tools.research.parallel import run_all

# The slowest comes first, so that the cores finish together.
STUDIES = {
    study.__name__: study
    for study in (
        matching.small_galleries,
        matching.tongji_other_patterns,
        matching.tongji_every_image,
        crossing.tongji_everything,
        crossing.tongji_cupped,
        crossing.tongji_mottled,
        matching.tongji,
        matching.tongji_blurred,
        matching.tongji_patterned,
        matching.tongji_pattern_sliding,
        locating.hands_11k,
        sides.backs_and_sides,
        ratings.enrolment_ratings,
        locating.coep_hands,
        locating.coep_new_camera,
        crossing.coep_blue_to_red,
        crossing.tongji_three_images,
        matching.harshest_patterns,
        locating.unfitted_frames,
    )
}


def main(data: Path, names: list[str]) -> int | str:
    if not data.is_dir():
        return f"There are no data sets at {data}: see docs/measurements/data.md."
    if not set(names) <= set(STUDIES):
        return f"The studies are: {', '.join(STUDIES)}."
    jobs = [partial(STUDIES[name], data) for name in names or STUDIES]
    checks = [check for study in run_all(jobs, "Measuring") for check in study]
    print("| Data | Measure | Result (95% interval) | Target |\n|---|---|---|---|")
    for check in checks:
        verdict = "" if check.holds else " MISSED"
        print(f"| {check.data} | {check.measure} | {check.rate} | {check.target}{verdict} |")
    missed = sum(not check.holds for check in checks)
    print(f"\n{missed} targets missed." if missed else "\nEvery target holds.")
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
