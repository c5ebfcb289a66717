"""The frame: what the pipeline starts from, and what the host keeps of an enrolled image."""

import cv2
import numpy as np

from device.pipeline.arrays import Grey

LONGEST_SIDE = 1024


def to_frame(image: Grey) -> Grey:
    """Shrink a grey image until it fits. A frame passes through unchanged."""
    scale = LONGEST_SIDE / max(image.shape)
    if scale >= 1:
        return np.ascontiguousarray(image)
    height, width = (max(1, round(side * scale)) for side in image.shape)
    return np.asarray(cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA), np.uint8)
