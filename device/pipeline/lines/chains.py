"""The paper's plain tracing: the three longest chains of pixels that hysteresis leaves."""

import cv2
import numpy as np

from device.pipeline.arrays import Floats, Mask
from device.pipeline.kernel import kernel

SHORTEST = 20  # pixels; the paper drops "small unconnected lines" and gives no size
LARGEST = 6  # components looked at: the longest chains lie in the largest


def longest_chains(kept: Mask) -> list[Floats]:
    """At most three chains of (x, y), from the top of the crop down, each from left to right."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(kept.astype(np.uint8))
    largest = 1 + np.argsort(-stats[1:, cv2.CC_STAT_AREA], kind="stable")[:LARGEST]
    chains = []
    for label in largest:
        component = labels == label
        y, x = divmod(int(component.argmax()), component.shape[1])
        # The pixel farthest from any pixel is one end of a tree's longest path.
        x, y = _farthest(component, x, y)[0].astype(int)
        chain = _farthest(component, x, y)
        if len(chain) >= SHORTEST:
            chain = np.asarray(cv2.blur(chain, (1, 5), borderType=cv2.BORDER_REPLICATE), np.float32)
            chains.append(chain if chain[0, 0] <= chain[-1, 0] else chain[::-1].copy())
    return sorted(sorted(chains, key=len)[-3:], key=lambda chain: chain[:, 1].mean())


@kernel("f4[:, ::1](b1[:, ::1], i8, i8)")
def _farthest(component: Mask, x: int, y: int) -> Floats:
    """The shortest way back to (x, y) from the pixel that is farthest from it."""
    height, width = component.shape
    unseen = component.copy()
    queue = np.empty((height * width, 4), np.int32)  # x, y, where it came from, steps so far
    queue[0, 0], queue[0, 1], queue[0, 2], queue[0, 3] = x, y, 0, 0
    unseen[y, x] = False
    head, tail = 0, 1
    while head < tail:
        for row in range(max(queue[head, 1] - 1, 0), min(queue[head, 1] + 2, height)):
            for column in range(max(queue[head, 0] - 1, 0), min(queue[head, 0] + 2, width)):
                if unseen[row, column]:
                    unseen[row, column] = False
                    queue[tail, 0], queue[tail, 1] = column, row
                    queue[tail, 2], queue[tail, 3] = head, queue[head, 3] + 1
                    tail += 1
        head += 1
    at = tail - 1
    chain = np.empty((queue[at, 3] + 1, 2), np.float32)
    for i in range(len(chain)):
        chain[i, 0], chain[i, 1] = queue[at, 0], queue[at, 1]
        at = queue[at, 2]
    return chain
