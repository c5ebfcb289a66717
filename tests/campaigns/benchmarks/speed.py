"""Real 640×480 hands to a decision on one core, side by side with the release and MediaPipe.

Half of the people of COEP and 11k are enrolled, and every other image of everyone is searched for.
docs/measurements/speed.md has the method. It measures time: `make accuracy` judges the decisions.
"""

import json
import os
import pickle
import subprocess
import sys
import tempfile
from argparse import ArgumentParser
from contextlib import ExitStack, suppress
from pathlib import Path

import cv2
import numpy as np

from tests.campaigns.benchmarks import distractors
from tests.support.released import released
from tests.support.rig import ROOT, keep_bytecode
from tools.research.datasets import COEP, HANDS_11K, list_palms

SMALL, LARGE = SIZES = 1000, 10_000
FOLDER, CONTENDERS = ROOT / "build" / "bench", Path(__file__).with_name("contenders")
MEDIAPIPE = ROOT / "build" / "mediapipe" / "bin" / "python"  # `make bench-speed` installs it
TURN = 24  # frames, before the next contender has the core
THINNED = 4  # MediaPipe and the bursts take longer, and get one frame in so many


def frame_of(image, how=cv2.IMREAD_GRAYSCALE):
    return cv2.resize(cv2.imread(str(image), how), (640, 480), interpolation=cv2.INTER_AREA)


def hands(data):
    """Those of fold 0 are enrolled."""
    return [folder for name in (COEP, HANDS_11K) for folder in list_palms(data, name)]


def save_probes(data, every):
    """Returns whether each is a member's."""
    probes = [(image, one.fold == 0) for one in hands(data) for image in one.probes][::every]
    colour = [frame_of(image, cv2.IMREAD_COLOR_RGB) for image, _ in probes]
    np.save(FOLDER / "grey.npy", [cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in colour])
    np.save(FOLDER / "colour.npy", colour[::THINNED])
    return np.array([member for _, member in probes])


def hide_avx512():
    """From every process that is started from now on."""
    if "avx512" in Path("/proc/cpuinfo").read_text():
        source, library = CONTENDERS / "without_avx512.c", FOLDER / "without_avx512.so"
        subprocess.run(["cc", "-shared", "-fPIC", source, "-o", library], check=True)
        os.environ["LD_PRELOAD"] = str(library)


def start(script, *arguments, code=ROOT, python=sys.executable):
    command = [python, CONTENDERS / script, FOLDER, *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": str(code)}
    return subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def make_galleries(data):
    """The two versions work at once. One that has its galleries already stops reading."""

    def images():
        yield [[*map(frame_of, one.enrolled)] for one in hands(data) if one.fold == 0]
        yield from (crops for _, crops in distractors.palms(data, LARGE))

    makers = [start("galleries.py", *SIZES, code=code) for code in (ROOT, released().root)]
    for some in images():
        for maker in makers:
            with suppress(BrokenPipeError):
                pickle.dump(some, maker.stdin)
        if all(maker.poll() is not None for maker in makers):
            break
    for maker in makers:
        maker.communicate()
        if maker.returncode:
            sys.exit("A gallery could not be made.")


def ask(contender, frames):
    contender.stdin.write(f"{json.dumps(frames.tolist())}\n".encode())
    contender.stdin.flush()
    return np.array(json.loads(contender.stdout.readline()), float)


def race(count):
    """Each contender's figures: timers × frames × figures."""
    with ExitStack() as stack:
        now, release, bursts, peer = contenders = [
            start("decisions.py", *SIZES),
            start("decisions.py", *SIZES, code=released().root),
            start("bursts.py", SMALL),
            start("landmarks.py", python=MEDIAPIPE),
        ]
        for contender in contenders:
            stack.enter_context(contender)
            ask(contender, np.array([0]))  # so that none is still starting
        turns = [
            (ask(now, some), ask(release, some), ask(bursts, few), ask(peer, few // THINNED))
            for some in np.split(np.arange(count), range(TURN, count, TURN))
            for few in [some[::THINNED]]
        ]
    return [np.concatenate(figures, axis=1) for figures in zip(*turns, strict=True)]


def column(now, release, bursts, peer):
    """For members, or for strangers. Each argument is timers × frames × figures."""
    (small, large), before = np.nanmedian(now[..., 0], 1), np.nanmedian(release[..., 0], 1)
    slowest = np.nanpercentile(now[..., 0], 99, axis=1)
    first, later = np.nanmedian(bursts[0], 0)
    locating = np.median(peer[0, peer[0, :, 1] > 0, 0])  # of the frames in which it finds a hand

    def counted(figures):
        return ", ".join(f"{np.nansum(one):.0f}" for one in figures[..., 1])

    return {
        "1,000 palms": f"{small:.1f} ms",
        "… of the release's time (0.7)": f"{small / before[0]:.2f} of {before[0]:.1f} ms",
        "… of MediaPipe's locating (0.25)": f"{small / locating:.2f} of {locating:.1f} ms",
        "10,000 palms": f"{large:.1f} ms",
        "… of the release's time (0.5)": f"{large / before[1]:.2f} of {before[1]:.1f} ms",
        "… of that at 1,000 (1.3)": f"{large / small:.2f}",
        "A burst's later frames, of its first (0.6)": f"{later / first:.2f} of {first:.1f} ms",
        "99th percentile at 1,000, of the release's median (2)": f"{slowest[0] / before[0]:.2f}",
        "… and at 10,000 (2)": f"{slowest[1] / before[1]:.2f}",
        "Frames, and retries": f"{now.shape[1]}, {np.isnan(now[0, :, 0]).sum()}",
        "Matched in each gallery": f"{counted(now)}; the release {counted(release)}",
    }


def daemons(data):
    """A real daemon's memory and start, with the same galleries."""
    from device.cli.bench.trial import check_room, contents_of, run_trial, table
    from tests.campaigns.benchmarks.contenders.galleries import read

    check_room(scratch := Path(tempfile.gettempdir()), LARGE)
    keep_bytecode(os.environ)
    member = frame_of(next(one for one in hands(data) if one.fold == 0).enrolled[0])
    galleries = (contents_of(read(FOLDER, size).palms, size) for size in SIZES)
    lines = table([run_trial(one, [member], member, scratch) for one in galleries]).splitlines()
    return "\n".join(line for line in lines if " / " not in line)


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--native", action="store_true", help="with AVX-512, which no door has")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="only every Nth frame")
    options = parser.parse_args()
    FOLDER.mkdir(parents=True, exist_ok=True)
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    if not options.native:
        hide_avx512()
    make_galleries(options.data)
    members = save_probes(options.data, options.every)
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    now, release, bursts, peer = race(len(members))
    columns = [
        column(now[:, own], release[:, own], bursts[:, own[::THINNED]], peer[:, own[::THINNED]])
        for own in (members, ~members)
    ]
    print("| One core, medians (target) | Members | Strangers |\n|---|---|---|")
    for label in columns[0]:
        print(f"| {label} | {columns[0][label]} | {columns[1][label]} |", flush=True)
    print(f"\n{daemons(options.data)}")


if __name__ == "__main__":
    main()
