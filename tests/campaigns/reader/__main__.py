"""Hands, prints and queues before a real daemon. Run it with `make reader`.

The daemon's clock skips its waits and counts its processor time, except in the rows that say
"real time". Exits with 1 if a target is missed.
"""

import argparse
import json
import math
import sys
import tempfile
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import cv2
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from device.cli.bench.trial import contents_of
from device.formats import control
from device.formats.keys import parse_door_key, show_key
from tests.campaigns.reader import trials
from tests.campaigns.reader.cast import Cast, Studio
from tests.support.galleries import sealed
from tests.support.rig import Rig, until
from tools.research.relief.scenes import PRINTS

SIZE = 300  # prints of each kind; the other numbers follow from it
MOST_OPENED = {"folded": 0.01, "crumpled": 0.01}  # of the other kinds, none
LATEST_VERDICT = 0.7  # seconds after a hand has left, when the next flash shows that it has
IMPORT_PROBE = "from tests.campaigns.reader.probe import attach"
QUEUES = ("bodies", "no gaps", "repeats", "dark")


class Campaign:
    def __init__(self, data, folder, size, fold, verbose):
        self.folder, self.size, self.verbose = folder, size, verbose
        self.cast = Cast(data, fold, most=max(size, 24))
        self.missed, self.most_flashes, self._doors = 0, 0, 0

    def prints(self):
        with self._door(slowdown=1) as play:
            for seed, kind in enumerate((*PRINTS, "screen")):
                studio, count = self._studio(seed), self.size // (3 if kind == "screen" else 1)
                shown = (
                    trials.copy(self.cast, studio, kind, moved=number % 10 == 9)
                    for number in range(count)
                )
                self._count_openings(kind, play(studio, shown), MOST_OPENED.get(kind, 0))

    def swaps(self):
        with self._door(slowdown=1) as play:
            studio = self._studio(10)
            shown = (trials.swap(self.cast, studio) for _ in range(self.size // 3))
            self._count_openings("a print and a stranger's hand in turn", play(studio, shown), 0)

    def members(self):
        results = self._show_members(self.size, slowdown=1)
        opened = [_opened_for(trial, seen) for trial, seen in results]
        others = Counter(
            _answers(seen) for (_, seen), ok in zip(results, opened, strict=True) if not ok
        )
        figure = f"{sum(opened)} of {len(opened)} opened; the others: {dict(others)}"
        self._row("Members' hands", figure, "≥ 99%", sum(opened) >= 0.99 * len(opened))
        self._latency("by processor time", results, 0.30)

    def latency(self):
        count = max(self.size // 6, 5)
        self._latency("computing slowed five times", self._show_members(count, slowdown=5), 0.40)
        self._latency("in real time", self._show_members(max(count // 2, 5), slowdown=None), 0.30)

    def queues(self):
        with self._door(slowdown=1) as play:
            for seed, kind in enumerate(QUEUES, 20):
                studio, total = self._studio(seed), Counter()
                count = math.ceil(self.size / 20)
                for trial, seen in play(
                    studio, (trials.queue(self.cast, studio, kind) for _ in range(count))
                ):
                    total.update(counts := _tally_queue(trial, seen))
                    if counts["read"] < counts["hands"] or counts["twice"] or counts["missed"]:
                        self._explain(trial, seen)
                figure = (
                    "{read} of {hands} read, {twice} twice; of those read, {missed} members were "
                    "not let in, and {wrong} others were"
                ).format_map(total)
                holds = (
                    total["read"] >= 0.99 * total["hands"] and not total["twice"] + total["wrong"]
                )
                self._row(f"Queues, {kind}", figure, "≥ 99%, none twice", holds)

    def load(self):
        seconds, studio = max(self.size // 15, 5), self._studio(30)
        with self._door(slowdown=None) as play:
            for name, make, most in (
                ("Idle", trials.idle, 0.05),
                ("Swaying", trials.swaying, 0.25),
            ):
                ((_, seen),) = play(studio, [make(studio, seconds)])
                simulator = seen["simulator"] / seen["seconds"]
                own = seen["processor"] / seen["seconds"] - simulator
                figure = (
                    f"{own:.1%} of a core, and {simulator:.1%} for the simulator; "
                    f"{seen['flashes']:g} flashes and {len(seen['events'])} events in {seconds} s"
                )
                self._row(f"{name}, in real time", figure, f"≤ {most:.0%}", own <= most)

    def bus(self):
        from tests.campaigns.benchmarks.osdp_bus import reply_times

        times = [1000 * seconds for seconds in reply_times()]
        figure = f"median {median(times):.0f} ms, slowest of {len(times)} {max(times):.0f} ms"
        self._row("A reply on a bus with 7 other readers", figure, "≤ 50 ms", max(times) <= 50)

    def flashes(self):
        figure = f"at most {self.most_flashes:g} in any second"
        self._row("Flashes, in all of the above", figure, "≤ 3", self.most_flashes <= 3)

    def _show_members(self, count, slowdown):
        with self._door(slowdown) as play:
            studio = self._studio(11)
            results = list(play(studio, (trials.member(self.cast, studio) for _ in range(count))))
        for trial, seen in results:
            if not _opened_for(trial, seen):
                self._explain(trial, seen)
        return results

    def _latency(self, how, results, most):
        """A hand that did not open the door counts as endlessly slow."""
        times = sorted(
            min(seen["unlocks"], default=math.inf) - one.arrival for one, seen in results
        )
        figure = f"median {median(times):.3f} s, 90% within {times[len(times) * 9 // 10]:.3f} s"
        name = f"Arrival to relay, {how}"
        self._row(name, f"{figure}, of {len(times)}", f"≤ {most:.2f} s", median(times) <= most)

    def _count_openings(self, name, results, most):
        first, opened, count = Counter(), 0, 0
        for trial, seen in results:
            first[_answers(seen).split(", ")[0]] += 1
            opened, count = opened + bool(seen["unlocks"]), count + 1
            if seen["unlocks"]:
                self._explain(trial, seen)
        figure = f"{opened} of {count} opened; first answers: {dict(first.most_common())}"
        target = f"≤ {most:.0%}" if most else "none"
        self._row(f"Copies: {name}", figure, target, opened <= most * count)

    def _row(self, name, figure, target, holds):
        self.missed += not holds
        print(f"{'ok' if holds else 'MISSED':<8}{name} ({target}): {figure}", flush=True)

    def _explain(self, trial, seen):
        if self.verbose:
            print(f"  {trial.about}:", *trial.hands, *(f"{came:.2f}" for came, _ in trial.stays))
            for event in seen["events"]:
                scores = [frame["score"] for frame in event.get("frames", ()) if frame]
                keys = "at", "reason", "person", "unusable", "relief"
                print("   ", *(event.get(key) for key in keys), scores, flush=True)

    def _studio(self, seed):
        return Studio(self.folder / "scenes", seed)

    @contextmanager
    def _door(self, slowdown):
        """Start a daemon, and give the function that plays trials to it."""
        self._doors += 1
        with Rig(self.folder / str(self._doors)) as rig:
            output, site = rig.folder / "probe.jsonl", Ed25519PrivateKey.generate()
            output.touch()
            prelude = f"{IMPORT_PROBE}; attach({str(output)!r}, {slowdown})"
            door = parse_door_key(rig.start(prelude)["key"])
            rig.ask(control.Pair(site_key=show_key(site.public_key())))
            contents = contents_of(self.cast.palms, len(self.cast.palms))
            rig.ask(control.Install(), sealed(contents, 1, site, door))
            with output.open() as lines:
                yield lambda studio, shown: self._play(rig, lines, studio, shown, not slowdown)

    def _play(self, rig, lines, studio, shown, real_time):
        """Each trial is made while the last one plays, unless that would disturb a timing."""

        def collect(trial, files):
            seen = json.loads(until(lines.readline, 600))
            self.most_flashes = max(self.most_flashes, seen["most_flashes"])
            for path in files:
                path.unlink()
            return trial, seen

        playing = None
        for trial in shown:
            if playing:
                yield collect(*playing)
            rig.ask(control.ClearAlarms())  # or the delay after refusals would hide most trials
            rig.stage.play(trial.scenes)
            playing = trial, studio.take_files()
            if real_time:
                yield collect(*playing)
                playing = None
        if playing:
            yield collect(*playing)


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


PARTS = ("members", "queues", "latency", "load", "bus", "swaps", "prints")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--size", type=int, default=SIZE, help="prints of each kind")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--fold", type=int, default=1, help="constants were chosen on fold 0")
    parser.add_argument("--verbose", action="store_true", help="show each trial that went wrong")
    options = parser.parse_args()
    if not options.data.is_dir():
        sys.exit(f"There are no data sets at {options.data}: see docs/measurements/accuracy.md.")
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as folder:
        how = options.size, options.fold, options.verbose
        campaign = Campaign(options.data.resolve(), Path(folder), *how)
        cast = campaign.cast
        print(f"Members: {len(cast.palms)}, shown in {len(cast.members)} photographs.")
        for part in options.only:
            getattr(campaign, part)()
        campaign.flashes()
    return int(bool(campaign.missed))


if __name__ == "__main__":
    sys.exit(main())
