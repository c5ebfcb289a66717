"""A probe's sketch, laid out for both scans."""

from functools import cached_property

from device.pipeline.arrays import Grey, Words
from device.pipeline.shortlist.coarse import posed_sketches
from device.pipeline.shortlist.parts import shifted_sketches
from device.pipeline.shortlist.sketch import Places


class Posed:
    def __init__(self, rough: Grey) -> None:
        self._rough = rough

    def coarse(self, poses: Places) -> Words:
        return posed_sketches(self._rough, poses)

    @cached_property
    def shifted(self) -> Grey:
        return shifted_sketches(self._rough)
