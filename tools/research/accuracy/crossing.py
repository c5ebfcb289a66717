"""Members who are probed under another light or in another pose than they were enrolled in.

Tongji's probes go through the fixed changes of `conditions.py`, which lies beside the data sets.
Nothing is fitted on those.
"""

import runpy
from pathlib import Path

import numpy as np

from device.models.load import load_extractor
from device.pipeline.extractor import Sample
from device.pipeline.locate.quality import inspect
from tools.evaluation.rates import Rate
from tools.research.accuracy.open_set import Check, Errors, open_set
from tools.research.datasets import COEP, TONGJI, PalmFolder, list_palms, read_channel, read_frame
from tools.research.held_out import unseen_by

RED, BLUE = 0, 2


def tongji_mottled(data: Path) -> list[Check]:
    return _under(data, "mottled", 0.015)


def tongji_cupped(data: Path) -> list[Check]:
    return _under(data, "cupped", 0.02)


def tongji_everything(data: Path) -> list[Check]:
    return _under(data, "everything", 0.25)


def coep_blue_to_red(data: Path) -> list[Check]:
    """The palm is located afresh in each channel."""

    def read(palm: PalmFolder, image: Path) -> Sample:
        frame = read_channel(image, BLUE if image in palm.enrolled else RED)
        return load_extractor().describe(inspect(unseen_by(palm).locate(frame)))

    return _checks("COEP, blue to red", open_set(list_palms(data, COEP), read), 0.015)


def _under(data: Path, condition: str, target: float) -> list[Check]:
    name, conditions = f"Tongji, {condition}", data.resolve().parent / "conditions.py"
    if not conditions.is_file():
        return [Check(name, f"not measured without {conditions}", Rate(0, 0), target)]
    change, random = runpy.run_path(str(conditions))[condition], np.random.default_rng(0)

    def read(palm: PalmFolder, image: Path) -> Sample:
        frame = read_frame(image)
        changed = frame if image in palm.enrolled else change(frame, random)
        return load_extractor().extract(changed, cropped=True)

    return _checks(name, open_set(list_palms(data, TONGJI), read), target)


def _checks(name: str, errors: Errors, target: float) -> list[Check]:
    return [
        Check(name, "strangers matched", errors.strangers_matched, 0),
        Check(name, "members taken for another", errors.mistaken, 0),
        Check(name, "members missed", errors.missed, target),
        Check(name, "retries", errors.retries),
    ]
