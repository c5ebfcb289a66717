"""One daemon, hand after hand, push after push.

Run it as `python -m tests.campaigns.soak DATA [PRESENTATIONS]`.

The hands are 11k's, whole and at 640×480, among 1,000 palms. Every other push drops a member.
"""

import json
import random
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from statistics import median

import cv2
import numpy as np
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from device.cli.bench.daemon import megabytes, processor_seconds
from device.cli.bench.hands import Hands
from device.cli.bench.trial import contents_of
from device.formats import control
from device.formats.chain import breaks, link_of
from device.formats.keys import parse_door_key, show_key
from device.formats.members import show_id
from device.models.drawn import DRAWN
from device.models.load import load_extractor
from device.pipeline.match.gallery import Palm
from device.pipeline.retry import RetryError
from tests.support.galleries import sealed
from tests.support.rig import HURRIED, Rig
from tools.research.datasets import HANDS_11K, list_palms
from tools.research.scenes.cutout import read_colour

PRESENTATIONS, ROUND, PALMS, MOST_EVENTS = 20_000, 200, 1000, 1000
LEAVER = 0
STRANGERS, LEAVERS = 0.08, 0.04  # shares of the presentations
GROWTH_MB = 5  # from the second quarter to the last: under 0.5 kB a presentation in a whole run
SLOWING, SLOWEST = (
    1.25,
    4,
)  # the median over those quarters, and the 99th percentile over the median
SILENCE = 60  # seconds without an event, after which the hands not yet answered are lost


def cast(data, folder):
    """Members' palms, and (person, image) for members and for strangers, whose person is None."""
    palms, members, strangers = [], [], []
    for hand in list_palms(data, HANDS_11K):
        usable = []
        for image in hand.images[:5]:
            frame = cv2.cvtColor(read_colour(image), cv2.COLOR_RGB2GRAY)
            with suppress(RetryError):
                usable.append((frame, load_extractor().extract(frame).template))
        if len(usable) == 5:
            cv2.imwrite(str(path := folder / f"{hand.name}.pgm"), usable[-1][0])
            if hand.fold:
                strangers.append((None, path))
            else:
                members.append((person := len(palms), path))
                palms.append(Palm(person, person, tuple(one for _, one in usable[:-1])))
    return [*palms, *islice(Hands(DRAWN).palms(PALMS), len(palms), None)], members, strangers


class Soak:
    def __init__(self, rig, palms):
        self.rig, self.palms, self.site = rig, palms, Ed25519PrivateKey.generate()
        self.door = parse_door_key(rig.start(HURRIED)["key"])
        self.pushes, self.last, self.counts, self.rounds = 0, None, Counter(), []
        rig.ask(control.Pair(site_key=show_key(self.site.public_key())))
        self.push()

    def push(self):
        """The leaver is in the galleries with odd numbers."""
        self.pushes += 1
        palms = self.palms if self.pushes % 2 else self.palms[LEAVER + 1 :]
        contents = contents_of(palms, PALMS)
        gallery = self.rig.ask(
            control.Install(), sealed(contents, self.pushes, self.site, self.door)
        )
        self.counts["pushes in force"] += gallery["gallery"]["number"] == self.pushes
        self.counts["faults"] += len(gallery["faults"])

    def play(self, hands):
        """The push lands while these hands are being shown."""
        pid = self.rig.process.pid
        spent = processor_seconds(pid)
        for _, image in hands:
            self.rig.stage.present([image])
        self.push()
        events, heard = [], time.monotonic()
        while len(events) < len(hands) and time.monotonic() - heard < SILENCE:
            time.sleep(0.2)
            if fresh := self.pull():
                events, heard = events + fresh, time.monotonic()
        assert len(events) == len(hands), f"{len(events)} events for {len(hands)} presentations"
        for (person, _), event in zip(hands, events, strict=True):
            self.counts[verdict(person, event)] += 1
        with closing(sqlite3.connect(self.rig.state / "events.db")) as log:
            (held,) = log.execute("SELECT count(*) FROM events").fetchone()
        granted = (event["ms"] for event in events if event["decision"] == "granted")
        latency = np.percentile([ms["extract"] + ms["match"] for ms in granted], (50, 99))
        self.rounds.append(
            {
                "Memory, MB": megabytes(pid),
                "Descriptors": len(list(Path(f"/proc/{pid}/fd").iterdir())),
                "Threads": len(list(Path(f"/proc/{pid}/task").iterdir())),
                "Median, ms": latency[0],
                "99th, ms": latency[1],
                "Processor, ms": 1000 * (processor_seconds(pid) - spent) / len(hands),
                "Events held": held,
                "State, MB": sum(file.stat().st_size for file in self.rig.state.iterdir()) / 1e6,
            }
        )

    def pull(self):
        """The presentations since the last pull."""
        lines = self.rig.lines(self.last.seq if self.last else 0)
        self.counts["breaks in the log"] += len(list(breaks(lines, self.last)))
        self.last = link_of(lines[-1]) if lines else self.last
        events = list(map(json.loads, lines))
        self.counts["faults"] += sum(e["kind"] in ("gap", "fault", "undelivered") for e in events)
        return [event for event in events if event["kind"] == "presentation"]


