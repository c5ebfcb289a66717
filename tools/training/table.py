"""A table of labelled comparisons. It holds scores only, and nothing of anyone's palm."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from device.pipeline.arrays import Floats
from device.pipeline.match.comparison import FEATURES
from device.pipeline.recipe import RECIPE

REFERENCE = Path(__file__).with_name("reference.npz")


class View(IntEnum):
    """How the images of a comparison were seen."""

    AS_CAPTURED = 0
    FAULTY_CAMERA = 1  # one for both sides, most often with a pattern
    OTHER_CAMERAS = 2  # one for each side, with its own light and pose
    SHARED_PATTERN = 3  # on top of other lights, or turning with the crop


ROW = np.dtype(
    [
        ("features", np.float16, (len(FEATURES),)),  # only the evidence, if too weak for a vote
        ("genuine", np.bool_),
        ("rank", np.int8),  # among the strangers of its search, by evidence, from 0
        ("searched", np.int32),  # other people's palms in that search's gallery
        ("view", np.int8),
        ("source", "U12"),  # the data set, or "site"
        ("part", np.int8),  # no person is in two parts, on either side of a comparison
    ]
)


@dataclass(frozen=True)
class Table:
    rows: NDArray[np.void]

    @classmethod
    def join(cls, tables: Iterable["Table"]) -> "Table":
        return cls(np.concatenate([np.empty(0, ROW), *(table.rows for table in tables)]))

    @classmethod
    def reference(cls) -> "Table":
        """The comparisons that the default model was fitted on."""
        with np.load(REFERENCE) as stored:
            if stored["recipe"] != RECIPE:
                raise ValueError(f"{REFERENCE.name} is of another recipe: run `make models`")
            return cls(stored["rows"])

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, column: str) -> np.ndarray:
        return self.rows[column]

    def where(self, keep: NDArray[np.bool_]) -> "Table":
        return Table(self.rows[keep])

    @property
    def captured_strangers(self) -> "Table":
        """The comparisons that a calibration rests on."""
        return self.where(~self["genuine"] & (self["view"] == View.AS_CAPTURED))

    @property
    def features(self) -> Floats:
        return self["features"].astype(np.float32)

    @property
    def evidence(self) -> Floats:
        return self["features"][:, 0].astype(np.float32)
