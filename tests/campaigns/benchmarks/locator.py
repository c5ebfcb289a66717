"""Processor time to locate a palm, on one thread.

Run it as `python tests/campaigns/benchmarks/locator.py`.
"""

import time
from contextlib import suppress

import cv2
import numpy as np

from device.models.networks import load_locator
from device.pipeline.retry import RetryError
from tools.demo.hands import Hand
from tools.research.scenes.compose import empty_scene


def milliseconds(frame):
    start = time.process_time()
    with suppress(RetryError):
        load_locator().locate(frame)
    return 1000 * (time.process_time() - start)


def main():
    cv2.setNumThreads(1)
    random = np.random.default_rng(0)
    hands = [Hand(seed, left=seed % 2 == 1).show(angle=37 * seed) for seed in range(20)]
    cases = {
        "640×480, a hand (target: 8 ms)": hands,
        "1024×768, a hand": [cv2.resize(frame, (1024, 768)) for frame in hands],
        "640×480, no hand": [empty_scene(random) for _ in hands],
    }
    milliseconds(hands[0])
    for name, frames in cases.items():
        times = [milliseconds(frame) for frame in frames * 10]
        least, median, high = np.percentile(times, (0, 50, 95))
        print(f"{name}: median {median:.1f} ms, least {least:.1f}, 95th percentile {high:.1f}")


if __name__ == "__main__":
    main()
