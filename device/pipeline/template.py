"""The template: all that is kept of one image for matching."""

from dataclasses import dataclass

import numpy as np

from device.pipeline.arrays import Floats, Words
from device.pipeline.lines.curve import LINES_SHAPE, Lines
from device.pipeline.recipe import RECIPE
from device.pipeline.shortlist.sketch import WORDS
from device.pipeline.texture.code import CELLS
from device.pipeline.texture.summary import LENGTH, Summary

_FIELDS = [
    ("sketch", "<u8", (WORDS,)),
    ("signs", "<u8", (CELLS, CELLS)),
    ("sure", "<u8", (CELLS, CELLS)),
    ("placement", "<f4", (2, 3)),
    ("lines", "<f4", LINES_SHAPE),
    ("texture", "<f2", (LENGTH,)),
]
_RECORD = np.dtype([("recipe", "<u8", ()), *_FIELDS])


class TemplateError(ValueError):
    """The bytes are not a template of this recipe."""


@dataclass(frozen=True, eq=False)
class Template:
    sketch: Words
    signs: Words
    sure: Words
    placement: Floats  # from the crop's (x, y) to the camera's
    lines: Lines
    texture: Summary

    def to_bytes(self) -> bytes:
        return np.array((RECIPE, *(getattr(self, name) for name, *_ in _FIELDS)), _RECORD).tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Template":
        return cls.several_from_bytes(data, 1)[0]

    @classmethod
    def several_from_bytes(cls, data: bytes | memoryview, count: int) -> tuple["Template", ...]:
        """So many, which lie end to end."""
        size = _RECORD.itemsize
        for start in range(0, len(data), size):
            if (recipe := int.from_bytes(data[start : start + 8], "little")) != RECIPE:
                raise TemplateError(
                    f"a template of recipe {recipe}, where this version uses {RECIPE}"
                )
        if len(data) != count * size:
            raise TemplateError(f"templates of {len(data)} bytes instead of {count * size}")
        # Kernels take only writable arrays, whose words lie at multiples of eight bytes.
        rows = np.empty((count, size + -size % 8), np.uint8)[:, :size]
        rows[:] = np.frombuffer(data, np.uint8).reshape(count, size)
        records = rows.view(_RECORD)[:, 0]
        return tuple(map(cls, *(records[name] for name, *_ in _FIELDS)))