def verdict(person, event):
    if event["decision"] == "error":
        return "errors"
    admitted = person is not None and (person != LEAVER or event["gallery"] % 2)
    if event["decision"] == "granted":
        return "let in" if admitted and event["person"] == show_id(person) else "wrongly let in"
    return "members missed" if admitted and event["reason"] != "removed" else "kept out"


def checks(soak, shown, pulses):
    rounds, counts, quarter = soak.rounds, soak.counts, max(1, len(soak.rounds) // 4)

    def early_and_late(name):
        stretches = rounds[quarter : 2 * quarter] or rounds, rounds[-quarter:]
        return [median(one[name] for one in stretch) for stretch in stretches]

    def growth(name):
        early, late = early_and_late(name)
        return late - early

    (early, late), (_, slowest) = map(early_and_late, ("Median, ms", "99th, ms"))
    memory, descriptors, threads = map(growth, ("Memory, MB", "Descriptors", "Threads"))
    held, disk = max(one["Events held"] for one in rounds), growth("State, MB")
    answers = ("let in", "kept out", "members missed", "wrongly let in", "errors")
    answered, missed = sum(counts[answer] for answer in answers), counts["members missed"]
    return {
        f"{answered} of {shown} presentations answered, in order": answered == shown,
        f"{counts['let in']} let in, and {missed} members missed": missed <= 0.02 * shown,
        f"{counts['kept out']} kept out": counts["kept out"] > 0,
        f"{pulses} pulses of the relay, which run together": 0 < pulses <= counts["let in"],
        f"{counts['pushes in force']} of {soak.pushes} pushes in force": (
            counts["pushes in force"] == soak.pushes
        ),
        **{
            f"{counts[name]} {name}": not counts[name]
            for name in ("wrongly let in", "errors", "faults", "breaks in the log")
        },
        f"the median latency went from {early:.1f} to {late:.1f} ms": late <= SLOWING * early,
        f"its 99th percentile ended at {slowest:.1f} ms": slowest <= SLOWEST * late,
        f"memory grew by {memory:+.1f} MB": memory <= GROWTH_MB,
        # A connection or the relay's timer may be caught alive.
        f"descriptors by {descriptors:+g}, threads by {threads:+g}": max(descriptors, threads) <= 1,
        f"the log held at most {held} events of {MOST_EVENTS}": held <= MOST_EVENTS,
        f"the state folder grew by {disk:+.1f} MB": disk <= 2,
    }


def main(data, folder, count):
    palms, members, strangers = cast(data, folder)
    rng, kinds = random.Random(1), (members, strangers, members[: LEAVER + 1])
    weights = 1 - STRANGERS - LEAVERS, STRANGERS, LEAVERS
    with Rig(folder, f'output = "relay"\nlog.most_events = {MOST_EVENTS}') as rig:
        soak = Soak(rig, palms)
        soak.pull()
        soak.counts["faults"] = 0  # of the time before it had a gallery
        for done in range(0, count, ROUND):
            if done % (10 * ROUND) == 0:
                print(f"{done} of {count}...", flush=True)
            chosen = rng.choices(kinds, weights, k=min(ROUND, count - done))
            soak.play([rng.choice(kind) for kind in chosen])
        peak = megabytes(rig.process.pid, "VmHWM")
        assert not soak.pull(), "a hand was read twice"
        rig.stop()
        results = checks(soak, count, len(rig.pulses()))

    print(
        "\nThe median round of each stretch. Latency is the recognition of those who were let in."
    )
    print(f"{'Up to':>8}", *(f"{name:>14}" for name in soak.rounds[0]))
    for stretch in np.array_split(range(len(soak.rounds)), min(10, len(soak.rounds))):
        figures = (median(soak.rounds[at][name] for at in stretch) for name in soak.rounds[0])
        print(f"{min(count, ROUND * (stretch[-1] + 1)):>8}", *(f"{f:>14.1f}" for f in figures))
    print(f"The most memory at any moment was {peak:.0f} MB.\n")
    for claim, holds in results.items():
        print(f"{'ok' if holds else 'FAILED':<8}{claim}")
    print(f"\n{sum(map(bool, results.values()))} of {len(results)} checks hold.")
    return int(not all(results.values()))


if __name__ == "__main__":
    if not Path(sys.argv[1]).is_dir():
        sys.exit(f"There are no data sets at {sys.argv[1]}: see docs/measurements/data.md.")
    with tempfile.TemporaryDirectory() as at:
        sys.exit(main(Path(sys.argv[1]), Path(at), int((sys.argv[2:] or [PRESENTATIONS])[0])))
