"""What the contenders share. Each is a process of its own, and they take turns on one core."""

import json
import sys
import time

import numpy as np


def milliseconds(work):
    """The processor time of all threads, and the result."""
    began = time.process_time()
    result = work()
    return 1000 * (time.process_time() - began), result


def serve(frames_file, timers):
    """Answer each line's list of frames with each timer's figures for each of them."""
    frames = np.load(frames_file, mmap_mode="r")
    for line in sys.stdin:
        batch, figures = frames[json.loads(line)], []
        for timer in timers:
            timer(batch[-1])  # another contender has filled the caches
            figures.append([timer(frame) for frame in batch])
        print(json.dumps(figures), flush=True)
