"""Measure the relief check alone, on every family of shapes. `make relief` runs this.

`make reader` measures it inside the door. This is quicker, and asks no print to match first.
"""

import argparse
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from device.capture.relief.check import Relief, ReliefCheck, Surface
from device.capture.relief.frames import LitFrame
from device.capture.tone import to_grey, to_light
from device.models.networks import load_locator
from device.models.relief import SHIPPED, load_relief_check
from device.pipeline.locate.crop import Crop
from device.pipeline.retry import RetryError
from tools.research.datasets import COEP, HANDS_11K, list_palms
from tools.research.relief.examples import DIM, PAIRS, PALMS
from tools.research.relief.scenes import Scene, render
from tools.research.relief.sheets import CRUMPLES

ROWS = [
    *(("hand", shape) for shape in ("lofted", "inflated", *PALMS)),
    *((kind, None) for kind in ("flat", "bent", "held", "screen", "folded")),
    *(("crumpled", shape) for shape in CRUMPLES),
]
FRAME = (512, 512)
FRAME_SECONDS, ROW_SECONDS = 0.025, 0.0173 / 576
FLASHES, FLASH_SECONDS = 3, 0.35
MOST_DRIFT = 30 * 3.1  # pixels a second
PHOTOGRAPHS = 16  # of each set
_NOISE = np.rint(np.random.default_rng(0).normal(0, 1, 1 << 20)).astype(np.int16)  # grey levels


def flashes(random: Generator, scene: Scene) -> Iterator[tuple[list[LitFrame], Crop]]:
    """Each flash in which a palm is found: two unlit frames, then four halves of the ring."""
    angle, mains = random.uniform(0, 7), random.choice([100, 120]) * random.normal(1, 0.0005)
    drift = random.uniform(0, MOST_DRIFT) * np.array([np.cos(angle), np.sin(angle)])
    spin, depth = random.normal(0, 5), random.uniform(0, 0.4)
    steady = DIM * np.sum(list(scene.lit.values()), axis=0)
    row_times = np.arange(FRAME[1], dtype=np.float32)[:, None] * ROW_SECONDS
    for flash in range(FLASHES):
        first, way = random.integers(4), random.choice([-1, 1])
        lights = [frozenset[str]()] * 2 + [PAIRS[(first + way * step) % 4] for step in range(4)]
        frames = []
        for index, lit in enumerate(lights):
            now = (flash - 1) * FLASH_SECONDS + index * FRAME_SECONDS
            # The bands belong to the rows that the scene will have moved to.
            phase = float(2 * np.pi * mains) * (
                row_times + float(now + drift[1] * now * ROW_SECONDS)
            )
            light = steady + scene.unlit * (1 + depth * np.sin(phase))
            for quarter in lit:
                light += (1 - DIM) * scene.lit[quarter]
            move = cv2.getRotationMatrix2D((FRAME[0] / 2, FRAME[1] / 2), spin * now, 1)
            move[:, 1:] += np.outer(drift, (ROW_SECONDS, now))
            grey = cv2.warpAffine(to_grey(light), move, FRAME)
            start = random.integers(_NOISE.size - grey.size)
            noise = _NOISE[start : start + grey.size].reshape(grey.shape)
            noisy = np.asarray(cv2.add(grey, noise, dtype=cv2.CV_8U), np.uint8)
            frames.append(LitFrame(noisy, now, lit))
        unlit, one, other = (to_light(frames[index].pixels) for index in (0, 2, 4))
        photograph = to_grey(np.asarray((one + other - 2 * unlit) / (1 - DIM), np.float32))
        try:
            yield frames, load_locator().locate(photograph)
        except RetryError:
            continue


def presentations(
    data: Path, kind: str, shape: str | None, count: int, seed: int
) -> Iterator[Iterator[tuple[list[LitFrame], Crop]]]:
    """A quarter have dark palms, down to grey 32, and half have room light, up to the ring's."""
    palms = [[one for one in list_palms(data, name) if one.fold][::4] for name in (COEP, HANDS_11K)]
    for number in range(seed, seed + count):
        random = np.random.default_rng(number)
        photo = palms[number % 2][random.integers(PHOTOGRAPHS)].images[0]
        grey = random.integers(32, 70) if random.random() < 0.25 else random.integers(70, 176)
        room = random.uniform(0, 1) * (random.random() < 0.5)
        try:
            scene = render(photo, kind, number, int(grey), room, shape=shape, frame=FRAME)
        except RetryError:
            continue
        yield flashes(random, scene)


def present(check: ReliefCheck, shown: Iterator[tuple[list[LitFrame], Crop]]) -> list[Relief]:
    """As the door does: flash again for as long as the verdict is doubtful."""
    verdicts: list[Relief] = []
    for frames, crop in shown:
        verdicts.append(check.judge(frames, crop, verdicts))
        if verdicts[-1].surface is not Surface.DOUBTFUL:
            break
    return verdicts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--network", type=Path, default=SHIPPED)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=200_000)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    check = load_relief_check(arguments.network)
    print("| Surface | Palm found | Skin | At the first flash | Doubtful | Paper | Strength |")
    print("|---" * 7 + "|")
    for row, (kind, shape) in enumerate(ROWS):
        seed = arguments.seed + row * arguments.count
        shown = presentations(arguments.data, kind, shape, arguments.count, seed)
        found = [verdicts for each in shown if (verdicts := present(check, each))]
        last = Counter(verdicts[-1].surface for verdicts in found)
        at_once = sum(verdicts[0].surface is Surface.SKIN for verdicts in found)
        strengths = [verdicts[-1].strength for verdicts in found if verdicts[-1].slopes]
        spread = "{:.1%}–{:.1%}".format(*np.percentile(strengths, [5, 95])) if strengths else ""
        counts = (
            len(found),
            last[Surface.SKIN],
            at_once,
            last[Surface.DOUBTFUL],
            last[Surface.PAPER],
        )
        print(f"| {kind} {shape or ''}", *counts, spread, sep=" | ", end=" |\n", flush=True)
    frames, crop = next(next(presentations(arguments.data, "hand", None, 1, 0)))
    started = time.process_time()
    for _ in range(200):
        check.judge(frames, crop)
    print(f"One verdict takes {(time.process_time() - started) * 5:.1f} ms of one core.")


if __name__ == "__main__":
    main()
