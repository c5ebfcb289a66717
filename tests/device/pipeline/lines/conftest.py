import cv2
import numpy as np
import pytest

from device.pipeline.locate.crop import SIZE, whole

# Heart, head and life line of a hand with its thumb on the left: start, middle and end.
CREASES = np.array(
    [
        [(130, 50), (80, 45), (30, 14)],
        [(-4, 44), (50, 58), (98, 92)],
        [(2, 54), (36, 86), (56, 132)],
    ],
    float,
)


@pytest.fixture
def drawn():
    """Draw three known creases. Returns the crop and the creases' points."""

    def draw(seed=0, shift=(0, 0), creases=(0, 1, 2)):
        random = np.random.default_rng(seed)
        along = np.linspace(0, 1, 300)
        dark = np.zeros((SIZE, SIZE), np.float32)
        curves = []
        for line, anchors in enumerate(CREASES + random.uniform(-4, 4, CREASES.shape) + shift):
            curves.append(np.vander(along, 3) @ np.polyfit([0, 0.5, 1], anchors, 2))
            depths = 1 + 0.4 * np.sin(random.uniform(10, 30) * along + random.uniform(0, 6))
            for (x, y), depth in zip(curves[-1], depths, strict=True):
                if line in creases:
                    cv2.circle(dark, (round(x), round(y)), 1, depth, -1)
        pixels = 160 - 40 * cv2.GaussianBlur(dark, (0, 0), 1) + random.normal(0, 1, dark.shape)
        return whole(pixels.astype(np.uint8)), np.array(curves)

    return draw
