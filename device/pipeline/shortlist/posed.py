"""A probe's sketch, laid out for both scans."""

from functools import cached_property

from device.pipeline.arrays import Grey, Words
from device.pipeline.shortlist.coarse import posed_sketches
from device.pipeline.shortlist.parts import shifted_sketches


class Posed:
    def __init__(self, rough: Grey) -> None:
        self._rough = rough

    @cached_property
    def coarse(self) -> Words:
        return posed_sketches(self._rough)

    @cached_property
    def shifted(self) -> Grey:
        return shifted_sketches(self._rough)
