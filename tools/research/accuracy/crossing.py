"""Members who are probed under another light or in another pose than they were enrolled in.

Tongji's probes go through the fixed changes of `conditions.py`, which lies beside the data sets.
Nothing is fitted on those.
"""

import runpy
from dataclasses import replace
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
MISSED = {"mottled": 0.015, "cupped": 0.02, "everything": 0.25}  # the targets


def tongji_mottled(data: Path) -> list[Check]:
    return _under(data, "mottled", list_palms(data, TONGJI))


def tongji_cupped(data: Path) -> list[Check]:
    return _under(data, "cupped", list_palms(data, TONGJI))


def tongji_everything(data: Path) -> list[Check]:
    return _under(data, "everything", list_palms(data, TONGJI))


def tongji_three_images(data: Path) -> list[Check]:
    """The same conditions with fewer images enrolled: 150 palms of three, and two probes each."""
    palms = [
        replace(palm, images=palm.enrolled[:3] + palm.probes[:2])
        for palm in list_palms(data, TONGJI)[:150]
    ]
    return [check for one in MISSED for check in _under(data, one, palms, "Tongji, three images")]


def coep_blue_to_red(data: Path) -> list[Check]:
    """The palm is located afresh in each channel."""

    def read(palm: PalmFolder, image: Path) -> Sample:
        frame = read_channel(image, BLUE if image in palm.enrolled else RED)
        return load_extractor().describe(inspect(unseen_by(palm).locate(frame)))

    return _checks("COEP, blue to red", open_set(list_palms(data, COEP), read), 0.015)


def _under(
    data: Path, condition: str, palms: list[PalmFolder], title: str = "Tongji"
) -> list[Check]:
    name, target = f"{title}, {condition}", MISSED[condition]
    conditions = data.resolve().parent / "conditions.py"
    if not conditions.is_file():
        return [Check(name, f"not measured without {conditions}", Rate(0, 0), target)]
    change, random = runpy.run_path(str(conditions))[condition], np.random.default_rng(0)

    def read(palm: PalmFolder, image: Path) -> Sample:
        frame = read_frame(image)
        changed = frame if image in palm.enrolled else change(frame, random)
        return load_extractor().extract(changed, cropped=True)

    return _checks(name, open_set(palms, read), target)


def _checks(name: str, errors: Errors, target: float) -> list[Check]:
    return [
        Check(name, "strangers matched", errors.strangers_matched, 0),
        Check(name, "members taken for another", errors.mistaken, 0),
        Check(name, "members missed", errors.missed, target),
        Check(name, "retries", errors.retries),
    ]
