"""A file that was sent to the site, and is held only in memory."""

import io
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import BinaryIO, Literal


@dataclass(frozen=True)
class Upload:
    """It has what the readers of images and spreadsheets use of a `Path`."""

    name: str
    data: bytes = field(repr=False)

    @property
    def stem(self) -> str:
        return PurePath(self.name).stem

    def open(self, _mode: Literal["rb"]) -> BinaryIO:
        return io.BytesIO(self.data)

    def __str__(self) -> str:
        return self.name
