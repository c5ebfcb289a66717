"""Hands, prints and queues before a real daemon. Run it with `make reader`.

The daemon's clock skips its waits and counts its processor time, except in the rows that say
"real time". Exits with 1 if a target is missed.
"""

import argparse
import itertools
import math
import sys
import tempfile
from collections import Counter
from pathlib import Path
from statistics import median

import cv2

from tests.campaigns.benchmarks.osdp_bus import reply_times
from tests.campaigns.reader.cast import Cast
from tests.campaigns.reader.daemon import running
from tests.campaigns.reader.library import COPIES, QUEUES, Library

SIZE = 300  # prints of each kind; the other numbers follow from it
PARTS = ("members", "queues", "latency", "load", "bus", "swaps", *COPIES)
MOST_OPENED = {"folded": 0.01, "crumpled": 0.01}  # of the other kinds, none
LATEST_VERDICT = 0.7  # seconds after a hand has left, when the next flash shows that it has


class Campaign:
    def __init__(self, cast, library, folder, verbose):
        self._cast, self._library, self._folder, self._verbose = cast, library, folder, verbose
        self.missed, self._most_flashes, self._doors = 0, 0, itertools.count()

    def copies(self, name):
        first, opened = Counter(), 0
        for trial, seen in self._play(name, cut_short=True):
            first[_answers(seen).split(", ")[0]] += 1
            if seen["unlocks"]:
                opened += 1
                self._explain(trial, seen)
        figure = f"{opened} of {first.total()} opened; first answers: {dict(first.most_common())}"
        most = MOST_OPENED.get(name, 0)
        target = f"≤ {most:.0%}" if most else "none"
        self._row(f"Copies, {name}", figure, target, opened <= most * first.total())

    def swaps(self):
        self.copies("swaps")

    def members(self):
        results, others = list(self._play("members")), Counter()
        for trial, seen in results:
            if not _opened_for(trial, seen):
                others[_answers(seen)] += 1
                self._explain(trial, seen)
        opened = len(results) - others.total()
        figure = f"{opened} of {len(results)} opened; the others: {dict(others)}"
        self._row("Members' hands", figure, "≥ 99%", opened >= 0.99 * len(results))
        self._latency("by processor time", results, 0.30)

    def latency(self):
        count = max(self._library.series["members"][0] // 6, 9)
        self._latency("computing slowed five times", self._play("members", 5, count), 0.40)
        self._latency("in real time", self._play("members", None, max(count // 2, 9)), 0.30)

    def queues(self):
        for kind in QUEUES:
            total = Counter()
            for trial, seen in self._play(kind):
                total.update(counts := _tally_queue(trial, seen))
                if counts["read"] - counts["missed"] < counts["hands"] or counts["twice"]:
                    self._explain(trial, seen)
            figure = (
                "{read} of {hands} read, {twice} twice; of those read, {missed} members were "
                "not let in, and {wrong} others were"
            ).format_map(total)
            holds = total["read"] >= 0.99 * total["hands"] and not total["twice"] + total["wrong"]
            self._row(f"Queues, {kind}", figure, "≥ 99%, none twice", holds)

    def load(self):
        for name, most in (("idle", 0.05), ("swaying", 0.25)):
            ((_, seen),) = self._play(name, None)
            simulator = seen["simulator"] / seen["seconds"]
            own = seen["processor"] / seen["seconds"] - simulator
            figure = (
                f"{own:.1%} of a core, and {simulator:.1%} for the simulator; {seen['flashes']:g} "
                f"flashes and {len(seen['events'])} events in {seen['seconds']:.0f} s"
            )
            self._row(f"Load, {name}, in real time", figure, f"≤ {most:.0%}", own <= most)

    def bus(self):
        times = [1000 * seconds for seconds in reply_times()]
        figure = f"median {median(times):.0f} ms, slowest of {len(times)} {max(times):.0f} ms"
        self._row("A reply on a bus with 7 other readers", figure, "≤ 50 ms", max(times) <= 50)

    def flashes(self):
        figure = f"at most {self._most_flashes:g} in any second"
        self._row("Flashes, in all of the above", figure, "≤ 3", self._most_flashes <= 3)

    def _play(self, name, slowdown=1, most=math.inf, **how):
        folder = self._folder / str(next(self._doors))
        with running(folder, self._cast.palms, slowdown, **how) as play:
            for trial, seen in play(self._library.trials(name, most)):
                self._most_flashes = max(self._most_flashes, seen["most_flashes"])
                self._library.discard(trial)
                # A fault locks the door, and would pass for a refusal.
                decisions = Counter(event["decision"] for event in seen["events"])
                assert not decisions["error"], seen
                assert decisions["granted"] == len(seen["unlocks"]), seen
                yield trial, seen

    def _latency(self, how, results, most):
        """A hand that did not open the door counts as endlessly slow."""
        times = [min(seen["unlocks"], default=math.inf) - one.arrival for one, seen in results]
        slow = sorted(times)[len(times) * 9 // 10]
        figure = f"median {median(times):.3f} s, 90% within {slow:.3f} s, of {len(times)}"
        self._row(f"Arrival to relay, {how}", figure, f"≤ {most:.2f} s", median(times) <= most)

    def _row(self, name, figure, target, holds):
        self.missed += not holds
        print(f"{'ok' if holds else 'MISSED':<8}{name} ({target}): {figure}", flush=True)

    def _explain(self, trial, seen):
        if self._verbose:
            arrivals = (f"{came:.2f}" for came, _ in trial.stays)
            print(f"  {Path(trial.folder).name} {trial.about}:", *trial.hands, *arrivals)
            for event in seen["events"]:
                scores = [round(frame["score"]) for frame in event.get("frames", ()) if frame]
                said = (event.get(key) for key in ("reason", "person", "unusable", "relief"))
                print(f"    {event['at']:.2f}", *said, scores, flush=True)


def _opened_for(trial, seen):
    granted = [event["person"] for event in seen["events"] if event["decision"] == "granted"]
    return granted == trial.hands and len(seen["unlocks"]) == 1


def _answers(seen):
    return ", ".join(event["reason"] or "granted" for event in seen["events"]) or "none"


def _tally_queue(trial, seen):
    """Give each verdict to a hand that was in view just before it. Advice is no verdict."""
    counts, unanswered = Counter(hands=len(trial.hands)), dict(enumerate(trial.hands))
    for event in seen["events"]:
        if event["decision"] not in ("granted", "refused"):
            continue
        fitting = [
            index
            for index, (came, left) in enumerate(trial.stays)
            if came < event["at"] < left + LATEST_VERDICT
            and event["person"] in (None, trial.hands[index])
        ]
        if waiting := [index for index in fitting if index in unanswered]:
            person = unanswered.pop(min(waiting, key=lambda at: trial.hands[at] != event["person"]))
            counts.update(read=1, missed=int(person != event["person"]))
        else:
            counts["twice" if fitting else "wrong"] += 1
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    option = parser.add_argument
    option("data", type=Path)
    option("--size", type=int, default=SIZE, help="prints of each kind")
    option("--only", nargs="+", choices=PARTS, default=PARTS)
    option("--fold", type=int, default=1, help="constants were chosen on fold 0")
    option("--seed", type=int, default=1, help="constants were chosen on the scenes of seed 0")
    option("--scenes", type=Path, help="keep the scenes here for later runs: 12 GB in all")
    option("--verbose", action="store_true", help="show each trial that went wrong")
    options = parser.parse_args()
    if not options.data.is_dir():
        sys.exit(f"There are no data sets at {options.data}: see docs/measurements/data.md.")
    cv2.setNumThreads(1)
    cast = Cast(options.data.resolve(), options.fold, most=max(options.size, 24))
    print(f"Members: {len(cast.palms)}, shown in {len(cast.members)} photographs.", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        name = f"{options.fold}-{options.size}-{options.seed}"
        scenes = (options.scenes or Path(scratch)).resolve() / name
        library = Library(cast, options.size, scenes, options.seed, keep=bool(options.scenes))
        campaign = Campaign(cast, library, Path(scratch), options.verbose)
        for part in options.only:
            if part in COPIES:
                campaign.copies(part)
            else:
                getattr(campaign, part)()
        campaign.flashes()
    return int(bool(campaign.missed))


if __name__ == "__main__":
    sys.exit(main())
