"""The public palm sets that the project is fitted and measured on, and their folds."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from device.pipeline.arrays import Grey
from device.pipeline.frame import to_frame
from device.pipeline.locate.sides import Side
from tools.common.images import read_image

TONGJI, COEP, HANDS_11K = "tongji-crops", "coep-hands", "11k-hands"
BACKS, PALMS = "11k-sides/back", "11k-sides/palm"  # of the people of HANDS_11K, and a few more
ENROLLED_IMAGES = {TONGJI: 5, COEP: 2, HANDS_11K: 3}
PARTS = 4


@dataclass(frozen=True)
class PalmFolder:
    """One palm of a set, split as the set's standard protocol splits it."""

    dataset: str
    name: str
    person: str
    part: int  # a quarter of the people. What is fitted on one part is reported on the others.
    images: tuple[Path, ...]

    @property
    def fold(self) -> int:
        """A half of the people: two parts."""
        return self.part % 2

    @property
    def cropped(self) -> bool:
        return self.dataset == TONGJI

    @property
    def side(self) -> Side | None:
        """As the publisher labelled it. COEP's pegs take only a right hand."""
        if self.cropped:
            return None
        return Side.LEFT if self.name.endswith("_left") else Side.RIGHT

    @cached_property
    def enrolled(self) -> tuple[Path, ...]:
        first, probes = self.images[: ENROLLED_IMAGES[self.dataset]], self.probes
        return tuple(image for image in first if image not in probes)

    @cached_property
    def probes(self) -> tuple[Path, ...]:
        if self.dataset == TONGJI:
            return tuple(image for image in self.images if image.name.startswith("s2"))
        return self.images[ENROLLED_IMAGES[self.dataset] :]


def read_frame(image: Path) -> Grey:
    return to_frame(read_image(image))


def read_channel(image: Path, channel: int) -> Grey:
    """The frame that a camera would give which saw only red (0), green (1) or blue (2)."""
    colour = np.asarray(cv2.imread(str(image), cv2.IMREAD_COLOR_RGB), np.uint8)
    return to_frame(np.ascontiguousarray(colour[..., channel]))


def list_palms(data: Path, dataset: str) -> list[PalmFolder]:
    """Every palm of `data/<dataset>/<palm>/s<capture session>_<number>.<ext>`, in order."""
    folders = sorted(folder for folder in (data / dataset).iterdir() if folder.is_dir())
    people = sorted({folder.name.split("_")[0] for folder in folders})
    if dataset in (BACKS, PALMS):  # a person is in the same part in each of 11k's sets
        known = dict.fromkeys(palm.name.split("_")[0] for palm in list_palms(data, HANDS_11K))
        others = {folder.name.split("_")[0] for folder in (data / BACKS).parent.glob("*/*")}
        people = [*known, *sorted(others - known.keys())]
    palms = []
    for folder in folders:
        person = folder.name.split("_")[0]
        images = tuple(sorted(folder.glob("s[0-9]_*")))
        part = people.index(person) % PARTS
        palms.append(PalmFolder(dataset, folder.name, f"{dataset}/{person}", part, images))
    return palms
