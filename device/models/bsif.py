"""The BSIF filters, learnt from natural photographs by `python -m tools.research.bsif`."""

from pathlib import Path

import numpy as np

from device.pipeline.arrays import Floats

FILTERS_FILE = Path(__file__).with_name("bsif.npy")


def load_bsif_filters() -> Floats:
    return np.load(FILTERS_FILE)
