"""Shifted views of a feature map. Grid features have no other way to forgive a misplaced crop."""

import numpy as np


def shifted(image: np.ndarray, step: int) -> list[np.ndarray]:
    """The image itself, then moved by `step` along an axis (four), then diagonally (four)."""
    height, width = image.shape
    padded = np.pad(image, step, mode="reflect")
    corners = (1, 1), (0, 1), (2, 1), (1, 0), (1, 2), (0, 0), (0, 2), (2, 0), (2, 2)
    return [padded[y * step :, x * step :][:height, :width].copy() for y, x in corners]
