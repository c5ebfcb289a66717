"""Learns the BSIF filters by ICA, as Kannala and Rahtu do: `make bsif`.

They are learnt from natural photographs, so they are fitted on nobody's palm.
"""

import cv2
import numpy as np
from sklearn.decomposition import FastICA

from device.models.bsif import FILTERS_FILE
from device.pipeline.arrays import Floats, Grey
from device.pipeline.texture.bsif import BITS, WINDOW

# Samples that scikit-image bundles and documents as CC0 or public domain.
PHOTOGRAPHS = ("astronaut", "brick", "camera", "chelsea", "coffee", "grass", "gravel", "rocket")
PATCHES = 50_000


def learn_filters(images: list[Grey], patches: int = PATCHES, seed: int = 0) -> Floats:
    """Filters whose responses to the images' patches are as independent as can be."""
    random = np.random.default_rng(seed)
    drawn = []
    for image in images:
        windows = np.lib.stride_tricks.sliding_window_view(image, (WINDOW, WINDOW))
        rows, columns = random.integers(windows.shape[:2], size=(patches // len(images), 2)).T
        drawn.append(windows[rows, columns].reshape(-1, WINDOW * WINDOW) / image.std())
    samples = np.concatenate(drawn)
    samples -= samples.mean(axis=1, keepdims=True)
    ica = FastICA(BITS, max_iter=1000, random_state=seed).fit(samples)
    filters = ica.components_ / np.linalg.norm(ica.components_, axis=1, keepdims=True)
    return np.ascontiguousarray(filters.reshape(BITS, WINDOW, WINDOW), np.float32)


def main() -> None:
    from skimage import data  # a development dependency

    images = [getattr(data, name)() for name in PHOTOGRAPHS]
    greys = [i if i.ndim == 2 else cv2.cvtColor(i, cv2.COLOR_RGB2GRAY) for i in images]
    np.save(FILTERS_FILE, learn_filters(greys))
    print(f"Wrote {FILTERS_FILE}")


if __name__ == "__main__":
    main()
